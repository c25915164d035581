import { lstat, readFile, stat } from "node:fs/promises";
import * as z from "zod";
import { isLikelySecret } from "../permissions/decide";
import { compilePattern } from "../rules/pattern";
import { plural } from "../text/plural";
import { decodeText } from "../workspace/encoding";
import { MAX_FILE_BYTES } from "../workspace/files";
import { displayPath } from "../workspace/workspace";
import { notFound, targetOf } from "./file-access";
import { matchingFiles } from "./glob";
import { defineTool, ToolError } from "./tool";

const MAX_MATCHES = 100;
const MAX_LINE = 250;
const READ_AHEAD = 16;

export const searchTool = defineTool({
  name: "search",
  description:
    "Search file contents line by line with an RE2 regular expression; (?i) ignores case. Skips ignored files.",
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
    const files = stats.isDirectory()
      ? matchingFiles(workspace, path ? [target.file] : workspace.roots, glob || undefined, signal)
      : [target.file];

    const matches: string[] = [];
    let skipped = 0;
    for await (const { file, text } of withTexts(files, stats.isDirectory())) {
      if (text === undefined) skipped++;
      for (const [index, line] of text ? text.split(/\r?\n/).entries() : []) {
        if (!regex.test(line)) continue;
        if (matches.length === MAX_MATCHES)
          return `${matches.join("\n")}\n[The first ${MAX_MATCHES}. Narrow the search for the rest.]`;
        matches.push(`${displayPath(workspace, file)}:${index + 1}: ${excerpt(line, regex)}`);
      }
    }
    report.facts.empty = matches.length === 0;
    const note =
      skipped > 0
        ? `\n[${plural(skipped, "file")} not searched: too large, unreadable, or likely to hold secrets.]`
        : "";
    return (matches.join("\n") || "No matches.") + note;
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

/** In order, with the next few already being read. */
async function* withTexts(
  files: AsyncIterable<string> | string[],
  skipsSecrets: boolean,
): AsyncGenerator<{ file: string; text?: string }> {
  const load = async (file: string): Promise<{ file: string; text?: string }> =>
    skipsSecrets && isLikelySecret(file) ? { file } : { file, text: await searchableText(file) };
  const ahead: ReturnType<typeof load>[] = [];
  for await (const file of files) if (ahead.push(load(file)) > READ_AHEAD) yield* ahead.splice(0, 1);
  yield* ahead;
}

/** Empty for a binary file or a link, which may lead outside the workspace. */
async function searchableText(file: string): Promise<string | undefined> {
  try {
    const stats = await lstat(file);
    if (stats.size > MAX_FILE_BYTES) return undefined;
    return stats.isFile() ? ((await decodeText(await readFile(file)))?.text ?? "") : "";
  } catch {
    return undefined;
  }
}

function excerpt(line: string, regex: Pattern): string {
  if (line.length <= MAX_LINE) return line;
  const matcher = regex.matcher(line);
  const start = matcher.find() ? Math.max(0, matcher.start() - MAX_LINE / 5) : 0;
  return `${start > 0 ? "…" : ""}${line.slice(start, start + MAX_LINE)}…`;
}
