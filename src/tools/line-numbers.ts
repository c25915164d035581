import { withLf } from "./replace-text";
import { ToolError } from "./tool";

const OWN_NUMBER = /^ *\d+\t/;
/** Also as a model may retype it. */
const ANY_NUMBER = /^ *\d+(?:\t|: ?|→|\| ?| |$)/gm;
/** In these, a first column of numbers is data. */
const TABLE = /\.(tsv|tab|csv)$/i;

export const LEAVE_NUMBERS_OUT = "Leave out the number and the tab that read_file puts before each line.";

export function numbered(text: string, first: number): string {
  return text.replace(/[^\n]*\n|[^\n]+/g, (line) => `${first++}\t${line}`);
}

/** Whether line numbers are why `wanted` is not in `text`. */
export function missesByNumbers(text: string, wanted: string): boolean {
  const bare = withLf(wanted).replace(ANY_NUMBER, "");
  const isAllNumbered = linesOf(wanted).every((line) => OWN_NUMBER.test(line));
  if (bare.trim() === "" || bare === withLf(wanted)) return false;
  return withLf(text).includes(bare) || (isAllNumbered && !/^ *\d+\t/m.test(text));
}

/** Refuses new text that is mostly numbered lines, some of them old lines that had no number. */
export function requireNoNumbers(path: string, before: string, after: string): void {
  if (TABLE.test(path)) return;
  const [old, lines] = [new Set(linesOf(before)), linesOf(after)];
  const suspects = lines.filter((line) => OWN_NUMBER.test(line) && !old.has(line));
  if (suspects.length * 2 <= lines.length || !suspects.some((line) => old.has(line.replace(OWN_NUMBER, ""))))
    return;
  throw new ToolError(
    "invalid_input",
    "The new text has line numbers, which are not part of the file. Nothing was changed.",
    `${LEAVE_NUMBERS_OUT} If the file is meant to have them, add them with a command.`,
  );
}

function linesOf(text: string): string[] {
  return withLf(text).split("\n").filter(Boolean);
}
