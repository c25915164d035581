import { checkTitle, findChecks, type FoundCheck, type LineChecks, resultOf } from "../rules/checks";
import { quoteWhole } from "../text/quote";
import { estimateTokens } from "../text/tokens";
import { checkKey, type CheckRun } from "../transcript/facts";
import { createOutputBuffer } from "../workspace/output/output";
import type { Job, StartedCommand } from "../workspace/processes/jobs";
import type { LiveCommand } from "../workspace/processes/live-commands";
import { whyUnfit } from "../workspace/processes/shell";
import { startShell } from "../workspace/processes/shell-process";
import { displayPath } from "../workspace/workspace";
import { type RanOn, type Span, type ToolContext, ToolError } from "./tool";
import { within } from "./within";

export interface Command {
  line: string;
  cwd: string;
  found: LineChecks;
}

export interface Finished {
  /** Missing when it timed out. */
  exit?: number;
  output: string;
  /** Its time limit, with what the user added. */
  allowedMs: number;
}

const FRAME_TOKENS = 120;
export const SURVIVORS = "Some of its processes could not be ended, and may still be running. Tell the user.";

export function prepareCommand(line: string, cwd: string, context: ToolContext): Command {
  const { workspace, declaredChecks } = context;
  const unfit = whyUnfit(context.shell, line, process.platform);
  if (unfit) throw new ToolError("invalid_input", unfit, "Put it in a script file, and run that.");
  const command = { line, cwd, found: findChecks(line, cwd, workspace, declaredChecks) };
  // Once a line has run as a verify command it is a check, whoever runs it next.
  const isKnown = cwd === workspace.roots[0] && context.isCheck(checkKey(wholeLineCheck(line)));
  return isKnown ? asCheck(command).command : command;
}

/** The command with its own exit code recorded as a check, and that check's key. */
export function asCheck(command: Command): { command: Command; key: string } {
  const { checks, others } = command.found;
  const [only] = checks;
  if (only?.provenByFailure && checks.length === 1 && !others) return { command, key: checkKey(only) };
  const whole = wholeLineCheck(command.line);
  const parts = checks.filter((check) => checkKey(check) !== checkKey(whole));
  // With no check among its parts, as in `node t.js`, no part is known to come before or after one.
  const order = checks.length > 0 ? {} : { writers: [], others: undefined };
  const found = { ...command.found, ...order, checks: [...parts, whole] };
  return { command: { ...command, found }, key: checkKey(whole) };
}

function wholeLineCheck(line: string): FoundCheck {
  return { command: checkTitle(line), cwd: ".", provenBySuccess: true, provenByFailure: true };
}

async function start(
  { line, cwd, found }: Command,
  context: ToolContext,
): Promise<{ started: StartedCommand; span: Span; startedAt: number }> {
  const { processes, shell } = context;
  const folder = displayPath(context.workspace, cwd);
  const startedAt = await context.permit({ effect: "run", command: line, cwd: folder });
  const span = await context.recordWork({ line, cwd, found });
  const output = createOutputBuffer(processes.newOutputFile);
  const live: LiveCommand = { line, cwd: folder, recent: "" };
  const process = await startShell({
    shell,
    line,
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
  return { started: { process, output, live }, span, startedAt };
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
  const { started, span, startedAt } = await start(command, context);
  const { process, live } = started;
  const begin = performance.now();
  const waiter = { callId, endsAt: begin + timeoutMs };
  const end = await watching(live, waiter, context, async () => {
    let exited;
    // The user may have put off the limit meanwhile.
    do exited = await within(process.exited, waiter.endsAt - performance.now(), signal);
    while (!exited && !signal.aborted && performance.now() < waiter.endsAt);
    return exited;
  });
  const exit = end?.exit;
  const warning = end || (await process.kill()) ? "" : `\n${SURVIVORS}`;
  const ran = { startedAt, endedAt: Date.now(), ...(await span.end(exit)) };
  const output = started.output.take(maxTokens) + warning;
  const isStopped = !end && signal.aborted;
  tellOutcome(live, end ? `exit ${exit}` : isStopped ? "stopped" : "timed out", exit !== 0, context);
  if (isStopped) {
    throw new ToolError(
      "interrupted",
      `${output}\nThe user stopped it while it ran; its effects are unknown.`.trimStart(),
    );
  }
  const runs = checkRuns(command.found.checks, ran, exit);
  report.facts.checks = [...(report.facts.checks ?? []), ...runs];
  report.notes.push(...runs.map(describeRun));
  if (command.found.installs && exit === 0 && !report.facts.installed) {
    report.facts.installed = true;
    report.notes.push("installed packages");
  }
  if (end?.leftRunning) report.notes.push(`left job ${addJob(started, span, context)} running`);
  return { exit, output, allowedMs: Math.round(waiter.endsAt - begin) };
}

export async function runInBackground(command: Command, context: ToolContext): Promise<number> {
  const { started, span, startedAt } = await start(command, context);
  const { exited, gone } = started.process;
  // A shell that is killed may be gone before it is seen to exit.
  const shellEnd = Promise.race([exited, gone]).then(async (end) => {
    const { checks } = command.found;
    const ran = { startedAt, endedAt: Date.now(), ...(checks.length > 0 && (await span.end(end?.exit))) };
    return { ...end, checks: checkRuns(checks, ran, end?.exit) };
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
    processes.onJobEnd({ id, exit, checks });
    tellOutcome(
      live,
      job.stopped ? "stopped" : exit === undefined ? "ended" : `exit ${exit}`,
      !!exit,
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

export function checkRuns(
  checks: FoundCheck[],
  ran: RanOn & Pick<CheckRun, "startedAt" | "endedAt">,
  exit: number | undefined,
): CheckRun[] {
  return checks.map((check) => ({
    command: check.command,
    cwd: check.cwd,
    name: check.name,
    result: resultOf(check, exit),
    exit,
    ...ran,
  }));
}

export function describeRun({ command, cwd, name, result }: CheckRun): string {
  const outcome = { passed: "passed", failed: "failed", timed_out: "timed out", hidden: "unknown" }[result];
  const title = name === undefined ? quoteWhole(command) : `${quoteWhole(name)} (${quoteWhole(command)})`;
  return `check ${title}${cwd === "." ? "" : ` in ${quoteWhole(cwd)}`} ${outcome}`;
}
