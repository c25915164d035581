import { readdirSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { readSkill } from "../../skills/read";
import type { SkillText } from "../../skills/skill";
import { clip, oneLine } from "../../text/clip";
import { defuseTags } from "../../text/tags";
import { delegateTool } from "../../tools/delegate";
import type { Tool } from "../../tools/tool";
import { findEntry } from "../../workspace/files";
import { displayPath, type Workspace } from "../../workspace/workspace";

/** What a subagent is made from. */
export interface SubagentKind {
  name: string;
  description: string;
  instructions: string;
  /** As its file names them. With no `tools` it has all that a subagent may. */
  tools?: string[];
  barredTools?: string[];
  model?: string;
  isReader?: boolean;
  hasHooks?: boolean;
}

const GENERAL: SubagentKind = { name: "general", description: "", instructions: "" };
const EXPLORE: SubagentKind = {
  name: "explore",
  description: "",
  instructions: "Name the files and lines that your findings rest on.",
  isReader: true,
};
/** With the names that skills for other agents use. */
const BUILT_IN = new Map([
  ["general", GENERAL],
  ["general-purpose", GENERAL],
  ["explore", EXPLORE],
  ["plan", EXPLORE],
]);

const MOST_KINDS = 100;
const DESCRIPTION_LENGTH = 200;
/** The list is part of every request. Past this length, the rest go by their names alone. */
const LIST_LENGTH = 2000;

export function kindNamed(own: SubagentKind[], name: string): SubagentKind | undefined {
  const wanted = name.toLowerCase();
  // `explore` is relied on to only read, so no file may take its name.
  if (wanted === EXPLORE.name) return EXPLORE;
  return own.find((kind) => kind.name.toLowerCase() === wanted) ?? BUILT_IN.get(wanted);
}

export function namesOfKinds(own: SubagentKind[]): string[] {
  return [...new Set([GENERAL, EXPLORE, ...own].map(({ name }) => name))];
}

/** `delegate`, with the users' own kinds in its description. */
export function delegateToolFor(own: SubagentKind[]): Tool {
  if (own.length === 0) return delegateTool;
  let room = LIST_LENGTH;
  const lines = own.map(({ name, description }) => {
    const line = `- ${name}: ${clip(oneLine(description), DESCRIPTION_LENGTH)}`;
    return (room -= line.length) >= 0 ? line : `- ${name}`;
  });
  const { spec } = delegateTool;
  return {
    ...delegateTool,
    spec: { ...spec, description: [spec.description, "Also:", ...lines].join("\n") },
  };
}

/** The workspace's agents come before the user's own, and the first of a name wins. */
export async function discoverKinds(
  workspace: Workspace,
  redact: (text: string) => string,
): Promise<{ kinds: SubagentKind[]; problems: string[] }> {
  const roots = workspace.trusted ? workspace.roots : [];
  const files = [
    ...roots.flatMap((root) => [...filesIn(root, ".claude"), ...filesIn(root, ".github")]),
    ...filesIn(homedir(), ".claude"),
  ];
  const kinds = new Map<string, SubagentKind>();
  const problems: string[] = [];
  for (const file of files.slice(0, MOST_KINDS)) {
    const text = await readSkill(file);
    const kind = kindOf(file, text, (part) => redact(defuseTags(part)));
    const key = kind.name.toLowerCase();
    // Where it is unclear how far the front matter goes, a limit on the tools may have been missed.
    const problem =
      text.problems.find(({ severity, rule }) => severity === "error" || rule === "front-matter")?.message ??
      (key === EXPLORE.name && "That name is taken by the built-in one. Give it another.");
    if (problem)
      problems.push(
        `The agent ${displayPath(workspace, file)} was not loaded. ${problem.replaceAll("the skill", "the agent")}`,
      );
    else if (text.modelInvocable && !kinds.has(key)) kinds.set(key, kind);
  }
  if (files.length > MOST_KINDS)
    problems.push(`Only the first ${MOST_KINDS} of ${files.length} agents were loaded.`);
  return { kinds: [...kinds.values()], problems };
}

function filesIn(base: string, owner: string): string[] {
  const parent = findEntry(base, owner);
  const folder = parent && findEntry(parent, "agents");
  if (!folder) return [];
  try {
    const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
    return names
      .filter((name) => /\.md$/i.test(name) && !/^readme\./i.test(basename(name)))
      .sort()
      .map((name) => join(folder, name));
  } catch {
    // Reading it as a file gives the reason.
    return [folder];
  }
}

function kindOf(file: string, text: SkillText, clean: (part: string) => string): SubagentKind {
  // A key with nothing after it sets nothing, whereas `[]` is an empty list.
  const given = text.fields.filter(
    ({ valueRange: { start, end } }) => start.line !== end.line || start.character !== end.character,
  );
  const field = (name: string): string | undefined =>
    given.findLast(({ key }) => key.toLowerCase().replace(/[_-]/g, "") === name)?.value;
  // A pattern such as Bash(git *) is taken for its tool.
  const listIn = (value?: string): string[] | undefined =>
    value
      ?.replace(/\([^()]*\)/g, "")
      .split(/[\s,[\]"']+/)
      .filter((name) => name !== "" && name !== "-");
  return {
    name: clean(clip(oneLine(text.declaredName ?? basename(file).replace(/(\.agent)?\.md$/i, "")), 64)),
    description: clean(text.description),
    instructions: clean(text.body),
    tools: listIn(field("tools") ?? field("allowedtools")),
    barredTools: listIn(field("disallowedtools")),
    model: field("model"),
    isReader: field("permissionmode") === "plan",
    hasHooks: field("hooks") !== undefined,
  };
}
