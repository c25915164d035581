import { estimateTokens } from "../text/tokens";
import type { CheckRun } from "../transcript/facts";
import { describeRun, runsIn, worstOf } from "./command-checks";
import { addJob } from "./command-jobs";
import { type Command, start, tellOutcome, watching } from "./command-start";
import type { LineRun } from "./line-watch";
import { askForMissed, hindranceOf, reportHindrances } from "./sandboxed";
import { type ToolContext, ToolError } from "./tool";
import { within } from "./within";

export interface Finished extends LineRun {
  /** Missing when it timed out. */
  exit?: number;
  output: string;
  /** Its time limit, with what the user added. */
  allowedMs: number;
  /** It failed for a secret file, which the user has since let commands read. */
  gainedSecret?: boolean;
}

const FRAME_TOKENS = 120;
const MOST_PARTS_LOGGED = 40;
export const SURVIVORS = "Some of its processes could not be ended, and may still be running. Tell the user.";

/** What is left of the result's tokens for output, beside its first line and an error's input and fix. */
export function roomForOutput({ maxTokens }: ToolContext, line = ""): number {
  return maxTokens - FRAME_TOKENS - estimateTokens(line.slice(0, 300));
}

interface Limits {
  timeoutMs: number;
  maxTokens: number;
}

/** A line of checks that failed only for want of a secret file is run again once the user has allowed that. */
export async function runToEnd(command: Command, limits: Limits, context: ToolContext): Promise<Finished> {
  const { report } = context;
  const before = { facts: { ...report.facts }, notes: [...report.notes] };
  const first = await runOnce(command, limits, context);
  if (!first.gainedSecret || first.didWork) return first;
  Object.assign(report.facts, { checks: undefined, parts: undefined, blocked: undefined }, before.facts);
  report.notes.splice(0, Infinity, ...before.notes);
  return runOnce(command, limits, context);
}

async function runOnce(
  command: Command,
  { timeoutMs, maxTokens }: Limits,
  context: ToolContext,
): Promise<Finished> {
  const { signal, report, callId } = context;
  const waiter = { callId, endsAt: Infinity };
  let heldMs = 0;
  let asking: Promise<unknown> = Promise.resolve();
  /** The time that Tally or the user took is not the command's. */
  function putOff(ms: number): void {
    waiter.endsAt += ms;
    heldMs += ms;
  }
  const running = await start(command, context, {
    release(ms) {
      putOff(ms);
      running.started.process.release();
    },
    during(question) {
      const askedAt = performance.now();
      asking = Promise.all([asking, question.then(() => putOff(performance.now() - askedAt))]);
      return question;
    },
  });
  const { started, watch, confinement } = running;
  const { process, live } = started;
  const begin = performance.now();
  waiter.endsAt = begin + timeoutMs;
  const over = Promise.race([process.exited, watch.refused.then((refusal) => ({ refusal }))]);
  const outcome = await watching(live, waiter, context, async () => {
    let result;
    // The user may have put off the limit meanwhile.
    do {
      result = await within(over, waiter.endsAt - performance.now(), signal);
      if (!result) await within(Promise.all([watch.settled(), asking]), Infinity, signal);
    } while (!result && !signal.aborted && performance.now() < waiter.endsAt);
    return result;
  });
  const end = outcome && "exit" in outcome ? outcome : undefined;
  const exit = end?.exit;
  watch.trace.freeze();
  const warning = end || (await process.kill()) ? "" : `\n${SURVIVORS}`;
  // What the command may not create must be gone before the workspace is scanned.
  if (end?.leftRunning) confinement?.sweep();
  else if (confinement) await process.gone;
  const watched = await watch.finish(exit);
  const output = started.output.take(maxTokens) + warning;
  const failed = exit !== 0 || watched.steps.some(({ run }) => run?.result === "failed");
  const hindrance = await hindranceOf(confinement, { output, hasFailed: failed, source: command.source });
  const ran = {
    ...watched,
    steps: watched.steps.map((step) => ({ ...step, run: step.run && hindrance.rejudge(step.run) })),
  };
  const gainedSecret = await askForMissed([hindrance], context);
  reportHindrances([hindrance], report);
  const isStopped = !end && (signal.aborted || !!outcome);
  const runs = runsIn(ran.steps.filter(({ part }) => !isStopped || part.exit !== undefined));
  const hasFailed = exit !== 0 || runs.some(({ result }) => result === "failed");
  tellOutcome(live, end ? `exit ${exit}` : isStopped ? "stopped" : "timed out", hasFailed, context);
  reportRun(ran, runs, context);
  if (isStopped) throw signal.aborted ? interruption(output) : stoppedAtLimit(outcome, output);
  if (end?.leftRunning) report.notes.push(`left job ${addJob(running, context)} running`);
  return { ...ran, gainedSecret, exit, output, allowedMs: Math.round(waiter.endsAt - begin - heldMs) };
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
