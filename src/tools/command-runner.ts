import { type Line, readLine } from "../checks/line";
import { expectedOf } from "../checks/stretch";
import { holdableIn } from "../checks/trace/trace";
import { quoteWhole } from "../text/quote";
import { estimateTokens } from "../text/tokens";
import { checkKey, type CheckRun, wordTotals } from "../transcript/facts";
import { createOutputBuffer } from "../workspace/output/output";
import type { Job, StartedCommand } from "../workspace/processes/jobs";
import type { LiveCommand } from "../workspace/processes/live-commands";
import { whyUnfit } from "../workspace/processes/shell";
import { startShell } from "../workspace/processes/shell-process";
import { displayPath } from "../workspace/workspace";
import { type Holds, type LineRun, type LineWatch, type Step, watchLine } from "./line-watch";
import { type Span, type ToolContext, ToolError } from "./tool";
import { within } from "./within";

export interface Command {
  /** As it was written. */
  source: string;
  line: Line;
}

export interface Finished extends LineRun {
  /** Missing when it timed out. */
  exit?: number;
  output: string;
  /** Its time limit, with what the user added. */
  allowedMs: number;
}

const FRAME_TOKENS = 120;
const MOST_PARTS_LOGGED = 40;
const MOST_RUNS_NOTED = 12;
export const SURVIVORS = "Some of its processes could not be ended, and may still be running. Tell the user.";

/** The runs that the result of an ended job tells of. */
export const checksOfJobs = new WeakMap<Job, CheckRun[]>();

export function prepareCommand(source: string, cwd: string, context: ToolContext, isVerify = false): Command {
  const unfit = whyUnfit(context.shell, source, process.platform);
  if (unfit) throw new ToolError("invalid_input", unfit, "Put it in a script file, and run that.");
  return { source, line: readLine(source, cwd, context, isVerify) };
}

async function start(
  command: Command,
  context: ToolContext,
  holds?: Holds,
): Promise<{ started: StartedCommand; span: Span; watch: LineWatch }> {
  const {
    source: line,
    line: { cwd, all },
  } = command;
  const { processes, shell } = context;
  const folder = displayPath(context.workspace, cwd);
  const holdable = (): number[] => (holds ? holdableIn(command.line) : []);
  const permit = await context.permit({ effect: "run", command: line, cwd: folder }, holdable);
  const span = await context.recordWork({ line, cwd, found: expectedOf(all) });
  const watch = watchLine(command, { permit, span }, context, holds);
  const output = createOutputBuffer(processes.newOutputFile);
  const live: LiveCommand = { line, cwd: folder, recent: "" };
  const process = await startShell({
    shell,
    line: watch.trace.script,
    trace: watch.trace,
    cwd,
    env: processes.environment(),
    signal: context.signal,
    keys: processes.keys,
    onOutput(text) {
      output.add(text);
      processes.live.tell({ kind: "output", command: live, text });
    },
  }).catch(async (error: unknown) => {
    await span.end();
    if (error !== context.signal.reason) throw error;
    throw new ToolError("not_run", "The user stopped the task before this ran.");
  });
  processes.live.running.add(live);
  processes.live.tell({ kind: "started", command: live });
  void process.gone.then(() => processes.live.running.delete(live));
  return { started: { process, output, live }, span, watch };
}

/** Shows the command under this call for as long as `wait` takes. */
export async function watching<Result>(
  command: LiveCommand,
  waiter: NonNullable<LiveCommand["waiter"]>,
  { processes: { live } }: ToolContext,
  wait: () => Promise<Result>,
): Promise<Result> {
  command.waiter = waiter;
  live.tell({ kind: "changed", command });
  try {
    return await wait();
  } finally {
    command.waiter = undefined;
    live.tell({ kind: "changed", command });
  }
}

/** What is left of the result's tokens for output, beside its first line and an error's input and fix. */
export function roomForOutput({ maxTokens }: ToolContext, line = ""): number {
  return maxTokens - FRAME_TOKENS - estimateTokens(line.slice(0, 300));
}

export async function runToEnd(
  command: Command,
  { timeoutMs, maxTokens }: { timeoutMs: number; maxTokens: number },
  context: ToolContext,
): Promise<Finished> {
  const { signal, report, callId } = context;
  const waiter = { callId, endsAt: Infinity };
  let heldMs = 0;
  const { started, span, watch } = await start(command, context, {
    release(ms) {
      // The time that Tally or the user took is not the command's.
      waiter.endsAt += ms;
      heldMs += ms;
      started.process.release();
    },
  });
  const { process, live } = started;
  const begin = performance.now();
  waiter.endsAt = begin + timeoutMs;
  const over = Promise.race([process.exited, watch.refused.then((refusal) => ({ refusal }))]);
  const outcome = await watching(live, waiter, context, async () => {
    let result;
    // The user may have put off the limit meanwhile.
    do {
      result = await within(over, waiter.endsAt - performance.now(), signal);
      if (!result) await within(watch.settled(), Infinity, signal);
    } while (!result && !signal.aborted && performance.now() < waiter.endsAt);
    return result;
  });
  const end = outcome && "exit" in outcome ? outcome : undefined;
  const exit = end?.exit;
  watch.trace.freeze();
  const warning = end || (await process.kill()) ? "" : `\n${SURVIVORS}`;
  const ran = await watch.finish(exit);
  const output = started.output.take(maxTokens) + warning;
  const isStopped = !end && (signal.aborted || !!outcome);
  const runs = runsIn(ran.steps.filter(({ part }) => !isStopped || part.exit !== undefined));
  const hasFailed = exit !== 0 || runs.some(({ result }) => result === "failed");
  tellOutcome(live, end ? `exit ${exit}` : isStopped ? "stopped" : "timed out", hasFailed, context);
  reportRun(ran, runs, context);
  if (isStopped) throw signal.aborted ? interruption(output) : stoppedAtLimit(outcome, output);
  if (end?.leftRunning) report.notes.push(`left job ${addJob(started, span, context)} running`);
  return { ...ran, exit, output, allowedMs: Math.round(waiter.endsAt - begin - heldMs) };
}

