import * as path from "node:path";
import { shortHash } from "../text/hash";
import { quoteWhole } from "../text/quote";
import { restoreTags } from "../text/tags";
import { estimateTokens, fitTokens } from "../text/tokens";
import type { LoadedSkill } from "../transcript/facts";
import { displayPath, slashed, type Workspace } from "../workspace/workspace";
import { HOOKS_DO_NOT_RUN, hooksOf, toolNamesLine } from "./other-agents";
import { rangesIn } from "./problem";
import type { InView } from "./shelf";
import { hasOwnFolder, listSideFiles } from "./side-files";
import type { Skill } from "./skill";

const PLACEHOLDER = /(\$ARGUMENTS(?:\[\d+\]|\b)|\$\{CLAUDE_SKILL_DIR\})/;
const ALL_ARGUMENTS = /\$ARGUMENTS\b(?!\[\d+\])/;
const MAX_SIDE_FILES = 40;
/** Left for the first line of the result or notice, and the tags around it. */
const FRAME_TOKENS = 100;

export interface Use {
  skill: Skill;
  given: string;
  /** What the model has of this skill already. */
  earlier: InView | undefined;
  workspace: Workspace;
  maxTokens: number;
}

/** The hash covers the folder, as paths in the body start from it, and the description only if there is no body. */
export function versionOf({ name, body, description, realFolder }: Skill): LoadedSkill {
  return { name, hash: shortHash(`${realFolder}\n${body || description}`) };
}

/** What the model gets when a skill is used. Nothing is run, and no side file is read. */
export async function instructionsFor(use: Use): Promise<string> {
  const { skill, earlier, workspace, maxTokens } = use;
  // Long arguments are cut to leave room for the instructions. They are whole in the call or the user's message.
  const start = fitTokens(use.given, maxTokens / 8);
  const given = start === use.given ? start : `${start}… [the rest is in the call or the user's message]`;
  const argumentsLine = given && `Arguments: ${given}`;
  if (earlier?.hash === versionOf(skill).hash) return reminder({ ...use, given }, earlier, argumentsLine);

  const folder = quoteWhole(displayPath(workspace, path.dirname(skill.file)));
  const replaces = earlier ? " They supersede the version that you got earlier." : "";
  const opening = `Follow these instructions.${replaces} Paths to the skill's own files start from ${folder}.`;
  const closing = [
    given
      ? !ALL_ARGUMENTS.test(skill.body) && argumentsLine
      : skill.body.includes("$ARGUMENTS") && "No arguments were given. Fill that gap from the chat.",
    toolNamesLine(skill),
    hooksOf(skill) && HOOKS_DO_NOT_RUN,
    await sideFilesLine(use),
  ];
  const file = quoteWhole(displayPath(workspace, skill.file));
  const cutNote = (line: number): string => `[Cut to fit. Read the rest in ${file}, from line ${line}.]`;
  const room = maxTokens - FRAME_TOKENS - estimateTokens(paragraphs(opening, cutNote(1e6), ...closing));
  const { text, cutAt } = fill(skill.body || skill.description, { skill, given }, room);
  const rest = cutAt === undefined ? undefined : rangesIn(skill.text)(0, skill.bodyOffset + cutAt).end;
  return paragraphs(opening, text, rest && cutNote(rest.line + 1), ...closing);
}

/** For a skill that is loaded already: only the lines that the new arguments change are sent again. */
function reminder({ skill, given, maxTokens }: Use, earlier: InView, argumentsLine: string): string {
  const sent = new Set(earlier.texts.flatMap((text) => restoreTags(text).split("\n")));
  const template = skill.body.split("\n").filter((line) => PLACEHOLDER.test(line));
  const filled = fill(template.join("\n"), { skill, given }, maxTokens / 2).text.split("\n");
  const changed = filled.filter((line) => line && !sent.has(line)).join("\n");
  return paragraphs(
    "You have its instructions above, and they have not changed. Follow them.",
    argumentsLine,
    changed && `This time, these lines read:\n${changed}`,
  );
}

/** Replaces the placeholders, as far as there is room. `cutAt` is where in `template` the room ran out. */
function fill(
  template: string,
  use: Pick<Use, "skill" | "given">,
  room: number,
): { text: string; cutAt?: number } {
  let [text, offset] = ["", 0];
  for (const [index, piece] of template.split(PLACEHOLDER).entries()) {
    const isPlaceholder = index % 2 === 1;
    const whole = isPlaceholder ? valueOf(piece, use) : piece;
    const kept = fitTokens(whole, room);
    text += kept;
    if (kept !== whole) return { text, cutAt: offset + (isPlaceholder ? 0 : kept.length) };
    room -= estimateTokens(kept);
    offset += piece.length;
  }
  return { text };
}

function valueOf(placeholder: string, { skill, given }: Pick<Use, "skill" | "given">): string {
  if (placeholder === "$ARGUMENTS") return given;
  const index = /\d+/.exec(placeholder)?.[0];
  if (index === undefined) return slashed(skill.realFolder);
  const [, , quoted, bare] = [...given.matchAll(/(["'])(.*?)\1(?!\S)|(\S+)/g)][Number(index)] ?? [];
  return quoted ?? bare ?? "";
}

async function sideFilesLine({ skill, workspace, maxTokens }: Use): Promise<string> {
  const files = hasOwnFolder(skill, workspace.roots) ? await listSideFiles(skill) : [];
  let room = maxTokens / 8;
  const shown = files
    .slice(0, MAX_SIDE_FILES)
    .map(quoteWhole)
    .filter((name) => (room -= estimateTokens(`${name}, `)) >= 0);
  const more = files.length > shown.length ? ` and ${files.length - shown.length} more` : "";
  return shown.length > 0
    ? `Files in its folder, to read or run when needed: ${shown.join(", ")}${more}`
    : "";
}

function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
