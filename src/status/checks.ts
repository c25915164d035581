import type { LineValues } from "../block/lines";
import type { Room } from "../block/render";
import { type CheckRecord, MAX_CHANGED, scanAgeOf, standingOf } from "../facts/checks";
import type { ChatFacts } from "../facts/facts";
import { isSuperseded } from "../facts/superseded";
import type { Age } from "../facts/task";

type CheckValue = LineValues["check"];

const MOST_LINES = 5;

export function isPassing(record: CheckRecord): boolean {
  return standingOf(record) === "passed";
}

/** The newest run is always shown, as the model is about to rely on it. Then come those that do not pass. */
export function rankChecks({ checks }: ChatFacts, { items }: Room): Record<"shown" | "rest", CheckRecord[]> {
  const newest = [...checks.records.values()].reverse();
  const older = newest.splice(1).sort((a, b) => Number(isPassing(a)) - Number(isPassing(b)));
  const shown = older.splice(0, Math.max(Math.min(items, MOST_LINES) - 1, 0));
  return { shown: [...newest, ...shown], rest: older };
}

export function checkLine(record: CheckRecord, { checks, readings }: ChatFacts): CheckValue {
  const advice = isSuperseded(record, checks.records.values()) ? undefined : adviceOn(record);
  return { ...checkValue(record, scanAgeOf(record, readings)), advice };
}

export function checkValue(record: CheckRecord, scanAge: Age): CheckValue {
  const { known, last, streak, changed } = record;
  const title = { name: last.name, command: last.command, cwd: last.cwd === "." ? undefined : last.cwd };
  const obscured: CheckValue["obscured"] =
    last.result === "hidden" ? { how: last.exit === 0 ? "hid" : "failed", turn: last.turn } : undefined;
  if (!known) return { ...title, state: "unknown", obscured };
  const results: Record<
    ReturnType<typeof standingOf>,
    Pick<CheckValue, "state" | "was" | "exit" | "runs">
  > = {
    passed: { state: "passed" },
    stale: { state: "stale", was: "passed" },
    unknown: { state: "unknown", was: "passed" },
    failed: known.result === "timed_out" ? { state: "timed out" } : { state: "failed", exit: known.exit },
    flaky: {
      state: scanAge ? "flaky" : "mixed",
      runs: [
        { count: streak.passed, result: "passed" },
        { count: streak.runs.length - streak.passed, result: "failed" },
      ],
    },
  };
  const bound = changed.size >= MAX_CHANGED || changed.has("") ? "at least" : undefined;
  const since: Pick<CheckValue, "since" | "ageMs"> =
    changed.size > 0
      ? { since: { bound, files: changed.size } }
      : record.rewound
        ? { since: "rewound" }
        : { since: scanAge ? "nothing" : "unknown", ...scanAge };
  return { ...title, ...results[standingOf(record)], turn: known.turn, ...since, obscured };
}

function adviceOn(record: CheckRecord): CheckValue["advice"] {
  const standing = standingOf(record);
  if (record.last.result === "hidden" && standing !== "passed") return "alone";
  if (standing === "stale") return "again first";
  if (standing === "flaky") return "find cause";
  return standing === "failed" && (record.changed.size > 0 || record.rewound) ? "again" : undefined;
}
