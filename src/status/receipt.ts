import { type CheckRecord, standingOf } from "../facts/checks";
import type { ChatFacts } from "../facts/facts";
import { unfinishedTitles } from "../planning/plan";
import { cannotLoad, hasFailed, isWorse, stoppedEarly } from "../proof/comparison";
import { sum } from "../text/counts";
import { placeIn } from "../text/file-refs";
import type { Gap, Receipt, Verdict } from "../transcript/proof";
import { hasLostItsFiles } from "./checks";
import { type Failure, failures, isCurrent, requirements, weakenings, workChecks } from "./standing";
import { testsOf } from "./test-lists";
import { wantedTrials } from "./trials";

export const MOST_FILES = 300;
const MOST_OTHER_CHECKS = 5;
/** No click makes a difference to these. */
const LASTING: Gap[] = ["not found", "dependencies", "build output", "no old files", "blocked"];

/** By path. It is missing when Tally had no time to read the files. */
export type LineCounts = ReadonlyMap<string, { added: number; removed: number }>;

/** What the work comes to. It is made of observations alone, so no word of the model's can change it. */
export function receiptOf(facts: ChatFacts, lines?: LineCounts): Receipt {
  const { work, plan, jobs, readings, task } = facts;
  const changed = work.changed();
  const failed = failures(facts);
  const checks = checksOf(facts, failed);
  const weakened = weakenings(facts).map(({ path, what }) => ({ path, what }));
  const failing = failed.flatMap(({ run }) =>
    (run.failing ?? []).flatMap(({ name, place }) => {
      const at = placeIn(run.cwd, place);
      return at ? { name, path: at.path, line: at.line } : [];
    }),
  );
  return {
    version: 1,
    verdict: verdictOf(facts, checks, failed, weakened.length > 0),
    files: changed.slice(0, MOST_FILES).map(({ path, was, is }) => ({
      path,
      change: !was ? "added" : is ? "changed" : "removed",
      ...lines?.get(path),
    })),
    fileCount: changed.length,
    checks,
    tests: testsOf(facts, failed),
    places: [...failing, ...(changed.length > 0 ? (readings.tests?.added ?? []) : [])],
    weakened,
    openTodos: unfinishedTitles(plan.current()),
    droppedVerifies: plan.abandoned().map(({ verify }) => verify),
    oldJobs: [...jobs.running.values()].flatMap(({ command, predatesEdit }) => (predatesEdit ? command : [])),
    missing: wantedTrials(facts).map(({ command, on, attempt }) => ({
      command,
      on,
      gap: attempt?.gap,
      offered: !LASTING.some((gap) => gap === attempt?.gap),
    })),
    provingMs: sum(
      work.proofs.filter(({ at }) => at >= task.startedAt),
      ({ durationMs }) => durationMs,
    ),
  };
}

function verdictOf(
  facts: ChatFacts,
  checks: Receipt["checks"],
  failed: Failure[],
  isWeakened: boolean,
): Verdict {
  if (failed.some(isWorse)) return "failing";
  const lastFailed = workChecks(facts).some(
    ({ last }) => last.result === "failed" || last.result === "timed_out",
  );
  if (facts.work.changed().length === 0 && !facts.work.isUnrecorded && !lastFailed) return "nothing_to_check";
  const required = checks.filter((check) => check.required);
  const isSettled = required.every(
    (check) => check.result === "passed" || (check.result === "failed" && !check.stoppedEarly),
  );
  const isInDoubt =
    failed.some(({ unnamed }) => unnamed === "unmatched") ||
    requirements(facts).some(({ run }) => run && cannotLoad(run));
  if (required.length === 0 || !isSettled || isInDoubt) return "unverified";
  if (isWeakened) return "review";
  return failed.length > 0 || required.some(({ result }) => result === "failed") ? "no_worse" : "verified";
}

/** The project's checks, and then the others that say something of the present files or had failed. */
function checksOf(facts: ChatFacts, failed: Failure[]): Receipt["checks"] {
  function describe(record: CheckRecord, required: boolean): Receipt["checks"][number] {
    const run = record.known?.run ?? record.last;
    const standing = standingOf(record);
    const isOutdated = !!record.known && (record.content === "other" || !!record.rewound);
    const ownResult =
      run.result === "hidden" || (run.result === "failed" && !hasFailed(run)) ? "unknown" : run.result;
    const result = isOutdated
      ? "stale"
      : !isCurrent(record, facts)
        ? "unknown"
        : standing === "flaky"
          ? standing
          : ownResult;
    const { passed, failed: count = 0, skipped = 0, errors } = run.totals ?? {};
    const totals =
      isOutdated || !run.totals
        ? {}
        : run.kind === "tests"
          ? { passed, failed: count, skipped, errors }
          : { errors };
    const unnamed = failed.find((failure) => failure.record === record)?.unnamed;
    return {
      command: run.command,
      cwd: run.cwd,
      result,
      ...totals,
      required,
      unnamed,
      mixed: (isOutdated && run.mixed) || undefined,
      stoppedEarly: (result === "failed" && stoppedEarly(run)) || undefined,
    };
  }

  const ran = workChecks(facts);
  const isIdle = facts.work.changed().length === 0 && !facts.work.isUnrecorded;
  const required = requirements(facts).filter(
    ({ record }) =>
      !isIdle || ran.some(({ last }) => last.result !== "passed") || (record && ran.includes(record)),
  );
  const records = new Set(required.flatMap(({ record }) => record ?? []));
  const isTelling = (record: CheckRecord): boolean =>
    isCurrent(record, facts) ||
    (record.known?.run.result === "failed" && (isIdle || !hasLostItsFiles(record, facts.checks)));
  // Beside the project's own tests, a pass of some of them says nothing more.
  const hasSuite = [...records].some((record) => record.last.kind === "tests" && isCurrent(record, facts));
  const isPart = (record: CheckRecord): boolean =>
    hasSuite && record.last.kind !== "other" && standingOf(record) === "passed";
  const others = ran
    .filter((record) => !records.has(record) && isTelling(record) && !isPart(record))
    .reverse();
  const worstFirst = others.sort(
    (a, b) => Number(standingOf(a) === "passed") - Number(standingOf(b) === "passed"),
  );
  return [
    ...[...records].map((record) => describe(record, true)),
    ...required.flatMap(({ record, part: { command, cwd } }) =>
      record ? [] : { command, cwd, result: "not_run" as const, required: true },
    ),
    ...worstFirst.slice(0, MOST_OTHER_CHECKS).map((record) => describe(record, false)),
  ];
}
