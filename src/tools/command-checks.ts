import { quoteWhole } from "../text/quote";
import { checkKey, type CheckRun, wordTotals } from "../transcript/facts";
import type { Step } from "./line-watch";

// The runs of checks that a command's result tells of.

const MOST_RUNS_NOTED = 12;

/** As many as a result's first line has room for, in the order in which they ran. */
export function worstOf(runs: CheckRun[]): CheckRun[] {
  const worstFirst = runs.toSorted((a, b) => Number(a.result === "passed") - Number(b.result === "passed"));
  return runs.filter((run) => worstFirst.indexOf(run) < MOST_RUNS_NOTED);
}

/** A command whose variables Tally did not see may have checked something else each time, so its worst run stands. */
export function runsIn(steps: Step[]): CheckRun[] {
  const runs = steps.flatMap(({ run }) => run ?? []);
  return runs.filter((run) => {
    const alike = run.command.includes("$")
      ? runs.filter((other) => checkKey(other) === checkKey(run))
      : [run];
    return run === (alike.find(({ result }) => result !== "passed") ?? alike.at(-1));
  });
}

const WORDS = {
  passed: "passed",
  failed: "failed",
  timed_out: "timed out",
  empty: "empty",
  hidden: "unknown",
};

export function describeRun({ command, cwd, name, result, totals }: CheckRun): string {
  const title = name === undefined ? quoteWhole(command) : `${quoteWhole(name)} (${quoteWhole(command)})`;
  return `check ${title}${cwd === "." ? "" : ` in ${quoteWhole(cwd)}`} ${WORDS[result]}${totals ? ` (${wordTotals(totals)})` : ""}`;
}
