import * as vscode from "vscode";
import { catalogTokens } from "../../skills/catalog";
import type { FileProblem } from "../../skills/lint";
import type { Problem } from "../../skills/problem";
import { MAX_DESCRIPTION_LENGTH, type Skill, slashSkills, whyNotOffered } from "../../skills/skill";
import { tCount } from "../../text/l10n";
import { readable, visible } from "../../text/quote";
import { estimateTokens } from "../../text/tokens";
import { abbreviateHome } from "../../workspace/workspace";
import type { CurrentChat } from "../current-chat";
import { plainLabel, plainText } from "../plain-text";
import type { Tree } from "../trees";
import { editorRange } from "./documents";
import type { Library } from "./library";

/** The editor's watcher does not see behind a link, or into a folder that `files.watcherExclude` names. */
const POLL_MS = 5000;
const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;

export interface SkillNode extends vscode.TreeItem {
  skill?: Skill;
  children?: SkillNode[];
}

interface SkillRow {
  skill: Skill;
  problems: FileProblem[];
}

const SEVERITY_ICONS: Record<Problem["severity"], [icon: string, colour: string]> = {
  error: ["error", "problemsErrorIcon.foreground"],
  warning: ["warning", "problemsWarningIcon.foreground"],
  hint: ["info", "problemsInfoIcon.foreground"],
};

const STATES: Record<Exclude<Skill["state"]["kind"], "offered">, string> = {
  failed: vscode.l10n.t("not loaded"),
  shadowed: vscode.l10n.t("shadowed"),
  disabled: vscode.l10n.t("disabled"),
  untrusted: vscode.l10n.t("untrusted"),
};

export function registerSkillsTree(
  { subscriptions }: vscode.ExtensionContext,
  library: Library,
  current: CurrentChat,
  tree: Tree<SkillNode>,
): void {
  const { view } = tree;
  /** Kept until the skills change, as each use of one redraws the tree. */
  let entries: Promise<SkillRow[]> | undefined;

  async function roots(): Promise<SkillNode[]> {
    const groups = new Map<string, SkillNode[]>();
    for (const entry of await (entries ??= library.skills().then(lintAll))) {
      const { name, source, foundIn, state } = entry.skill;
      const ownsName = state.kind === "offered" || state.kind === "disabled";
      const uses = ownsName ? (current.chat?.state.facts.skills.timesUsed(name) ?? 0) : 0;
      const title = source === "bundled" ? vscode.l10n.t("Bundled") : foundIn;
      if (!groups.has(title)) groups.set(title, []);
      groups.get(title)?.push(skillNode(entry, uses));
    }
    view.message = library.settingsError;
    return Array.from(groups, ([title, children]) => ({
      id: `source ${title}`,
      label: plainText(title),
      description: tCount(children.length, "{0} skill", "{0} skills"),
      collapsibleState: Expanded,
      children,
    }));
  }

  tree.childrenOf = (node) => (node ? node.children : roots());
  const poll = setInterval(
    () => view.visible && vscode.window.state.focused && void library.refresh(),
    POLL_MS,
  );
  subscriptions.push(
    { dispose: () => clearInterval(poll) },
    view.onDidChangeVisibility(({ visible }) => visible && library.refresh()),
    library.onChange(() => {
      entries = undefined;
      tree.redraw();
    }),
    current.onChange(({ kind, event }) => {
      const isUse =
        event?.type === "tool_result" ? event.facts.skill : event?.type === "notice" && event.skill;
      if (isUse || kind === "opened" || event?.type === "rewind") tree.redraw();
    }),
  );
}

async function lintAll(skills: readonly Skill[]): Promise<SkillRow[]> {
  const { lintSkill } = await import("../../skills/lint");
  const entries: SkillRow[] = [];
  for (const skill of skills) entries.push({ skill, problems: await lintSkill(skill, skills) });
  return entries;
}

