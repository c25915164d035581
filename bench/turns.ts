import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeScratchFolder, PROJECT_ROOT } from "../scripts/system/paths";
import { sum } from "../src/text/counts";
import { commitAll, timeTask } from "./timed-task";
import { median, report } from "./figures";
import { type Agent, BARE_LOOP, findPi, TALLY, transcriptIn } from "./turn-agents";

const TURNS = 500;
const FILE_BYTES = 4096;
const ROUNDS = 7;
const MAX_PROMPT_BYTES = 10_000;

const COMMAND_TURNS = 50;

/** Each with its target against pi. The quotes keep the line itself from passing for its output. */
const COMMANDS: [string, number, (turn: number) => string][] = [
  ["a turn that runs echo", 1, (turn) => `echo ran-${turn}-'ok'`],
  ["a turn whose command writes", 2, (turn) => `echo ran-${turn}-'ok' >> ${pathOf(turn)}`],
];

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
  commitAll(root);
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

const mean = (values: number[]): number => sum(values, (value) => value) / values.length;

async function runTask(agent: Agent, scratch: string): Promise<Run> {
  // It is the same in every round, as an agent may keep its compiled code there.
  const home = join(scratch, agent.name);
  const reads = Array.from({ length: TURNS }, (_, at) => ({
    name: agent.readTool,
    input: { path: pathOf(at + 1) },
  }));
  const { gaps, lastRequest, ...run } = await timeTask(agent, join(scratch, "repository"), home, reads);
  requireEveryFile(agent, lastRequest);
  if (agent === TALLY) requireCleanAudit(home, lastRequest);
  rmSync(transcriptIn(home), { force: true });
  return { ...run, early: mean(gaps.slice(0, 50)), late: mean(gaps.slice(449)) };
}

/** The median turn, as the first command also starts helpers and, if it writes, waits for the first record. */
async function runCommands(agent: Agent, scratch: string, lineOf: (turn: number) => string): Promise<number> {
  const [home, root] = [join(scratch, agent.name), join(scratch, "repository")];
  const calls = Array.from({ length: COMMAND_TURNS }, (_, at) => ({
    name: agent.commandTool ?? "",
    input: { command: lineOf(at + 1) },
  }));
  const { gaps, lastRequest } = await timeTask(agent, root, home, calls);
  const written = readFileSync(join(root, pathOf(COMMAND_TURNS)), "utf8");
  if (!(lastRequest + written).includes(`ran-${COMMAND_TURNS}-ok`))
    throw new Error(`${agent.name} ran no command.`);
  execFileSync("git", ["checkout", "-q", "."], { cwd: root });
  rmSync(transcriptIn(home), { force: true });
  return median(gaps);
}

async function compareCommands(agents: Agent[], scratch: string): Promise<void> {
  for (const [name, target, lineOf] of COMMANDS) {
    const runs = agents.map((): number[] => []);
    for (let round = 0; round < ROUNDS; round++)
      for (const [index, agent] of agents.entries())
        runs[index]?.push(await runCommands(agent, scratch, lineOf));
    const figures = runs.map(median);
    agents.forEach((agent, index) => report(`${name}: ${agent.name}`, figures[index] ?? NaN));
    const [theirs = NaN, ours] = figures;
    if (ours !== undefined) report("  Tally against pi", ours / theirs, target, "×");
  }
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
  await compareCommands(
    agents.filter(({ commandTool }) => commandTool),
    scratch,
  );
}

void main();
