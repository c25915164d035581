import { setTimeout as sleep } from "node:timers/promises";
import { checkTitle, findChecks, type FoundCheck, type LineChecks, resultOf } from "../rules/checks";
import { quoteWhole } from "../text/quote";
import { checkKey, type CheckRun } from "../transcript/facts";
import type { CommandSpan, Job } from "../workspace/jobs";
import { FILE_CLOCK_LAG_MS } from "../workspace/scan";
import { type ShellProcess, startShell } from "../workspace/shell";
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
}

/** A pause on each side of a check keeps its own output apart from changes just before and after it. */
const CHECK_MARGIN_MS = FILE_CLOCK_LAG_MS + 3;

export function prepareCommand(line: string, cwd: string, context: ToolContext): Command {
  const { workspace, declaredChecks } = context;
  if (line.includes("\0")) throw new ToolError("invalid_input", "A command cannot hold a NUL character.");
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
): Promise<{ shell: ShellProcess; span: CommandSpan }> {
  const startedAt = await context.permit({
    effect: "run",
    command: line,
    cwd: displayPath(context.workspace, cwd),
  });
  const span: CommandSpan = { startedAt, checks: found.checks.map(checkKey), others: found.others };
  if (found.checks.length > 0) await sleep(CHECK_MARGIN_MS);
  const shell = await startShell(line, cwd, context.processes.environment());
  context.processes.spans.push(span);
  return { shell, span };
}

export async function runToEnd(command: Command, timeoutMs: number, context: ToolContext): Promise<Finished> {
  const { signal, report } = context;
  const { shell, span } = await start(command, context);
  const exit = await within(shell.exited, timeoutMs, signal);
  if (exit === undefined) await shell.kill();
  span.endedAt = Date.now();
  const output = shell.takeOutput();
  if (exit === undefined && signal.aborted) {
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
  if (exit !== undefined && shell.isAlive()) {
    const id = addJob(
      command.line,
      shell,
      context,
      shell.gone.then(() => ({ checks: [] })),
    );
    report.notes.push(`left job ${id} running`);
  }
  return { exit, output };
}

export async function runInBackground(command: Command, context: ToolContext): Promise<number> {
  const { shell, span } = await start(command, context);
  const ending = shell.exited.then(async (exit) => {
    span.endedAt = Date.now();
    await shell.gone;
    return { exit, checks: checkRuns(command.found.checks, span, exit) };
  });
  return addJob(command.line, shell, context, ending);
}

function addJob(
  command: string,
  shell: ShellProcess,
  { processes, report }: ToolContext,
  ending: Promise<{ exit?: number; checks: CheckRun[] }>,
): number {
  const id = processes.nextJobId();
  const job: Job = {
    process: shell,
    stopped: false,
    ended: ending.then((end) => {
      job.end = job.stopped ? {} : end;
      processes.onJobEnd({ id, checks: [], ...job.end });
    }),
  };
  processes.jobs.set(id, job);
  report.facts.jobs = [...(report.facts.jobs ?? []), { id, command }];
  return id;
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
