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
const MAX_LINE = 250;
const READ_AHEAD = 16;
/** Matching blocks the process, so Stop gets a turn after this many characters. */
const BLOCK = 64 * 1024;

/** A file's text, in pieces that may end anywhere. */
interface Searched {
  file: string;
  pieces: Iterable<string> | AsyncIterable<string>;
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
  }),

  async run({ pattern, path, glob }, context) {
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

    const matches: string[] = [];
    search: for await (const { file, pieces } of files) {
      for await (const [number, line] of matchingLines(pieces, regex, context)) {
        const match = `${displayPath(workspace, file)}:${number}: ${excerpt(line, regex)}`;
        if (matches.push(match) > MAX_MATCHES) break search;
      }
    }
    report.facts.empty = matches.length === 0;
    // To name or count the secrets that ripgrep found would tell what they hold.
    if (stats.isDirectory() && matches.length > 0)
      report.notes.push("ignored files and likely secrets skipped");
    const spans = /(?<![\\^])\\n|\n/.test(pattern) ? " A match cannot span lines." : "";
    const skipped = " Ignored, binary and unreadable files, links and likely secrets were not searched.";
    return (
      cappedList(matches, MAX_MATCHES, context.maxTokens, "Narrow the search") ||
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

async function* matchingLines(
  pieces: Searched["pieces"],
  regex: Pattern,
  { signal, keys }: ToolContext,
): AsyncGenerator<[number: number, line: string]> {
  let [number, unfinished, hidesKeys] = [1, "", false];
  // ripgrep saw the keys. Were a placeholder to make a match, that would tell whether ripgrep had found the pattern in one.
  const matches = (line: string): boolean =>
    regex.test(line) && (!hidesKeys || line.split(REDACTED).some((part) => regex.test(part)));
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
        const line = ended.endsWith("\r") ? ended.slice(0, -1) : ended;
        if (matches(line)) yield [number, line];
        number++;
      }
    }
  }
  if (unfinished && matches(unfinished)) yield [number, unfinished];
}

function excerpt(line: string, regex: Pattern): string {
  if (line.length <= MAX_LINE) return line;
  const matcher = regex.matcher(line);
  const start = matcher.find() ? Math.max(0, matcher.start() - MAX_LINE / 5) : 0;
  const end = start + MAX_LINE;
  return `${start > 0 ? "…" : ""}${wholeCharacters(line.slice(start, end))}${end < line.length ? "…" : ""}`;
}
