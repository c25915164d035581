import { open } from "node:fs/promises";
import { countedLines } from "./formats/counted";
import { findReportFiles } from "./report-files";
import { addUp, type Run } from "./run";

const MAX_FILES = 2000;
const MAX_BYTES = 16 * 1024 * 1024;
/** A file is parsed in one go, into a tree many times its size. */
const MAX_REPORT_BYTES = 4 * 1024 * 1024;
const HEAD_BYTES = 4096;

/** The JUnit XML that a command wrote, as lines for `summarize`. `since` is in milliseconds. It never throws. */
export async function readReports(cwd: string, words: string[], since: number): Promise<string[]> {
  const found = findReportFiles(cwd, words, since);
  const runs: Run[] = [];
  let isWhole = found.isWhole && found.files.length <= MAX_FILES;
  let bytesLeft = MAX_BYTES;
  for (const file of found.files.slice(0, MAX_FILES)) {
    try {
      const bytes = await readIfReport(file, Math.min(bytesLeft, MAX_REPORT_BYTES));
      if (!bytes) continue;
      bytesLeft -= bytes.length;
      const { parseReport } = await import("./junit-xml");
      runs.push(parseReport(new TextDecoder().decode(bytes)));
    } catch {
      isWhole = false;
    }
  }

  const [first, ...rest] = runs;
  if (!first) return [];
  const summary = addUp([first, ...rest]);
  if (isWhole) return countedLines(summary);
  // Some of the reports can show that the run failed, but neither that it passed nor what its totals were.
  const { runner, kind, outcome, failures } = summary;
  return outcome === "failed" ? countedLines({ runner, kind, outcome, failures }) : [];
}

/** Of other files, such as a coverage report, only the start is read. */
async function readIfReport(file: string, maxBytes: number): Promise<Buffer | undefined> {
  const handle = await open(file);
  try {
    const { buffer: head } = await handle.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
    if (!/^testsuites?$/.test(/<([A-Za-z][\w:-]*)/.exec(head.toString())?.[1] ?? "")) return undefined;
    const { size } = await handle.stat();
    if (size > maxBytes) throw new Error(`${file} is too large to read.`);
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(size), 0, size, 0);
    return buffer.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}
