import { lstat, readFile, stat } from "node:fs/promises";
import { setImmediate as breathe } from "node:timers/promises";
import * as z from "zod";
import { isLikelySecret } from "../permissions/paths";
import { compilePattern } from "../rules/pattern";
import { wholeCharacters } from "../text/clip";
import { REDACTED } from "../transcript/log";
import type { Keys } from "../transcript/secrets";
import { loadContent } from "../workspace/content";
import { decodeText } from "../workspace/encoding";
import { MAX_FILE_BYTES } from "../workspace/files";
import { encodingOf, textPieces } from "../workspace/large-file";
import { createKeyHider } from "../workspace/output/keys";
import { displayPath, type Workspace } from "../workspace/workspace";
import { bytePattern } from "./byte-pattern";
import { binaryFile, loadText, notFound, statFile, type Target, targetOf } from "./file-access";
import { cappedList } from "./fit";
import { matchingFiles } from "./glob";
import { defineTool, type ToolContext, ToolError } from "./tool";

const MAX_MATCHES = 100;
const MAX_FILES = 200;
/** Of the matches and their context together. */
const MAX_LINES = 1000;
const MAX_CONTEXT = 100;
const MAX_LINE = 250;
const READ_AHEAD = 16;
/** Matching blocks the process, so Stop gets a turn after this many characters. */
const BLOCK = 64 * 1024;

/** A file's text, in pieces that may end anywhere. */
interface Searched {
  file: string;
  pieces: Iterable<string> | AsyncIterable<string>;
}

interface Line {
  number: number;
  text: string;
  isMatch: boolean;
}

export const searchTool = defineTool({
  name: "search",
  description:
    "Search file contents line by line with an RE2 regular expression; (?i) ignores case. Skips ignored files and secrets.",
  effect: "read",
  input: z.object({
    pattern: z.string().min(1).max(1000),
    path: z.string().optional().describe("A file or folder"),
    glob: z.string().max(500).optional(),
    context: z.int().min(0).max(MAX_CONTEXT).optional().describe("Lines around a match"),
    files_only: z.boolean().optional(),
  }),

  async run({ pattern, path, glob, context: around = 0, files_only }, context) {
    const { workspace, signal, report } = context;
    const regex = compile(pattern);
    const target = targetOf(workspace, path || ".");
    await context.permit({ effect: "read", path: target.path });
    const stats = await stat(target.file).catch(() => undefined);
    if (!stats) throw await notFound(workspace, target);
    // ripgrep only rules files out. The lines are matched here, so the result is the same without it.
    const narrowing = { glob: glob || undefined, content: await bytePattern(pattern) };
    const files = stats.isDirectory()
      ? withTexts(
          workspace,
          matchingFiles(workspace, path ? [target.file] : workspace.roots, narrowing, signal),
        )
      : [await namedFile(workspace, target)];

    const most = files_only ? MAX_FILES : Math.min(MAX_MATCHES, Math.floor(MAX_LINES / (2 * around + 1)));
    // Each with its context, so that a list which is cut ends between two matches.
    const matches: string[] = [];
    search: for await (const { file, pieces } of files) {
      let last = -1;
      for await (const lines of passages(pieces, regex, files_only ? 0 : around, context)) {
        const name = displayPath(workspace, file);
        const isApart = around > 0 && matches.length > 0 && lines[0]?.number !== last + 1;
        last = lines.at(-1)?.number ?? last;
        const shown = lines.map(({ number, text, isMatch }) => {
          const mark = isMatch ? ":" : "-";
          return `${name}${mark}${number}${mark} ${excerpt(text, regex)}`;
        });
        if (matches.push(files_only ? name : (isApart ? "--\n" : "") + shown.join("\n")) > most) break search;
        if (files_only) break;
      }
    }
    report.facts.empty = matches.length === 0;
    // To name or count the secrets that ripgrep found would tell what they hold.
    if (stats.isDirectory() && matches.length > 0)
      report.notes.push("ignored files and likely secrets skipped");
    const spans = /(?<![\\^])\\n|\n/.test(pattern) ? " A match cannot span lines." : "";
    const skipped = " Ignored, binary and unreadable files, links and likely secrets were not searched.";
    return (
      cappedList(matches, most, context.maxTokens, "Narrow the search") ||
      `No matches.${spans}${stats.isDirectory() ? skipped : ""}`
    );
  },
});

type Pattern = ReturnType<typeof compilePattern>;

function compile(pattern: string): Pattern {
  try {
    return compilePattern(pattern);
  } catch (error) {
    const fix = "Escape ( [ { with a backslash. There is no look-around and no back-reference.";
    throw new ToolError("invalid_input", (error as Error).message, fix);
  }
}

