import { availableParallelism } from "node:os";
import { join } from "node:path";
import { PROJECT_ROOT } from "../system/paths";
import { startProcess } from "../system/processes";
import { type Counts, readCounts } from "./counts";
import { type SuiteRun, testFiles } from "./suite";

/** Each browser file runs an editor and a browser of its own. */
const MOST_JOBS = 4;

/** Runs test/SUITE with mocha's own command, so that .mocharc.json means the same here as for one file. */
export async function runNodeSuite(suite: string, { scratch, env, grep }: SuiteRun): Promise<Counts> {
  const countsFile = join(scratch, "counts.json");
  const args = [
    join(PROJECT_ROOT, "node_modules/mocha/bin/mocha.js"),
    `--reporter=${join(__dirname, "counting-reporter.ts")}`,
    `--reporter-option=counts=${countsFile}`,
    // A test that fails before it closes its server must not hang the run.
    "--exit",
    "--parallel",
    `--jobs=${Math.min(availableParallelism(), MOST_JOBS)}`,
    ...(process.env.CI === "true" ? ["--forbid-only"] : []),
    ...(grep === undefined ? [] : [`--grep=${grep}`]),
    ...testFiles(suite),
  ];
  const code = await startProcess(process.execPath, args, { cwd: PROJECT_ROOT, env, visible: true }).exited;
  const counts = readCounts(countsFile);
  if (!counts) throw new Error(`mocha ended with exit code ${code} before its tests were over.`);
  if (code !== 0 && counts.failed === 0) throw new Error(`mocha ended with exit code ${code}.`);
  return counts;
}
