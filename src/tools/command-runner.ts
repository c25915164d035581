import { setTimeout as sleep } from "node:timers/promises";
import { checkTitle, findChecks, type FoundCheck, type LineChecks, resultOf } from "../rules/checks";
import { quoteWhole } from "../text/quote";
import { estimateTokens } from "../text/tokens";
import { checkKey, type CheckRun } from "../transcript/facts";
import { createOutputBuffer } from "../workspace/output/output";
import type { CommandSpan, Job, StartedCommand } from "../workspace/processes/jobs";
import type { LiveCommand } from "../workspace/processes/live-commands";
import { whyUnfit } from "../workspace/processes/shell";
import { startShell } from "../workspace/processes/shell-process";
import { FILE_CLOCK_LAG_MS } from "../workspace/scan";
import { displayPath } from "../workspace/workspace";
import { type ToolContext, ToolError } from "./tool";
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

/** A pause on each side of a check keeps its own output apart from changes just before and after it. */
const CHECK_MARGIN_MS = FILE_CLOCK_LAG_MS + 3;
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
  const { checks, others, installs } = command.found;
  const [only] = checks;
  if (only?.provenByFailure && checks.length === 1 && !others) return { command, key: checkKey(only) };
  const whole = wholeLineCheck(command.line);
  const parts = checks.filter((check) => checkKey(check) !== checkKey(whole));
  return { command: { ...command, found: { checks: [...parts, whole], installs } }, key: checkKey(whole) };
}

function wholeLineCheck(line: string): FoundCheck {
  return { command: checkTitle(line), cwd: ".", provenBySuccess: true, provenByFailure: true };
}

async function start(
  { line, cwd, found }: Command,
  context: ToolContext,
): Promise<{ started: StartedCommand; span: CommandSpan }> {
  const { processes, shell } = context;
  const folder = displayPath(context.workspace, cwd);
  const startedAt = await context.permit({ effect: "run", command: line, cwd: folder });
  const span: CommandSpan = { startedAt, checks: found.checks.map(checkKey), others: found.others };
  if (found.checks.length > 0) await sleep(CHECK_MARGIN_MS);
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
  }).catch((error: unknown) => {
    if (error !== context.signal.reason) throw error;
    throw new ToolError("not_run", "The user stopped the task before this ran.");
  });
  processes.spans.push(span);
  processes.live.running.add(live);
  processes.live.tell({ kind: "started", command: live });
  void process.gone.then(() => processes.live.running.delete(live));
  return { started: { process, output, live }, span };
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
  const { started, span } = await start(command, context);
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
  span.endedAt = Date.now();
  const output = started.output.take(maxTokens) + warning;
  const isStopped = !end && signal.aborted;
  tellOutcome(live, end ? `exit ${exit}` : isStopped ? "stopped" : "timed out", exit !== 0, context);
  if (isStopped) {
    throw new ToolError(
      "interrupted",
      `${output}\nThe user stopped it while it ran; its effects are unknown.`.trimStart(),
    );
  }
  const runs = checkRuns(command.found.checks, span, exit);
  report.facts.checks = [...(report.facts.checks ?? []), ...runs];
  report.notes.push(...runs.map(describeRun));
  if (command.found.installs && exit === 0 && !report.facts.installed) {
    report.facts.installed = true;
    report.notes.push("installed packages");
  }
  if (runs.length > 0) await sleep(CHECK_MARGIN_MS);
  if (end?.leftRunning) report.notes.push(`left job ${addJob(started, context)} running`);
  return { exit, output, allowedMs: Math.round(waiter.endsAt - begin) };
}

export async function runInBackground(command: Command, context: ToolContext): Promise<number> {
  const { started, span } = await start(command, context);
  const { exited, gone } = started.process;
  // A shell that is killed may be gone before it is seen to exit.
  const shellEnd = Promise.race([exited, gone]).then((end) => {
    span.endedAt = Date.now();
    return { ...end, checks: checkRuns(command.found.checks, span, end?.exit) };
  });
  return addJob(started, context, shellEnd);
}

/** Without `shellEnd`, the job is what a shell left running. */
function addJob(
  started: StartedCommand,
  context: ToolContext,
  shellEnd?: Promise<{ exit?: number; leftRunning?: boolean; checks: CheckRun[] }>,
): number {
  const { processes, report } = context;
  const { live } = started;
  const id = processes.nextJobId();
  const ended = Promise.all([shellEnd, started.process.gone]).then(([end]) => {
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
  { startedAt, endedAt = startedAt }: CommandSpan,
  exit: number | undefined,
): CheckRun[] {
  return checks.map((check) => ({
    command: check.command,
    cwd: check.cwd,
    name: check.name,
    result: resultOf(check, exit),
    exit,
    startedAt,
    endedAt,
  }));
}

export function describeRun({ command, cwd, name, result }: CheckRun): string {
  const outcome = { passed: "passed", failed: "failed", timed_out: "timed out", hidden: "unknown" }[result];
  const title = name === undefined ? quoteWhole(command) : `${quoteWhole(name)} (${quoteWhole(command)})`;
  return `check ${title}${cwd === "." ? "" : ` in ${quoteWhole(cwd)}`} ${outcome}`;
}
