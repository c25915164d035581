import { mayRun, takesIn, testsIn } from "../checks/cover";
import { isOutdated, standingOf } from "../facts/checks";
import type { ChatFacts } from "../facts/facts";
import type { Proof } from "../facts/work";
import { cannotLoad, countedCounterpartOf, counterpartOf, hasFailed, isWorse } from "../proof/comparison";
import { belongsToTests, isProse } from "../proof/file-kinds";
import { spell } from "../proof/spelling";
import type { CheckRun } from "../transcript/facts";
import { REDACTED } from "../transcript/log";
import type { Trial } from "../transcript/proof";
import { failures, requirements, workChecks } from "./standing";

/** A run that would settle something on the receipt. */
export interface Wanted extends Trial {
  /** How long the same took on the present files. */
  tookMs?: number;
  /** The last time that it was tried for this content. */
  attempt?: Proof;
}

const MOST_OLD_RUNS = 3;
/** A check that takes longer is run on the old files only for a failure, or when the user asks. */
export const QUICK_MS = 30_000;

/** In the order in which they should be made. Each result may change what is wanted after it. */
export function wantedTrials(facts: ChatFacts, isForced = false): Wanted[] {
  const { work, readings } = facts;
  const shell = readings.workspace?.shell ?? "bash";
  const changed = work.changed().map(({ path }) => path);
  // A change that was taken back leaves the failure that it caused as the last word.
  const hasOutdatedFailure = workChecks(facts).some(
    (record) => record.last.result === "failed" && isOutdated(record),
  );
  if (changed.length === 0 && !work.isUnrecorded && !isForced && !hasOutdatedFailure) return [];
  const required = requirements(facts);
  const current = required.flatMap(({ run }) => run ?? []);
  const wanted: Wanted[] = [];
  function want(on: Trial["on"], command: string | undefined, run?: CheckRun): void {
    if (!command || wanted.some((each) => each.on === on && each.command === command)) return;
    const attempt = work.proofs.findLast(
      (each) =>
        each.on === on &&
        each.command === command &&
        ((on === "old" && !each.gap) || each.content === readings.files?.content),
    );
    if (!attempt || attempt.gap)
      wanted.push({ on, command, attempt, tookMs: run && run.endedAt - run.startedAt });
  }

  for (const { check, run } of required) {
    // The model's run may have had less time, a program that is not there, or a flag to stop at the first failure.
    const isOwnSpelling = check.parts.some(({ command }) => command === run?.command);
    const isCutShort =
      run?.result === "timed_out" ||
      (run?.result === "failed" &&
        !isOwnSpelling &&
        (!hasFailed(run) || run.scope?.some(({ bails }) => bails)));
    // Only a count shows that a test is no longer found, and Go gives one only on request.
    const lacksCount =
      readings.tests?.mayLose &&
      check.counting &&
      (!run || (testsIn(run) === undefined && run.command !== check.counting));
    if (run && !isCutShort && !lacksCount) continue;
    want("final", lacksCount ? check.counting : check.command);
    if (wanted.at(-1)?.attempt?.gap === "not found") want("final", check.fallback);
  }
  if (changed.length === 0) return wanted;

  const worse = failures(facts).filter(isWorse);
  const open = worse.filter(({ run }) => !counterpartOf(run, work.oldRuns()));
  const widest = open.filter(
    ({ run }) => !open.some((other) => takesIn(other.run, run, true) && !takesIn(run, other.run, true)),
  );
  for (const { run } of widest.slice(0, MOST_OLD_RUNS)) want("old", lineFor(run, shell), run);
  // A test may also be skipped by the code that it tests.
  for (const run of current) {
    const mayHaveLost =
      readings.tests?.mayLose || (run.totals?.skipped && run.endedAt - run.startedAt < QUICK_MS);
    const mayCount =
      testsIn(run) !== undefined || required.some(({ check }) => check.counting === run.command);
    if (mayHaveLost && mayCount && !countedCounterpartOf(run, work.oldRuns()))
      want("old", lineFor(run, shell), run);
  }
  if (worse.length > 0) return wanted;

  const trial = runOfNewTests(facts, current);
  if (trial && changed.some((path) => !belongsToTests(path) && !isProse(path)))
    want("old with new tests", lineFor(trial, shell), trial);
  return wanted;
}

/** The quickest run on the present content that is known to have held the new tests. */
function runOfNewTests(facts: ChatFacts, required: CheckRun[]): CheckRun | undefined {
  const paths = [...new Set(facts.readings.tests?.added.map(({ path }) => path))];
  const namesAll = (run: CheckRun): boolean =>
    paths.every((path) => run.command.split(" ").includes(path)) &&
    !!run.scope?.every(({ filters, bails }) => filters.length === 0 && !bails);
  const narrow = workChecks(facts).flatMap((record) =>
    record.known && standingOf(record) === "passed" && namesAll(record.known.run) ? record.known.run : [],
  );
  const whole = required.filter(
    (run) => run.kind === "tests" && (run.result === "passed" || (hasFailed(run) && !cannotLoad(run))),
  );
  const candidates =
    paths.length > 0
      ? [...whole.filter((run) => paths.some((path) => mayRun(run, path))).slice(0, 1), ...narrow]
      : [];
  return candidates.sort((a, b) => a.endedAt - a.startedAt - (b.endedAt - b.startedAt))[0];
}

/** The line that makes the same run again from the workspace's root, if its name says all that it was. */
function lineFor({ command, cwd, sourced = [], kind }: CheckRun, shell: string): string | undefined {
  if (
    kind === "assertion" ||
    /[$`…]|< input /.test(command) ||
    command.includes(REDACTED) ||
    !/^[\w./@+ -]+$/.test(cwd)
  )
    return undefined;
  return spell(shell, command, cwd, sourced);
}
