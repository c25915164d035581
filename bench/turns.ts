import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { testEnvironment } from "../scripts/system/environment";
import { makeScratchFolder, PROJECT_ROOT } from "../scripts/system/paths";
import { median, report } from "./figures";
import { startInstantServer } from "./instant-server";
import { type Agent, BARE_LOOP, findPi, TALLY, transcriptIn } from "./turn-agents";

const TURNS = 500;
const FILE_BYTES = 4096;
const ROUNDS = 7;
const MAX_PROMPT_BYTES = 9000;

const MEASURES = [
  ["early", "a turn, turns 1-50", "ms"],
  ["late", "a turn, turns 450-500", "ms"],
  ["megabytes", "peak memory", "MB"],
  ["launch", "launch to first request", "ms"],
] as const;

type Run = Record<(typeof MEASURES)[number][0] | "promptBytes", number>;

const pathOf = (index: number): string => `src/area${index % 20}/part${index}.ts`;
const markOf = (index: number): string => `// End of part ${index}.`;

function makeRepository(root: string): void {
  for (let index = 1; index <= TURNS; index++) {
    const lines = Array.from(
      { length: 80 },
      (_, line) => `export const total${line} = (cart: Cart) => sumOf(cart, "part-${index}");\n`,
    );
    const ending = `\n${markOf(index)}\n`;
    mkdirSync(join(root, pathOf(index), ".."), { recursive: true });
    writeFileSync(join(root, pathOf(index)), lines.join("").slice(0, FILE_BYTES - ending.length) + ending);
  }
  const author = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "-m", "Add the parts"]])
    execFileSync("git", args, { cwd: root, stdio: "ignore" });
}

/** An agent that failed its reads, or dropped their results, would look fast. */
function requireEveryFile(agent: Agent, lastRequest: string): void {
  for (let index = 1; index <= TURNS; index++) {
    if (!lastRequest.includes(markOf(index)))
      throw new Error(`The last request of ${agent.name} lacks ${pathOf(index)}.`);
  }
}

/** Nor may Tally have saved time on its transcript, its block or its recount. */
function requireCleanAudit(home: string, lastRequest: string): void {
  execFileSync(process.execPath, [join(PROJECT_ROOT, "dist/cli.js"), "audit", transcriptIn(home)]);
  if (!lastRequest.includes(`tool_calls: ${TURNS} `)) throw new Error("Tally sent no count of its calls.");
}

/** Only Linux tells one process the peak of another. */
function peakMegabytes(pid: number | undefined): number {
  if (process.platform !== "linux") return NaN;
  return Number(/VmHWM:\s*(\d+) kB/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

async function runTask(agent: Agent, scratch: string): Promise<Run> {
  const gaps: number[] = [];
  const run = { launch: NaN, promptBytes: NaN, megabytes: NaN };
  let last: Buffer[] = [];
  const server = await startInstantServer(({ chunks, at, lastReplyAt }) => {
    if (last.length > 0) gaps.push(at - lastReplyAt);
    else [run.launch, run.promptBytes] = [at - launchedAt, Buffer.concat(chunks).length];
    last = chunks;
    const turn = gaps.length + 1;
    if (turn <= TURNS)
      return { type: "tool_use", id: `call_${turn}`, name: agent.readTool, input: { path: pathOf(turn) } };
    run.megabytes = peakMegabytes(child.pid);
    return { type: "text", text: "All are read." };
  });
  // It is the same in every round, as an agent may keep its compiled code there.
  const home = join(scratch, agent.name);
  const args = agent.prepare(server.url, home);
  const env = { ...testEnvironment(home), TALLY_API_KEY: "made-up-key-for-the-benchmark", TMPDIR: home };
  const cwd = join(scratch, "repository");
  const launchedAt = performance.now();
  const child = spawn(process.execPath, args, { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
  const [complaints] = await Promise.all([text(child.stderr), once(child, "exit")]);
  server.close();

  if (child.exitCode !== 0 || gaps.length !== TURNS)
    throw new Error(`${agent.name} ended after ${gaps.length} turns: ${complaints.slice(-2000)}`);
  const lastRequest = Buffer.concat(last).toString();
  requireEveryFile(agent, lastRequest);
  if (agent === TALLY) requireCleanAudit(home, lastRequest);
  rmSync(transcriptIn(home), { force: true });
  const mean = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length;
  return { ...run, early: mean(gaps.slice(0, 50)), late: mean(gaps.slice(449)) };
}

async function main(): Promise<void> {
  const scratch = makeScratchFolder("turns");
  makeRepository(join(scratch, "repository"));
  const pi = findPi();
  if (typeof pi === "string")
    console.log(`No comparison with pi, and so no targets for time or memory: ${pi}.`);
  const agents = [BARE_LOOP, ...(typeof pi === "string" ? [] : [pi]), TALLY];
  const runs = new Map(agents.map((agent) => [agent, [] as Run[]]));
  // They take turns, so that a slow spell of the machine falls on all. The first round only warms its caches.
  for (let round = 0; round <= ROUNDS; round++)
    for (const agent of agents) runs.get(agent)?.push(await runTask(agent, scratch));

  const figure = (agent: Agent, measure: keyof Run): number =>
    median((runs.get(agent) ?? []).slice(1).map((run) => run[measure]));
  for (const [measure, name, unit] of MEASURES) {
    if (Number.isNaN(figure(TALLY, measure))) continue;
    for (const agent of agents) report(`${name}: ${agent.name}`, figure(agent, measure), undefined, unit);
    if (typeof pi !== "string")
      report("  Tally against pi", figure(TALLY, measure) / figure(pi, measure), 1, "×");
  }
  for (const agent of agents) {
    const target = agent === TALLY ? MAX_PROMPT_BYTES : undefined;
    report(`first request: ${agent.name}`, figure(agent, "promptBytes"), target, "B");
  }
}

void main();
