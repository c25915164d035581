import { oneLine, startOf } from "../text/clip";
import { COUNTS, MAX_FAILURES, type Count, type FailedTest, type Summary } from "./summary";

const MAX_NAME = 200;
const MAX_PLACE = 160;

export interface Totals extends Partial<Record<Count, number>> {
  /** Given where the numbers do not tell it. */
  outcome?: Summary["outcome"];
}

/** What is known of one run of a suite, or of one package of it. */
export interface Run extends Totals {
  runner: string;
  kind: Summary["kind"];
  failures: FailedTest[];
  unloaded?: string[];
  /** These two put runs in order. They count the lines that meant something. */
  startedAt?: number;
  lastAt: number;
  finished?: boolean;
  namesItsTests?: boolean;
  /** The next run came to a test that failed in this one. */
  wasReachedAgain?: boolean;
}

export function testName(text: string): string {
  return startOf(oneLine(text), MAX_NAME);
}

/** A test that is named twice is listed once. */
export function addFailure(run: Pick<Run, "failures">, text: string, place?: string): FailedTest {
  const name = testName(text);
  let failure = run.failures.find((known) => known.name === name);
  if (!failure) {
    failure = { name };
    if (run.failures.length < MAX_FAILURES) run.failures.push(failure);
  }
  if (place) setPlace(failure, place);
  return failure;
}

/** A place that is too long is left out, since a part of a path leads nowhere. */
export function setPlace(failure: FailedTest, place: string): void {
  if (place.length <= MAX_PLACE) failure.place = place.replace(/^(?:file:\/\/|\.\/)/, "");
}

export function increase(totals: Totals, count: Count, by = 1): void {
  totals[count] = (totals[count] ?? 0) + by;
}

/** Undefined for a run of which too little was seen to say that it was one. */
export function outcomeOf(run: Run): Summary["outcome"] | undefined {
  if (run.failed || run.errors || run.failures.length > 0) return "failed";
  if (run.outcome) return run.outcome;
  if (!run.finished) return run.startedAt === undefined ? undefined : "unfinished";
  return run.passed === 0 ? "empty" : "passed";
}

const WORST_FIRST = ["failed", "unfinished", "passed", "empty"] as const;

export function addUp(runs: [Run, ...Run[]]): Summary {
  const outcome = WORST_FIRST.find((worst) => runs.some((run) => outcomeOf(run) === worst)) ?? "empty";
  const { runner, kind } = runs.find((run) => outcomeOf(run) === outcome) ?? runs[0];
  const failures = runs.flatMap((run) => run.failures).slice(0, MAX_FAILURES);
  const unloaded = runs.flatMap((run) => run.unloaded ?? []).slice(0, MAX_FAILURES);
  const sum: Summary = { runner, kind, outcome, failures, ...(unloaded.length > 0 && { unloaded }) };
  for (const run of runs) {
    for (const count of COUNTS) if (run[count] !== undefined) increase(sum, count, run[count]);
  }
  // A sum that lacks a part which passed would be taken for the whole.
  if (runs.some((run) => run.passed === undefined && outcomeOf(run) === "passed")) delete sum.passed;
  return sum;
}
