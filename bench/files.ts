import { spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ensureCodeServer } from "../scripts/install/code-server";
import { makeScratchFolder, removeFolder } from "../scripts/system/paths";
import { findFilesTool } from "../src/tools/find-files";
import { readFileTool } from "../src/tools/read-file";
import { searchTool } from "../src/tools/search";
import type { Tool, ToolContext } from "../src/tools/tool";
import { createKeys } from "../src/transcript/secrets";
import { findProgram } from "../src/workspace/processes/environment";
import { ripgrepIn } from "../src/workspace/ripgrep";
import type { Workspace } from "../src/workspace/workspace";
import { median, report } from "./figures";

const FILES = 100_000;
const RUNS = 9;
const MB = 1024 * 1024;

/** The tool alone, with no transcript, as only that part grows with the files. */
async function call(
  tool: Tool,
  input: Record<string, unknown>,
  workspace: Workspace,
  expected: RegExp,
  signal = new AbortController().signal,
): Promise<void> {
  const context: Partial<ToolContext> = {
    workspace,
    signal,
    report: { facts: {}, notes: [] },
    permit: () => Promise.resolve({ startedAt: 0, held: [], admit: () => Promise.resolve() }),
    seen: () => undefined,
    keys: createKeys({ secrets: () => [] }),
    maxTokens: 50_000,
  };
  const result = await tool.run(input, context as ToolContext);
  if (!expected.test(result)) throw new Error(`${tool.spec.name} gave: ${result.slice(-300)}`);
}

async function time(work: () => unknown): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** The worst delay from the moment at which Stop is due to the end of a search that was still running. */
async function stopDelay(workspace: Workspace, pattern: string): Promise<number> {
  const delays: number[] = [];
  for (const dueMs of [20, 60, 100, 140, 180]) {
    const signal = AbortSignal.timeout(dueMs);
    const ms = await time(() =>
      call(searchTool, { pattern }, workspace, /^/, signal).catch((error: unknown) => {
        if (error !== signal.reason) throw error;
      }),
    );
    delays.push(ms - dueMs);
  }
  return Math.max(...delays);
}

async function largeFile(root: string): Promise<void> {
  const workspace: Workspace = { roots: [root], trusted: true };
  const block = Buffer.alloc(MB, `${"a line of a log".padEnd(63, ".")}\n`);
  for (let index = 0; index < 1024; index++) appendFileSync(join(root, "log"), block);
  const size = statSync(join(root, "log")).size;
  const read = (input: object, expected: RegExp): Promise<number> =>
    time(() => call(readFileTool, { path: "log", ...input }, workspace, expected));

  const before = process.memoryUsage.rss();
  report("the first page of a 1 GB file", await read({}, /Go on with offset/));
  report("its last page, by bytes", await read({ byte_offset: size - 6400 }, new RegExp(`-${size} of`)));
  report("its last page, by lines", await read({ offset: size / 64 - 99 }, new RegExp(`of ${size / 64}`)));
  report("peak memory that the three add", (process.resourceUsage().maxRSS * 1024 - before) / MB, 50, "MB");
  report("Stop a search of it", await stopDelay({ ...workspace, trusted: false }, "\\w+ing\\b"), 200);
}

function writeTree(root: string): void {
  mkdirSync(join(root, ".git"));
  writeFileSync(join(root, ".gitignore"), "dist/\n*.log\n");
  for (let index = 0; index < FILES; index++) {
    const folder = join(root, `package${index % 50}`, `module${(index >> 4) % 100}`);
    const lines = Array.from(
      { length: 40 },
      (_, at) => `export const value${at} = compute(${index}, "${at}");\n`,
    );
    if (index % 5000 === 0) lines.push("const rare = findTheNeedle(haystack);\n");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file${index}.ts`), lines.join(""));
  }
}

async function manyFiles(root: string, ripgrep: string): Promise<void> {
  writeTree(root);
  const workspace: Workspace = { roots: [root], trusted: true, ripgrep };
  for (const [name, pattern, expected] of [
    ["a rare word", "findTheNeedle", /^(.*Needle.*\n){19}.*$/],
    ["a rare regex", String.raw`(?i)const \w+ = .*needle\(`, /^(.*Needle.*\n){19}.*$/],
    ["a word in every file", "value7 ", /The first 100/],
  ] as const) {
    const bare = (): void => {
      const { status } = spawnSync(ripgrep, ["-n", pattern, "."], { cwd: root, maxBuffer: Infinity });
      if (status !== 0) throw new Error(`ripgrep ended with ${status}.`);
    };
    const ours = (): Promise<void> => call(searchTool, { pattern }, workspace, expected);
    // In turns, so that a change in the machine's load falls on both.
    const pairs: [number, number][] = [];
    for (let run = 0; run < RUNS; run++) pairs.push([await time(bare), await time(ours)]);
    report(`search 100,000 files for ${name}`, median(pairs.map(([, ms]) => ms)));
    report("  against bare ripgrep", median(pairs.map(([bareMs, ms]) => ms / bareMs)), 1.2, "x");
  }
  report("Stop a search of them", await stopDelay(workspace, "findTheNeedle"), 200);
  const find = (): Promise<void> => call(findFilesTool, { pattern: "**/file777.*" }, workspace, /777/);
  report("find one of 100,000 files", await time(find));
  // Nothing is run in an untrusted workspace, so that is the walker even with a ripgrep on PATH.
  const walked = { ...workspace, trusted: false };
  report(
    "search them for a rare word with no ripgrep",
    await time(() => call(searchTool, { pattern: "findTheNeedle" }, walked, /Needle/)),
  );
}

async function findRipgrep(): Promise<string> {
  const found =
    findProgram("rg") ?? ripgrepIn(join(dirname((await ensureCodeServer()).entry), "../../lib/vscode"));
  if (!found) throw new Error("This benchmark needs ripgrep. Put `rg` on PATH.");
  return found;
}

async function inScratchFolder(work: (root: string) => Promise<void>): Promise<void> {
  const root = makeScratchFolder("files");
  await work(root).finally(() => removeFolder(root));
}

async function main(): Promise<void> {
  // First, as the peak is that of the whole process.
  await inScratchFolder(largeFile);
  const ripgrep = await findRipgrep();
  await inScratchFolder((root) => manyFiles(root, ripgrep));
}

void main();
