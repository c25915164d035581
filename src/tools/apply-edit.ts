import { isLikelySecret } from "../permissions/paths";
import { clip } from "../text/clip";
import { bestOf, similarity } from "../text/closest";
import { sum } from "../text/counts";
import { quote } from "../text/quote";
import { REDACTED } from "../transcript/log";
import { rootOf } from "../workspace/workspace";
import { requireNoElision } from "./elision";
import type { Target } from "./file-access";
import { fitLines } from "./fit";
import { LEAVE_NUMBERS_OUT, missesByNumbers, requireNoNumbers } from "./line-numbers";
import { isOutsideSources } from "./notebook/cells";
import { keysFor, placeholdersIn, type ShownFile, withKeys } from "./placeholders";
import { findAll, replaceAt, withLf } from "./replace-text";
import { type ToolContext, ToolError } from "./tool";

const MAX_LINES_COMPARED = 20_000;
const MAX_CANDIDATES = 10;
const MAX_QUOTED_LINE = 200;
/** A failure also carries its cause and up to 300 characters of the input. */
const FAILURE_TOKENS = 250;

export interface Edit {
  old_text: string;
  new_text: string;
  replace_all?: boolean;
}

/** A file's text between two edits of one call. */
export type Draft = Pick<ShownFile, "text" | "hidden" | "cells">;

/** Quoting any other file would be a way to read it without the approval that reading needs. */
export function isQuotable({ file }: Target, { workspace }: ToolContext): boolean {
  return !!rootOf(workspace, file) && !isLikelySecret(file);
}

/** Writes nothing. Throws a `ToolError` if the edit does not fit. */
export function applyEdit(
  target: Target,
  old: Draft,
  { old_text, new_text, replace_all }: Edit,
  context: ToolContext,
): Draft & { count: number } {
  if (withLf(old_text) === withLf(new_text))
    throw new ToolError("invalid_input", "old_text and new_text are the same.");
  const { length } = withLf(old_text);
  const keys = placeholdersIn(withLf(old.text)).map((at, index) => ({
    at,
    key: old.hidden[index] ?? REDACTED,
  }));
  const splitsKey = (cut: number): boolean =>
    keys.some(({ at, key }) => key !== REDACTED && at < cut && cut < at + REDACTED.length);
  const [plain, mark] = [withLf(old.text), old.cells?.view.mark];
  const found = findAll(old.text, old_text);
  const editable = mark ? found.filter((start) => !isOutsideSources(plain, start, length, mark)) : found;
  if (editable.length < found.length && editable.length === 0)
    throw new ToolError(
      "no_match",
      "old_text is only in an output or in a cell's first line. Nothing was changed.",
      `Edit a cell's source, or give the whole line with its "${mark}".`,
    );
  const starts = editable.filter((start) => !splitsKey(start) && !splitsKey(start + length));
  const mayQuote = isQuotable(target, context);
  const withQuotes = (advice: string, lines: string[]): string =>
    [
      advice,
      ...fitLines(
        lines.map((line) => clip(line, MAX_QUOTED_LINE)),
        context.maxTokens - FAILURE_TOKENS,
      ),
    ].join("\n");
  if (starts.length === 0 && missesByNumbers(old.text, old_text))
    throw new ToolError(
      "no_match",
      "old_text has line numbers, which are not part of the file. Nothing was changed.",
      LEAVE_NUMBERS_OUT,
    );
  if (starts.length === 0) {
    const near = mayQuote ? closestPassage(old.text, old_text) : undefined;
    throw new ToolError(
      "no_match",
      `old_text is not in ${quote(target.path)}.${mayQuote ? causeOfMiss(old.text, old_text) : ""} Nothing was changed.`,
      (near && withQuotes(`The closest match begins at line ${near.line}:`, near.lines)) ??
        "Read the file again and copy the text exactly.",
    );
  }
  if (starts.length > 1 && !replace_all) {
    const candidates = candidatesAt(plain, starts.slice(0, MAX_CANDIDATES), withLf(old_text));
    const places =
      candidates.map(({ line }) => line).join(", ") + (starts.length > MAX_CANDIDATES ? ", …" : "");
    const advice = "Add neighbouring lines to pick one, or set replace_all.";
    throw new ToolError(
      "ambiguous",
      `old_text matches ${starts.length} times, at lines ${places}. Nothing was changed.`,
      withQuotes(advice, mayQuote ? candidates.flatMap(({ lines }) => lines) : []),
    );
  }
  requireNoNumbers(target.path, old_text, new_text);
  requireNoElision(old_text, new_text, "Give the new text in full, or replace less.");
  const { text, replaced } = replaceAt(old.text, starts, old_text, new_text);
  // The keys outside the replaced passages are known to be where they were.
  const keysIn = (from: number, to: number): string[] =>
    keys.filter(({ at }) => from <= at && at < to).map(({ key }) => key);
  const hidden = old.hidden.some((key) => key !== REDACTED)
    ? [
        ...keysIn(0, replaced[0] ?? 0),
        ...replaced.flatMap((start, index) => [
          ...keysFor(new_text, old_text, keysIn(start, start + length)),
          ...keysIn(start + length, replaced[index + 1] ?? Infinity),
        ]),
      ]
    : keysFor(text, old.text, old.hidden);
  // The next edit counts on each placeholder having its own key, so this cannot wait for the write.
  withKeys(text, hidden, context.keys);
  return { text, hidden, cells: old.cells, count: replaced.length };
}

interface Passage {
  line: number;
  lines: string[];
}

/** Each match by what tells it from the others: its first line, and the lines before and after it. */
function candidatesAt(text: string, starts: number[], wanted: string): Passage[] {
  const lines = text.replace(/\n$/, "").split("\n");
  const height = wanted.replace(/\n$/, "").split("\n").length;
  return starts.map((start) => {
    const line = text.slice(0, start).split("\n").length;
    const around = [line - 1, line, line + height].filter((each) => each >= 1 && each <= lines.length);
    return { line, lines: ["--", ...around.map((each) => `${each}: ${lines[each - 1]}`)] };
  });
}

/** The causes that cannot be seen in a quoted passage. */
function causeOfMiss(text: string, wanted: string): string {
  if (text === "") return " The file is empty, so use write_file.";
  const differsOnlyIn = (pattern: RegExp, stand: string): boolean =>
    text.replace(pattern, stand).includes(wanted.replace(pattern, stand));
  if (differsOnlyIn(/\r\n?/g, "\n")) return " Its lines there end in CR alone, so edit one line at a time.";
  return wanted.trim() && differsOnlyIn(/\s+/g, "") ? " It differs only in white space." : "";
}

function closestPassage(text: string, wanted: string): Passage | undefined {
  const lines = withLf(text).split("\n", MAX_LINES_COMPARED);
  const sought = withLf(wanted)
    .replace(/^\n+|\n+$/g, "")
    .split("\n");
  const sample = sought.slice(0, 4).map((line) => line.trim());
  const likeness = (part: string, line = ""): number =>
    // A fragment of a line is compared with the stretch of the line that begins like it.
    Math.max(
      similarity(part, line.trim()),
      similarity(part, line.slice(Math.max(line.indexOf(part.slice(0, 4)), 0)).slice(0, part.length)),
    );
  const start = bestOf(
    lines.keys(),
    (at) => sum(sample.entries(), ([offset, part]) => likeness(part, lines[at + offset])) / sample.length,
  );
  if (start === undefined) return undefined;
  return { line: start + 1, lines: lines.slice(start, start + Math.min(sought.length, 30)) };
}
