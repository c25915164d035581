import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildSync } from "esbuild";
import { makeScratchFolder } from "../scripts/system/paths";
import { median, report } from "./figures";
import { writeSkills } from "./skills-folder";
import type { ScanTimes } from "./skills-scan";

const RUNS = 5;
const SKILLS = 1000;
const SETTLE_MS = 3000;

/** Bundled as the product is, and in a new process each time, so that loading the parser is counted. */
function measureScans(scratch: string, root: string): void {
  const outfile = join(scratch, "scan.js");
  buildSync({ entryPoints: ["bench/skills-scan.ts"], outfile, bundle: true, minify: true, platform: "node" });
  const runs = Array.from({ length: RUNS }, (_, run) => {
    const args = [outfile, root, join(scratch, `chat-${run}.jsonl`)];
    return JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" })) as ScanTimes;
  });
  if (runs.some(({ offered }) => offered !== SKILLS)) throw new Error("Not every skill was loaded.");
  report(`discover ${SKILLS} skills`, median(runs.map(({ first }) => first)), 500);
  report("look again and fit the catalog, as each task does", median(runs.map(({ task }) => task)));
  report("check them before any other turn", median(runs.map(({ turn }) => turn)), 1);
}

async function main(): Promise<void> {
  const scratch = makeScratchFolder("skills");
  const root = join(scratch, "workspace");
  writeSkills(root, SKILLS);
  // A file that was written moments ago is read again by every scan.
  await sleep(SETTLE_MS);
  measureScans(scratch, root);
}

void main();
