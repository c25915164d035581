import { plural } from "../../text/plural";
import { type CheckHistory, type CheckRecord, MAX_CHANGED, standingOf } from "../check-history";
import { ageOf, clauses, type Gauge, type View } from "../gauge";
import { isSuperseded } from "../superseded";

const MAX_LINES = 5;

export function checksGauge(history: CheckHistory): Gauge {
  return {
    fold: () => undefined,
    lines(view) {
      const newest = [...history.records.values()].reverse();
      const isPassing = (record: CheckRecord): boolean => standingOf(record) === "passed";
      // The newest run is always shown: it is the one that the model is about to rely on.
      const ranked = [
        ...newest.slice(0, 1),
        ...newest.slice(1).sort((a, b) => Number(isPassing(a)) - Number(isPassing(b))),
      ];
      const room = Math.max(1, Math.min(view.items, MAX_LINES));
      const lines = ranked.slice(0, room).map((record) => {
        const policy = isSuperseded(record, newest) ? "" : policyOf(record);
        const text = describeCheck(record, freshnessOf(record, view));
        return {
          key: nameCheck(record, view.name),
          text: policy ? `${text} -> ${policy}` : text,
        };
      });
      const rest = ranked.slice(room);
      if (rest.length === 0) return lines;
      const notPassing = rest.filter((record) => !isPassing(record)).length;
      return [...lines, { key: "other_checks", text: `${rest.length}; ${notPassing} not passing` }];
    },
  };
}

export function nameCheck(
  { last: { command, cwd, name } }: CheckRecord,
  quote: (text: string) => string,
): string {
  const title = name === undefined ? quote(command) : `${quote(name)} (${quote(command)})`;
  return `check ${title}${cwd === "." ? "" : ` in ${quote(cwd)}`}`;
}

/** Like `ageOf`, but a scan from before the run ended says nothing about what came after it. */
export function freshnessOf({ known }: CheckRecord, view: Pick<View, "clock">): string | undefined {
  const late = view.clock.late.find(({ probe }) => probe === "files");
  return late && (late.readAt ?? 0) < (known?.endedAt ?? 0) ? undefined : ageOf("files", view);
}

export function describeCheck(record: CheckRecord, freshness: string | undefined): string {
  const { known, last, streak, changed } = record;
  const hidden =
    last.exit === 0
      ? `the command line hid its exit code at turn ${last.turn}`
      : `a command line that includes it failed at turn ${last.turn}`;
  if (!known) return `unknown, ${hidden}`;
  const standing = standingOf(record);
  const outcome =
    known.result === "timed_out"
      ? "timed out"
      : known.result === "failed"
        ? `failed (exit ${known.exit})`
        : "passed";
  const tally = `(${streak.passed} passed, ${streak.runs.length - streak.passed} failed)`;
  const result =
    standing === "flaky"
      ? `${freshness === undefined ? "mixed" : "flaky"} ${tally}, last run at turn ${known.turn}`
      : `${standing === "stale" || standing === "unknown" ? `${standing}, ` : ""}${outcome} at turn ${known.turn}`;
  const since =
    changed.size > 0
      ? `${changed.size >= MAX_CHANGED || changed.has("") ? "at least " : ""}${plural(changed.size, "file")} changed since`
      : record.rewound
        ? "the chat was rewound since"
        : freshness === undefined
          ? "file changes since are unknown"
          : `nothing changed since${freshness}`;
  return clauses(result, since, last.result === "hidden" && hidden);
}

function policyOf(record: CheckRecord): string {
  const standing = standingOf(record);
  if (record.last.result === "hidden" && standing !== "passed") return "run it by itself";
  if (standing === "stale") return "run it again before relying on it";
  if (standing === "flaky") return "one pass proves nothing; find the cause";
  return standing === "failed" && (record.changed.size > 0 || record.rewound) ? "run it again" : "";
}
