import { type Line, readLine } from "../checks/line";
import { expectedOf } from "../checks/stretch";
import { holdableIn } from "../checks/trace/trace";
import type { Confinement } from "../sandbox/confinement";
import type { Wish } from "../sandbox/wishes";
import { createOutputBuffer } from "../workspace/output/output";
import type { StartedCommand } from "../workspace/processes/jobs";
import type { LiveCommand } from "../workspace/processes/live-commands";
import { whyUnfit } from "../workspace/processes/shell";
import { startShell } from "../workspace/processes/shell-process";
import { displayPath } from "../workspace/workspace";
import { type Holds, type LineWatch, watchLine } from "./line-watch";
import { type Span, type ToolContext, stoppedBeforeRunning, ToolError } from "./tool";

export interface Command {
  /** As it was written. */
  source: string;
  line: Line;
  /** The model asks for it to run outside the sandbox. */
  unsandboxed?: boolean;
}

export interface Running {
  started: StartedCommand;
  span: Span;
  watch: LineWatch;
  confinement?: Confinement;
}

export function prepareCommand(source: string, cwd: string, context: ToolContext, isVerify = false): Command {
  const unfit = whyUnfit(context.shell, source, process.platform);
  if (unfit) throw new ToolError("invalid_input", unfit, "Put it in a script file, and run that.");
  return { source, line: readLine(source, cwd, context, isVerify) };
}

export async function start(command: Command, context: ToolContext, holds?: Holds): Promise<Running> {
  const {
    source: line,
    line: { cwd, all },
    unsandboxed,
  } = command;
  const { processes, shell } = context;
  const folder = displayPath(context.workspace, cwd);
  const holdable = (): number[] => (holds ? holdableIn(command.line) : []);
  const permit = await context.permit({ effect: "run", command: line, cwd: folder, unsandboxed }, holdable);
  const span = await context.recordWork({ line, cwd, found: expectedOf(all) });
  const watch = watchLine(command, { permit, span }, context, holds);
  const ask = holds && ((wish: Wish) => holds.during(context.wish(wish)));
  const runsGit = all.some(({ words }) => words[0] === "git");
  const request = { roots: context.workspace.roots, cwd, runsGit, within: shell.wrapper, ask };
  const confinement = permit.isSandboxed ? await context.confine(request).catch(giveUp) : undefined;
  const output = createOutputBuffer(processes.newOutputFile);
  const live: LiveCommand = { line, cwd: folder, recent: "" };
  const process = await startShell({
    shell: confinement ? { ...shell, wrapper: confinement.wrapper, adopter: confinement.adopter } : shell,
    line: watch.trace.script,
    trace: watch.trace,
    cwd,
    env: confinement?.env ?? processes.environment(),
    signal: context.signal,
    keys: processes.keys,
    onOutput(text) {
      output.add(text);
      processes.live.tell({ kind: "output", command: live, text });
    },
  }).catch((error: unknown) => {
    confinement?.release();
    return giveUp(error);
  });
  processes.live.running.add(live);
  processes.live.tell({ kind: "started", command: live });
  void process.gone.then(() => {
    processes.live.running.delete(live);
    confinement?.release();
  });
  return { started: { process, output, live }, span, watch, confinement };

  async function giveUp(error: unknown): Promise<never> {
    await span.end();
    if (error !== context.signal.reason) throw error;
    throw stoppedBeforeRunning();
  }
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

export function tellOutcome(
  command: LiveCommand,
  outcome: string,
  failed: boolean,
  context: ToolContext,
): void {
  context.processes.live.tell({ kind: "outcome", command, outcome, failed });
}
