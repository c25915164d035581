import { wordCounts } from "../../block/receipt";
import { type FileRef, placeIn } from "../../text/file-refs";
import { t } from "../../text/l10n";
import { type CheckRun, checkKey, type Facts } from "../../transcript/facts";

/** What a card says of one check. */
export interface CheckResult {
  title: string;
  tone: "success" | "warning" | "error";
  /** Its result and totals, in words. */
  outcome: string;
  failing: { name: string; at?: FileRef }[];
  /** How many more failed than are named. */
  unnamed: number;
}

const MOST_CHECKS = 6;
const MOST_NAMES = 3;

const RESULTS: Record<CheckRun["result"], [words: string, tone: CheckResult["tone"]]> = {
  passed: [t("passed"), "success"],
  failed: [t("failed"), "error"],
  timed_out: [t("timed out"), "error"],
  empty: [t("no tests ran"), "warning"],
  hidden: [t("no result"), "warning"],
};
const WORST_FIRST = ["error", "warning", "success"];

/** The checks that a call ran, and those of the job that it reports on. */
export function runsOf({ checks = [], jobChecks = [] }: Facts): CheckRun[] {
  return [...checks, ...jobChecks];
}

/** The last run of each check, the worst first. */
export function checkResults(runs: CheckRun[]): CheckResult[] {
  const latest = new Map(runs.map((run) => [checkKey(run), run]));
  return [...latest.values()]
    .map(describe)
    .sort((a, b) => WORST_FIRST.indexOf(a.tone) - WORST_FIRST.indexOf(b.tone))
    .slice(0, MOST_CHECKS);
}

function describe({ name, command, cwd, result, totals = {}, failing = [] }: CheckRun): CheckResult {
  const [words, tone] = RESULTS[result];
  // "3 passed" alone would hide that the run failed after its tests.
  const isSaid = result === "passed" ? totals.passed : (totals.failed ?? totals.errors);
  const shown = failing
    .slice(0, MOST_NAMES)
    .map((test) => ({ name: test.name, at: placeIn(cwd, test.place) }));
  return {
    ...{ title: name ?? command, tone, failing: shown },
    outcome: [!isSaid && words, wordCounts(totals)].filter(Boolean).join(" · "),
    unnamed: shown.length > 0 ? Math.max(totals.failed ?? 0, failing.length) - shown.length : 0,
  };
}