/** Unlike a file in a folder, one that the model named fails if it cannot be searched. */
async function namedFile(workspace: Workspace, target: Target): Promise<Searched> {
  const { file } = target;
  const size = statFile(target)?.size ?? 0;
  if (size <= MAX_FILE_BYTES) return { file, pieces: [(await loadText(workspace, target))?.text ?? ""] };
  if (!(await encodingOf(file))) throw binaryFile(target, size);
  return { file, pieces: textPieces(file) };
}

/** In order, with the next few already being read. */
async function* withTexts(workspace: Workspace, files: AsyncIterable<string>): AsyncGenerator<Searched> {
  const unsaved = workspace.editor?.unsaved() ?? [];
  async function piecesOf(file: string): Promise<Searched["pieces"]> {
    const stats = await lstat(file);
    if (!stats.isFile()) return [];
    if (stats.size > MAX_FILE_BYTES) return (await encodingOf(file)) ? untilBinary(textPieces(file)) : [];
    const content = unsaved.includes(file) ? await loadContent(workspace, file) : undefined;
    const bytes = content?.bytes ?? (await readFile(file));
    const text = (await decodeText(bytes, content?.document?.format.encoding))?.text ?? "";
    // ripgrep takes a NUL anywhere for a binary file.
    return text.includes("\0") ? [] : [text];
  }
  const ahead: Promise<Searched>[] = [];
  for await (const file of files) {
    if (isLikelySecret(file)) continue;
    const pieces = piecesOf(file).catch(() => []);
    if (ahead.push(pieces.then((pieces) => ({ file, pieces }))) > READ_AHEAD) yield* ahead.splice(0, 1);
  }
  yield* ahead;
}

/** ripgrep gives up on a file at its first NUL, so nothing is promised after that. */
async function* untilBinary(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  for await (const piece of pieces) {
    if (piece.includes("\0")) return;
    yield piece;
  }
}

async function* redacted(
  pieces: Searched["pieces"],
  keys: Keys,
): AsyncGenerator<{ piece: string; isChanged: boolean }> {
  const hide = createKeyHider(keys);
  let last = "";
  const pass = (isLast: boolean): { piece: string; isChanged: boolean } => {
    const piece = hide(last, isLast);
    return { piece, isChanged: piece !== last };
  };
  for await (const next of pieces) {
    if (last) yield pass(false);
    last = next;
  }
  yield pass(true);
}

/** Each match with up to `around` lines on either side. No line is given twice. */
async function* passages(
  pieces: Searched["pieces"],
  regex: Pattern,
  around: number,
  { signal, keys }: ToolContext,
): AsyncGenerator<Line[]> {
  let [number, unfinished, hidesKeys] = [1, "", false];
  // ripgrep saw the keys. Were a placeholder to make a match, that would tell whether ripgrep had found the pattern in one.
  const matches = (line: string): boolean =>
    regex.test(line) && (!hidesKeys || line.split(REDACTED).some((part) => regex.test(part)));
  /** The last match while it may yet gain lines, and the lines since then that a later match may need. */
  let [open, before]: [Line[], Line[]] = [[], []];
  let lastMatch = -Infinity;
  /** Returns the passage that this line shows to be complete, if any. */
  function take(text: string): Line[] {
    const line = { number: number++, text, isMatch: matches(text) };
    if (!line.isMatch && line.number - lastMatch <= around) {
      open.push(line);
      return [];
    }
    const complete = open;
    if (line.isMatch) [open, before, lastMatch] = [[...before, line], [], line.number];
    else {
      open = [];
      if (before.push(line) > around) before.shift();
    }
    return complete;
  }
  for await (const { piece, isChanged } of redacted(pieces, keys)) {
    hidesKeys ||= isChanged;
    for (let start = 0; start < piece.length; start += BLOCK) {
      if (start > 0) await breathe();
      signal.throwIfAborted();
      const lines = piece.slice(start, start + BLOCK).split("\n");
      // Of a line that is longer than any file that is loaded whole, only the start is searched.
      lines[0] = unfinished + (unfinished.length < MAX_FILE_BYTES ? lines[0] : "");
      unfinished = lines.pop() ?? "";
      for (const ended of lines) {
        const complete = take(ended.endsWith("\r") ? ended.slice(0, -1) : ended);
        if (complete.length > 0) yield complete;
      }
    }
  }
  const complete = unfinished ? take(unfinished) : [];
  yield* [complete, open].filter((lines) => lines.length > 0);
}

function excerpt(line: string, regex: Pattern): string {
  if (line.length <= MAX_LINE) return line;
  const matcher = regex.matcher(line);
  const start = matcher.find() ? Math.max(0, matcher.start() - MAX_LINE / 5) : 0;
  const end = start + MAX_LINE;
  return `${start > 0 ? "…" : ""}${wholeCharacters(line.slice(start, end))}${end < line.length ? "…" : ""}`;
}
