import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { makeScratchFolder, removeFolder } from "../scripts/system/paths";
import { openRecord } from "../src/record/record";
import { openStore } from "../src/record/store/store";
import { sum } from "../src/text/counts";
import { median, report } from "./figures";
import { commitAll, timeTask } from "./timed-task";
import { TALLY, transcriptIn } from "./turn-agents";

const SIZES = [20_000, 150_000];
const ROUNDS = 7;
const MOST_MEGABYTES = 200;

const pathOf = (index: number): string =>
  `package${Math.floor(index / 1000)}/area${Math.floor(index / 20) % 50}/part${index}.ts`;

function makeRepository(root: string, count: number): void {
  for (let index = 0; index < count; index++) {
    const file = join(root, pathOf(index));
    if (index % 20 === 0) mkdirSync(dirname(file), { recursive: true });
    const lines = Array.from({ length: 30 }, (_, line) => `export const v${line} = ${index * (line + 7)};\n`);
    writeFileSync(file, lines.join(""));
  }
  writeFileSync(join(root, ".gitignore"), "dist\n*.log\n");
  writeFileSync(join(root, "Makefile"), "test:\n\t@true\n");
  commitAll(root);
}

async function timed(action: () => unknown): Promise<number> {
  const startedAt = performance.now();
  await action();
  return performance.now() - startedAt;
}

async function compareWithGit(root: string, scratch: string): Promise<void> {
  const record = await openRecord({
    ...{ roots: [root], transcript: join(scratch, "chat.jsonl"), store: openStore(join(scratch, "store")) },
    ...{ isOwn: () => false, signal: new AbortController().signal },
  });
  await record.scan();
  const [scans, statuses]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    appendFileSync(join(root, pathOf(round)), "// changed\n");
    scans.push(
      await timed(async () => {
        const { differences } = await record.scan();
        if (differences.length !== 1) throw new Error(`A scan found ${differences.length} changes, not one.`);
      }),
    );
    const env = { ...process.env, GIT_OPTIONAL_LOCKS: "0" };
    statuses.push(await timed(() => execFileSync("git", ["status", "--porcelain"], { cwd: root, env })));
  }
  await record.close();
  report("knowing what a command changed", median(scans));
  report("git status", median(statuses));
  report("  Tally against git status", median(scans) / median(statuses), 1.5, "×");
}

/** The built command line, with a check on record so that every turn has a reason to look. */
async function runTasks(root: string, home: string): Promise<void> {
  const run = (command: string): { name: string; input: object } => ({
    name: "run_command",
    input: { command },
  });
  const times = <Call>(callOf: (at: number) => Call): Call[] =>
    Array.from({ length: ROUNDS }, (_, at) => callOf(at));
  const calls = [
    run("make test"),
    ...times((at) => ({ name: "read_file", input: { path: pathOf(at) } })),
    ...times((at) => run(`echo ${at}`)),
    ...times((at) => run(`echo >> ${pathOf(at)}`)),
    run("make test"),
  ];
  for (const chat of ["first", "next"]) {
    const { gaps, launch, megabytes, lastRequest } = await timeTask(TALLY, root, home, calls);
    if (!lastRequest.includes("changed since -> run it again"))
      throw new Error("The check never went stale.");
    rmSync(transcriptIn(home));
    report(`${chat} chat: launch to first request`, launch);
    report(`${chat} chat: the first write, with its wait`, gaps[0] ?? NaN);
    report(`${chat} chat: peak memory`, megabytes, MOST_MEGABYTES, "MB");
    if (chat === "first") continue;
    for (const [index, kind] of ["reads a file", "runs echo", "runs a command that writes"].entries())
      report(`a turn that ${kind}`, median(gaps.slice(1 + index * ROUNDS, 1 + (index + 1) * ROUNDS)));
  }
  const store = join(home, ".tally", "store");
  const names = readdirSync(store, { recursive: true, encoding: "utf8" });
  report(
    "the store, after both",
    sum(names, (name) => statSync(join(store, name)).size) / 2 ** 20,
    undefined,
    "MB",
  );
}

async function main(): Promise<void> {
  for (const count of SIZES) {
    const scratch = makeScratchFolder("record");
    const root = join(scratch, "repository");
    console.log(`${count} files`);
    makeRepository(root, count);
    // Git reads again every file that is as young as its index, until it has written that once more.
    execFileSync("git", ["status"], { cwd: root, stdio: "ignore" });
    await runTasks(root, join(scratch, "home"));
    await compareWithGit(root, scratch);
    removeFolder(scratch);
  }
}

void main();
