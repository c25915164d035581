import type { Summary } from "../runners/summary";
import { summarize } from "../runners/summarize";
import type { CheckRun, RunEvidence, Totals } from "../transcript/facts";

export type Judged = Pick<CheckRun, "result" | "doubt" | "totals" | "failing" | "unloaded">;

/** How a shell reports a command that wrote to a pipe with no reader. */
export const BROKEN_PIPE = 141;
/** Runners that find no test exit with one of these. */
const NOTHING_FOUND_EXITS = [0, 1, 5];

/** What a run comes to. Its output can make that worse than its exit status says, and never better. */
export function judge(exit: number | undefined, evidence: RunEvidence): Judged {
  const summary = summarize(evidence.summary);
  const isInDoubt = evidence.blocked && evidence.ending !== "timed out" && !summary?.failed;
  if (isInDoubt) return { result: "hidden", doubt: "blocked" };
  const verdict = verdictOf(exit, evidence, summary?.outcome);
  return verdict.result === "passed" || verdict.result === "failed"
    ? { ...verdict, ...figuresOf(summary) }
    : verdict;
}

/** The same run, once it is known that the sandbox kept something from it. A later pass does not make it flaky. */
export function asBlocked(run: CheckRun): CheckRun {
  const evidence = { summary: [], ...run.evidence, blocked: true };
  const unjudged = { doubt: undefined, totals: undefined, failing: undefined, unloaded: undefined };
  return { ...run, ...unjudged, evidence, setup: `${run.setup ?? ""} blocked`, ...judge(run.exit, evidence) };
}

function verdictOf(
  exit: number | undefined,
  { ending, negated, lineFailed }: RunEvidence,
  outcome: Summary["outcome"] | undefined,
): Pick<Judged, "result" | "doubt"> {
  if (ending === "timed out") return { result: "timed_out" };
  const wasHeardOut = outcome === "failed" || (exit === 0 && outcome === "passed");
  if (exit === BROKEN_PIPE || (ending === "cut" && !wasHeardOut)) return { result: "hidden", doubt: "cut" };
  if (outcome === "failed") return { result: "failed" };
  if (exit === undefined) return { result: "hidden", doubt: lineFailed ? "failed" : "hid" };
  if ((outcome === "empty" && NOTHING_FOUND_EXITS.includes(exit)) || (ending === "idle" && exit === 0))
    return { result: "empty" };
  if (exit !== (negated ? 1 : 0)) return { result: "failed" };
  return outcome === "unfinished" || ending === "unfinished"
    ? { result: "hidden", doubt: "no summary" }
    : { result: "passed" };
}

function figuresOf(summary: Summary | undefined): Pick<Judged, "totals" | "failing" | "unloaded"> {
  if (!summary || summary.outcome === "unfinished") return {};
  const { failed, errors, passed, skipped, failures, unloaded } = summary;
  const totals: Totals = {
    failed: failed || undefined,
    errors: errors || undefined,
    passed,
    skipped: skipped || undefined,
  };
  return {
    totals: Object.values(totals).some((count) => count !== undefined) ? totals : undefined,
    failing: failures.length > 0 ? failures : undefined,
    unloaded,
  };
}
