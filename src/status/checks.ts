import type { LineValues } from "../block/lines";
import type { Room } from "../block/render";
import { asksOnlyFor, takesIn, wasFalseStart } from "../checks/cover";
import { type CheckRecord, isOutdated, scanAgeOf, standingOf } from "../facts/checks";
import type { ChatFacts } from "../facts/facts";
import type { Readings } from "../facts/task";
import { compare } from "../proof/comparison";
import { type CheckRun, doubtOf } from "../transcript/facts";
import { firstOf } from "./lists";

type CheckValue = LineValues["check"];

const MOST_LINES = 5;
const MOST_NAMES = 3;
const ADVICE_IN_DOUBT = {
  hid: "alone",
  failed: "alone",
  cut: "uncut",
  "no summary": "ended early",
  blocked: "outside",
} as const;

export function isPassing(record: CheckRecord): boolean {
  return standingOf(record) === "passed";
}

export function hasLostItsFiles({ content, last }: CheckRecord, { removed }: ChatFacts["checks"]): boolean {
  return content === "other" && asksOnlyFor(last, (file) => removed.has(file));
}

/**
 * The checks that still bear on the work, the newest first. One goes when its files are gone. Any but the newest also
 * goes once it is out of date, if it was a false start, or is left from an earlier task and had not failed.
 */
export function liveChecks({ checks, task }: ChatFacts): CheckRecord[] {
  const all = checks
    .current()
    .filter((record) => !hasLostItsFiles(record, checks))
    .reverse();
  const isLeftBehind = (record: CheckRecord): boolean =>
    isOutdated(record) &&
    ((record.task < task.number && !["failed", "flaky"].includes(standingOf(record))) ||
      all.some(({ last }) => wasFalseStart(record.last, last)));
  const recent = all.filter((record, index) => index === 0 || !isLeftBehind(record));
  const outdated = recent.filter(isOutdated);
  // The wider check has to be run again anyway, and that run takes this one in.
  const isPartOfOutdated = ({ last }: CheckRecord): boolean =>
    outdated.some((wide) => takesIn(wide.last, last, true) && !takesIn(last, wide.last, true));
  return recent.filter(
    (record, index) => index === 0 || standingOf(record) !== "stale" || !isPartOfOutdated(record),
  );
}

/** The newest run is always shown, as the model is about to rely on it. Then come those that do not pass. */
export function rankChecks(facts: ChatFacts, { items }: Room): Record<"shown" | "rest", CheckRecord[]> {
  const newest = liveChecks(facts);
  const older = newest.splice(1).sort((a, b) => Number(isPassing(a)) - Number(isPassing(b)));
  const shown = older.splice(0, Math.max(Math.min(items, MOST_LINES) - 1, 0));
  return { shown: [...newest, ...shown], rest: older };
}

export function checkLine(record: CheckRecord, facts: ChatFacts): CheckValue {
  return { ...checkValue(record, facts), advice: mayBeRunNow(record, facts) ? adviceOn(record) : undefined };
}

function checkValue(record: CheckRecord, facts: ChatFacts): CheckValue {
  const { known, last } = record;
  const title = { name: last.name, command: last.command, cwd: last.cwd === "." ? undefined : last.cwd };
  const how = doubtOf(last);
  const obscured = how && { how, turn: last.turn };
  if (!known) return { ...title, state: "unknown", obscured };
  const { run, runs, passed } = known;
  const results: Record<
    ReturnType<typeof standingOf>,
    Pick<CheckValue, "state" | "was" | "exit" | "runs">
  > = {
    passed: { state: "passed" },
    empty: { state: "empty" },
    stale: { state: "stale", was: "passed" },
    unknown: { state: "unknown", was: "passed" },
    failed: run.result === "timed_out" ? { state: "timed out" } : { state: "failed", exit: run.exit },
    flaky: {
      state: "flaky",
      runs: [
        { count: passed, result: "passed" },
        { count: runs - passed, result: "failed" },
      ],
    },
  };
  const [standing, changes] = [standingOf(record), since(record, facts.readings)];
  const result = results[standing === "passed" && changes.since === "unknown" ? "unknown" : standing];
  return {
    ...title,
    ...result,
    turn: run.turn,
    ...(!result.was && figuresOf(run, facts)),
    ...changes,
    obscured,
  };
}

function figuresOf(
  run: CheckRun,
  { work, readings }: ChatFacts,
): Pick<CheckValue, "totals" | "broken" | "failing" | "already"> {
  const { totals, failing = [] } = run;
  const names = failing.map(({ name }) => name);
  const isCompared = names.length > 0 && work.changed().length > 0 && run.startedAt >= work.startedAt;
  const { broken = [], already = [] } = isCompared ? compare(run, work.oldRuns(), readings.tests?.added) : {};
  const rest = names.filter((name) => !broken.includes(name) && !already.includes(name));
  const unnamed = rest.length > 0 ? Math.max((totals?.failed ?? 0) - names.length, 0) : 0;
  return {
    totals,
    broken: firstOf(broken, MOST_NAMES),
    failing: firstOf(rest, MOST_NAMES, rest.length + unnamed),
    already: firstOf(already, MOST_NAMES),
  };
}

function since(record: CheckRecord, readings: Readings): Pick<CheckValue, "since" | "why" | "ageMs"> {
  const files = firstOf([...record.changed.keys()].sort(), MOST_NAMES);
  if (record.content === "other") {
    if (files) return { since: { bound: record.hasUnnamed ? "at least" : undefined, files } };
    return { since: record.known?.run.mixed ? "while it ran" : "other content" };
  }
  if (record.rewound) return { since: "rewound" };
  const age = scanAgeOf(record, readings);
  return age ? { since: "nothing", ...age } : { since: "unknown", why: readings.files?.problem };
}

/** All advice on a check is to run something. That is of no use if nothing can run, or a job is already at it. */
function mayBeRunNow({ last }: CheckRecord, { task, readings, jobs }: ChatFacts): boolean {
  const isRunning = [...jobs.running.values()].some(
    ({ command, startedAt, predatesEdit }) =>
      command === last.command && startedAt > last.startedAt && !predatesEdit,
  );
  const isOutOfTime = (readings.clock?.now ?? 0) - task.startedAt >= (task.budgetMs ?? Infinity);
  const isLastTurn = task.running && task.lastAllowedTurn - task.turn <= 1;
  return (
    readings.workspace?.trusted !== false && !task.isPlanning && !isRunning && !isOutOfTime && !isLastTurn
  );
}

function adviceOn(record: CheckRecord): CheckValue["advice"] {
  const standing = standingOf(record);
  const doubt = doubtOf(record.last);
  if (doubt && standing !== "passed") return ADVICE_IN_DOUBT[doubt];
  if (standing === "empty") return "no tests";
  if (standing === "stale") return "again first";
  if (standing === "flaky") return "find cause";
  return standing === "failed" && isOutdated(record) ? "again" : undefined;
}
