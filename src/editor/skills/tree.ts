import * as vscode from "vscode";
import { catalogTokens } from "../../skills/catalog";
import type { FileProblem } from "../../skills/lint";
import type { Problem } from "../../skills/problem";
import { MAX_DESCRIPTION_LENGTH, type Skill, slashSkills, whyNotOffered } from "../../skills/skill";
import { plural } from "../../text/plural";
import { estimateTokens } from "../../text/tokens";
import { visible } from "../../text/visible";
import { abbreviateHome } from "../../workspace/workspace";
import type { CurrentChat } from "../current-chat";
import type { Tree } from "../first-use";
import { plainText } from "../plain-text";
import type { Library } from "./library";
import { editorRange } from "./ranges";

/** The editor's watcher does not see behind a link, or into a folder that `files.watcherExclude` names. */
const POLL_MS = 5000;
const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;

export interface SkillNode extends vscode.TreeItem {
  skill?: Skill;
  children?: SkillNode[];
}

interface Entry {
  skill: Skill;
  problems: FileProblem[];
}

const SEVERITY_ICONS: Record<Problem["severity"], [icon: string, colour: string]> = {
  error: ["error", "problemsErrorIcon.foreground"],
  warning: ["warning", "problemsWarningIcon.foreground"],
  hint: ["info", "problemsInfoIcon.foreground"],
};

export function registerSkillsTree(
  { subscriptions }: vscode.ExtensionContext,
  library: Library,
  current: CurrentChat,
  tree: Tree<SkillNode>,
): void {
  const { view } = tree;
  /** Kept until the skills change, as each use of one redraws the tree. */
  let entries: Promise<Entry[]> | undefined;

  async function roots(): Promise<SkillNode[]> {
    const groups = new Map<string, SkillNode[]>();
    for (const entry of await (entries ??= library.skills().then(lintAll))) {
      const { name, source, foundIn, state } = entry.skill;
      const ownsName = state.kind === "offered" || state.kind === "disabled";
      const uses = ownsName ? (current.chat?.state.status.skills.timesUsed(name) ?? 0) : 0;
      const title = source === "bundled" ? "Bundled" : foundIn;
      if (!groups.has(title)) groups.set(title, []);
      groups.get(title)?.push(skillNode(entry, uses));
    }
    view.message = library.settingsError;
    return Array.from(groups, ([title, children]) => ({
      id: `source ${title}`,
      label: plainText(title),
      description: plural(children.length, "skill"),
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
    current.onChange((change) => {
      const event = change.kind === "event" ? change.event : undefined;
      const isUse =
        event?.type === "tool_result" ? event.facts.skill : event?.type === "notice" && event.skill;
      if (isUse || change.kind === "opened" || event?.type === "rewind") tree.redraw();
    }),
  );
}

async function lintAll(skills: readonly Skill[]): Promise<Entry[]> {
  const { lintSkill } = await import("../../skills/lint");
  const entries: Entry[] = [];
  for (const skill of skills) entries.push({ skill, problems: await lintSkill(skill, skills) });
  return entries;
}

function skillNode({ skill, problems }: Entry, uses: number): SkillNode {
  const { kind } = skill.state;
  const hints = problems.filter(({ severity }) => severity === "hint").length;
  const description = [
    kind !== "offered" && (kind === "failed" ? "not loaded" : kind),
    uses > 0 && `used ${uses}×`,
    problems.length > hints && plural(problems.length - hints, "problem"),
    hints > 0 && plural(hints, "hint"),
    kind !== "failed" && `~${estimateTokens(skill.body)} tokens`,
  ]
    .filter(Boolean)
    .join(" · ");
  const label = plainText(visible(skill.name));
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
      label: plainText(visible(problem.message)),
      iconPath: severityIcon(problem.severity),
      command: problem.rule === "file" ? undefined : open(problem.file, editorRange(problem.range)),
    })),
    skill,
  };
}

function open(file: string, selection?: vscode.Range): vscode.Command {
  return { title: "Open", command: "vscode.open", arguments: [vscode.Uri.file(file), { selection }] };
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
  const inCatalog = modelInvocable ? `${catalogTokens(skill)} tokens in every chat's catalog, and ` : "";
  const lines = [
    whyNotOffered(skill),
    description.slice(0, MAX_DESCRIPTION_LENGTH),
    state.kind !== "failed" && `About ${inCatalog}${plural(estimateTokens(body), "token")} when loaded.`,
    uses > 0 && `Used ${plural(uses, "time")} in this chat.`,
    !modelInvocable && "The model cannot load it by itself.",
    !userInvocable && "It is not on the / list.",
    allowedTools && `allowed-tools (not obeyed): ${allowedTools}`,
    abbreviateHome(file),
  ];
  return visible(lines.filter(Boolean).join("\n\n"));
}