function skillNode({ skill, problems }: SkillRow, uses: number): SkillNode {
  const { kind } = skill.state;
  const hints = problems.filter(({ severity }) => severity === "hint").length;
  const description = [
    kind !== "offered" && STATES[kind],
    uses > 0 && vscode.l10n.t("used {0}×", uses),
    problems.length > hints && tCount(problems.length - hints, "{0} problem", "{0} problems"),
    hints > 0 && tCount(hints, "{0} hint", "{0} hints"),
    kind !== "failed" && vscode.l10n.t("~{0} tokens", estimateTokens(skill.body)),
  ]
    .filter(Boolean)
    .join(" · ");
  const label = plainLabel(skill.name);
  return {
    id: `skill ${skill.foundIn} ${skill.file}`,
    label,
    description,
    accessibilityInformation: { label: `${label}, ${description}` },
    iconPath: iconOf(skill, problems),
    tooltip: tooltipOf(skill, uses),
    contextValue: [
      slashSkills([skill]).length > 0 && "runnable",
      kind === "offered" && "enabled",
      kind === "disabled" && "disabled",
    ]
      .filter(Boolean)
      .join(" "),
    // With no text it may be a folder, or a file that is too large to open.
    command: skill.text || /\.(md|txt)$/i.test(skill.file) ? open(skill.file) : undefined,
    collapsibleState: problems.length === 0 ? None : kind === "failed" ? Expanded : Collapsed,
    children: problems.map((problem) => ({
      label: plainLabel(readable(problem.message)),
      iconPath: severityIcon(problem.severity),
      command: problem.rule === "file" ? undefined : open(problem.file, editorRange(problem.range)),
    })),
    skill,
  };
}

function open(file: string, selection?: vscode.Range): vscode.Command {
  return {
    title: vscode.l10n.t("Open"),
    command: "vscode.open",
    arguments: [vscode.Uri.file(file), { selection }],
  };
}

function severityIcon(severity: Problem["severity"]): vscode.ThemeIcon {
  const [icon, colour] = SEVERITY_ICONS[severity];
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour));
}

function iconOf({ state }: Skill, problems: Problem[]): vscode.ThemeIcon {
  if (state.kind !== "offered" && state.kind !== "failed") {
    const icon = { shadowed: "layers", disabled: "circle-slash", untrusted: "shield" }[state.kind];
    return new vscode.ThemeIcon(icon, new vscode.ThemeColor("disabledForeground"));
  }
  const worst = (["error", "warning"] as const).find((level) =>
    problems.some(({ severity }) => severity === level),
  );
  return worst ? severityIcon(worst) : new vscode.ThemeIcon("book");
}

/** Plain text, as a skill's own words must not become links or images. */
function tooltipOf(skill: Skill, uses: number): string {
  const { description, modelInvocable, userInvocable, allowedTools, body, file, state } = skill;
  const tokens = estimateTokens(body);
  const cost = modelInvocable
    ? tCount(
        tokens,
        "About {1} tokens in every chat's catalog, and {0} token when loaded.",
        "About {1} tokens in every chat's catalog, and {0} tokens when loaded.",
        catalogTokens(skill),
      )
    : tCount(tokens, "About {0} token when loaded.", "About {0} tokens when loaded.");
  const lines = [
    whyNotOffered(skill),
    description.slice(0, MAX_DESCRIPTION_LENGTH),
    state.kind !== "failed" && cost,
    uses > 0 && tCount(uses, "Used {0} time in this chat.", "Used {0} times in this chat."),
    !modelInvocable && vscode.l10n.t("The model cannot load it by itself."),
    !userInvocable && vscode.l10n.t("It is not on the / list."),
    allowedTools && vscode.l10n.t("allowed-tools (not obeyed): {0}", allowedTools),
    abbreviateHome(file),
  ];
  return visible(lines.filter(Boolean).join("\n\n"));
}
