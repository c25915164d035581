import * as z from "zod";
import { isLikelySecret } from "../permissions/paths";
import { clip } from "../text/clip";
import { bestOf, similarity } from "../text/closest";
import { plural, sum } from "../text/counts";
import { quote } from "../text/quote";
import { REDACTED } from "../transcript/log";
import { rootOf } from "../workspace/workspace";
import { requireNoElision } from "./elision";
import { notFound, targetOf } from "./file-access";
import { fitLines } from "./fit";
import { LEAVE_NUMBERS_OUT, missesByNumbers, requireNoNumbers } from "./line-numbers";
import { keysFor, loadShown, placeholdersIn } from "./placeholders";
import { findAll, replaceAt, withLf } from "./replace-text";
import { saveChange } from "./save-change";
import { defineTool, ToolError } from "./tool";

const MAX_LINES_COMPARED = 20_000;
const MAX_CANDIDATES = 10;
const MAX_QUOTED_LINE = 200;
/** A failure also carries its cause and up to 300 characters of the input. */
const FAILURE_TOKENS = 250;

export const editFileTool = defineTool({
  name: "edit_file",
  description: "Replace old_text, which must match exactly and only once unless replace_all is set.",
  effect: "write",
  input: z.object({
    path: z.string().min(1),
    old_text: z.string().min(1),
    new_text: z.string(),
    replace_all: z.boolean().optional(),
  }),

  async run({ path, old_text, new_text, replace_all }, context) {
    const target = targetOf(context.workspace, path);
    // Whether old_text matches tells what is in the file, so that waits for an approved read.
    if (!context.mayRead(target.path) && !context.seen(target.path)) {
      const message = `${quote(target.path, 300)} is outside the workspace or may hold secrets, and you have not read it.`;
      throw new ToolError("conflict", message, "Read it first.");
    }
    const old = await loadShown(target, context);
    if (!old) throw await notFound(context.workspace, target);
    if (withLf(old_text) === withLf(new_text))
      throw new ToolError("invalid_input", "old_text and new_text are the same.");
    const { length } = withLf(old_text);
    const keys = placeholdersIn(withLf(old.text)).map((at, index) => ({
      at,
      key: old.hidden[index] ?? REDACTED,
    }));
    const splitsKey = (cut: number): boolean =>
      keys.some(({ at, key }) => key !== REDACTED && at < cut && cut < at + REDACTED.length);
    const starts = findAll(old.text, old_text).filter(
      (start) => !splitsKey(start) && !splitsKey(start + length),
    );
    // Quoting the file would be a way to read it without the approval that reading needs.
    const mayQuote = rootOf(context.workspace, target.file) && !isLikelySecret(target.file);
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
      const candidates = candidatesAt(withLf(old.text), starts.slice(0, MAX_CANDIDATES), withLf(old_text));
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
      : undefined;
    const { hash, diagnostics } = await saveChange(target, old, text, context, hidden);
    // If the model's copy was out of date before the edit, it still is.
    const seen = context.seen(target.path);
    if (!seen || seen.hash === old.hash)
      context.report.facts.seen = { path: target.path, hash, partial: seen?.partial ?? true };
    return `Made ${plural(replaced.length, "replacement")}.${diagnostics}`;
  },
});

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
