import { FILE_START, type Problem, type Range } from "./problem";

const MAX_FILE_BYTES = 1024 * 1024;
export const MAX_DESCRIPTION_LENGTH = 1024;

/** A top-level entry of the front matter. */
export interface Field {
  /** A key that Tally uses is in its proper spelling, however it was typed. */
  key: string;
  /** Always text: a date or a version number stays as it was typed. */
  value: string;
  keyRange: Range;
  /** With its quotes. Empty, and after the colon, when there is no value. */
  valueRange: Range;
}

/** What the text of a `SKILL.md` says. */
export interface SkillText {
  /** The whole file, with `\n` line ends and no byte order mark. */
  text: string;
  /** The lines between the dashes. Missing when there is no front matter. */
  header?: Range;
  fields: Field[];
  /** Missing when the front matter gives none. */
  declaredName?: string;
  description: string;
  argumentHint?: string;
  modelInvocable: boolean;
  /** Why it is not `modelInvocable`, as a sentence. */
  whyNotForModel?: string;
  userInvocable: boolean;
  /** Only displayed: a skill cannot grant itself permissions. */
  allowedTools?: string;
  /** Trimmed. */
  body: string;
  /** Where `body` starts in `text`. */
  bodyOffset: number;
  /** The skill loads unless one of them is an error. */
  problems: Problem[];
}

export type Source = "workspace" | "personal" | "bundled";

export type SkillState =
  | { kind: "offered" }
  | { kind: "shadowed"; /** The file of the skill that has the name. */ by: string }
  | { kind: "disabled" }
  | { kind: "untrusted" }
  | { kind: "failed"; reason: string };

export interface Skill extends SkillText {
  /** The declared name, or else the folder's. */
  name: string;
  /** With links unresolved. For a failed skill it may be a folder, or a misplaced file. */
  file: string;
  /** `file` with links resolved. */
  realFile: string;
  /** The folder of its side files, with links resolved. */
  realFolder: string;
  source: Source;
  /** The entry of the `folders` setting under which it was found. */
  foundIn: string;
  state: SkillState;
}

/** A discovered skill, or the text in an editor. */
export type LintTarget = SkillText &
  Pick<Skill, "name" | "file" | "realFolder"> &
  Partial<Pick<Skill, "source">>;

/** What a file gives when nothing can be read from it. */
export function unreadSkill(text: string, problem: Problem): SkillText {
  return {
    text,
    fields: [],
    description: "",
    modelInvocable: true,
    userInvocable: true,
    body: "",
    bodyOffset: 0,
    problems: [problem],
  };
}

export function unreadFile(reason: string, severity: Problem["severity"] = "error"): SkillText {
  return unreadSkill("", { rule: "file", severity, message: reason, range: FILE_START });
}

/** Why a `SKILL.md` of this size does not load, if it does not. */
export function sizeFault(bytes: number): string | undefined {
  return bytes > MAX_FILE_BYTES
    ? "It is larger than the limit of 1 MB. Move most of it to side files."
    : undefined;
}

/** Why the skill is not on offer, if it is not. */
export function whyNotOffered({ state }: Skill): string | undefined {
  if (state.kind === "failed") return state.reason;
  if (state.kind === "shadowed") return `It is shadowed by ${state.by}.`;
  if (state.kind === "disabled") return "It is disabled. Enable it in the Skills view.";
  return state.kind === "untrusted" ? "The workspace is not trusted." : undefined;
}

/** Commands of the chat itself, whose names no skill can take. */
export const CHAT_COMMANDS = ["compact"] as const;

/** The skills that `/name` starts. */
export function slashSkills(skills: readonly Skill[]): Skill[] {
  return skills.filter(
    ({ name, state, userInvocable }) => state.kind === "offered" && userInvocable && !isReserved(name),
  );
}

/** A name such as "PDF Tools" breaks the format but loads, and must be one word to follow a slash. */
export function slashName(name: string): string {
  return name.replace(/[\s/]+/g, "-");
}

export function isReserved(name: string): boolean {
  return CHAT_COMMANDS.some((command) => command === name.toLowerCase());
}
