import type { Field, SkillText } from "./skill";

/** The tools that skills written for other agents name, each with the one that does its job here. */
const COUNTERPARTS = new Map([
  ["Read", "read_file"],
  ["NotebookRead", "read_file"],
  ["Write", "write_file"],
  ["Edit", "edit_file"],
  ["MultiEdit", "edit_file"],
  ["NotebookEdit", "edit_file"],
  ["Glob", "find_files"],
  ["LS", "find_files"],
  ["Grep", "search"],
  ["Bash", "run_command"],
  ["BashOutput", "job"],
  ["KillShell", "job"],
  ["TodoWrite", "write_todos"],
  ["Skill", "use_skill"],
  ["Task", "delegate"],
  ["Agent", "delegate"],
  ["AskUserQuestion", "ask_user"],
  ["WebFetch", "web_fetch"],
]);
/** These also begin ordinary sentences. */
const EVERYDAY_WORDS = ["Read", "Write", "Edit", "Skill", "Task", "Agent"];

export const HOOKS_DO_NOT_RUN =
  "Tally does not run a skill's hooks, so nothing that they check or do will happen.";

export function counterpartOf(tool: string): string | undefined {
  return COUNTERPARTS.get(tool);
}

export function hooksOf({ fields }: SkillText): Field | undefined {
  return fields.find(({ key }) => key.toLowerCase() === "hooks");
}

/** Tells the model which tools the skill means. The body stays as it is, since a name may be a plain word too. */
export function toolNamesLine({ body, allowedTools = "" }: SkillText): string {
  const pairs = [...COUNTERPARTS].flatMap(([name, own]) => {
    const word = new RegExp(String.raw`\b${name}\b`);
    // In code or bold, as a call, before "tool" or in a list, or within a sentence.
    const asTool = new RegExp(
      String.raw`[\`*/]${name}[\`*]|\b${name}(?:[(,/]| tools?\b)|[a-z,][ /]${name}\b`,
    );
    const isNamed = word.test(allowedTools) || (EVERYDAY_WORDS.includes(name) ? asTool : word).test(body);
    return isNamed ? `${name} is ${own}` : [];
  });
  return pairs.length > 0 ? `Where it names a tool: ${pairs.join(", ")}.` : "";
}