function interruption(output: string): ToolError {
  return new ToolError(
    "interrupted",
    `${output}\nThe user stopped it while it ran; its effects are unknown.`.trimStart(),
  );
}

function stoppedAtLimit(outcome: object | undefined, output: string): unknown {
  const refusal = outcome && "refusal" in outcome ? outcome.refusal : undefined;
  if (!(refusal instanceof ToolError)) return refusal;
  const before = output ? `Its output until then:\n${output}` : "";
  const message = `${refusal.message} The line was stopped there, and what came before did run. ${before}`;
  return new ToolError(refusal.kind, message.trimEnd(), refusal.fix);
}

function reportRun(
  { steps, installed, didWork }: LineRun,
  runs: CheckRun[],
  { report, keys }: ToolContext,
): void {
  const { facts, notes } = report;
  facts.checks = [...(facts.checks ?? []), ...runs];
  facts.didWork ||= didWork || undefined;
  if (steps.length > 1)
    facts.parts = steps
      .slice(0, MOST_PARTS_LOGGED)
      .map(({ part: { site, exit } }) => ({ command: keys.redact(site.title), exit }));
  notes.push(...worstOf(runs).map(describeRun));
  if (installed && !notes.includes("installed packages")) notes.push("installed packages");
}

/** As many as a result's first line has room for, in the order in which they ran. */
function worstOf(runs: CheckRun[]): CheckRun[] {
  const worstFirst = runs.toSorted((a, b) => Number(a.result === "passed") - Number(b.result === "passed"));
  return runs.filter((run) => worstFirst.indexOf(run) < MOST_RUNS_NOTED);
}

/** A command whose variables Tally did not see may have checked something else each time, so its worst run stands. */
function runsIn(steps: Step[]): CheckRun[] {
  const runs = steps.flatMap(({ run }) => run ?? []);
  return runs.filter((run) => {
    const alike = run.command.includes("$")
      ? runs.filter((other) => checkKey(other) === checkKey(run))
      : [run];
    return run === (alike.find(({ result }) => result !== "passed") ?? alike.at(-1));
  });
}

export async function runInBackground(command: Command, context: ToolContext): Promise<number> {
  const { started, span, watch } = await start(command, context);
  const { exited, gone } = started.process;
  context.report.facts.didWork = expectedOf(command.line.all).writers.length > 0 || undefined;
  // A shell that is killed may be gone before it is seen to exit.
  const shellEnd = Promise.race([exited, gone]).then(async (end) => {
    const { steps } = await watch.finish(end?.exit);
    return { ...end, checks: runsIn(steps) };
  });
  return addJob(started, span, context, shellEnd);
}

/** Without `shellEnd`, the job is what a shell left running. */
function addJob(
  started: StartedCommand,
  span: Span,
  context: ToolContext,
  shellEnd?: Promise<{ exit?: number; leftRunning?: boolean; checks: CheckRun[] }>,
): number {
  const { processes, report } = context;
  const { live } = started;
  const id = processes.nextJobId();
  const release = span.detach();
  const ended = Promise.all([shellEnd, started.process.gone]).then(([end]) => {
    release();
    const exit = job.stopped ? undefined : end?.exit;
    const checks = job.stopped ? [] : (end?.checks ?? []);
    job.end = { exit };
    checksOfJobs.set(job, worstOf(checks));
    processes.onJobEnd({ id, exit, checks });
    tellOutcome(
      live,
      job.stopped ? "stopped" : exit === undefined ? "ended" : `exit ${exit}`,
      !!exit || checks.some(({ result }) => result === "failed"),
      context,
    );
  });
  const awaited = shellEnd?.then((end) => {
    if (!end.leftRunning || job.stopped) return ended;
    job.shellExit = end.exit;
    return undefined;
  });
  const job: Job = { ...started, stopped: false, ended, awaited: awaited ?? ended };
  processes.jobs.set(id, job);
  report.facts.jobs = [...(report.facts.jobs ?? []), { id, command: live.line }];
  tellOutcome(live, `running as job ${id}`, false, context);
  live.jobId = id;
  return id;
}

function tellOutcome(command: LiveCommand, outcome: string, failed: boolean, context: ToolContext): void {
  context.processes.live.tell({ kind: "outcome", command, outcome, failed });
}

const WORDS = {
  passed: "passed",
  failed: "failed",
  timed_out: "timed out",
  empty: "empty",
  hidden: "unknown",
};

export function describeRun({ command, cwd, name, result, totals }: CheckRun): string {
  const title = name === undefined ? quoteWhole(command) : `${quoteWhole(name)} (${quoteWhole(command)})`;
  return `check ${title}${cwd === "." ? "" : ` in ${quoteWhole(cwd)}`} ${WORDS[result]}${totals ? ` (${wordTotals(totals)})` : ""}`;
}
