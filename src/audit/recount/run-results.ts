import { summarize } from "../../runners/summarize";
import type { CheckRun } from "../../transcript/facts";

/**
 * The run with its result and figures worked out again from its exit status and its runner's lines. Formats before 4
 * logged neither, so their runs are taken as they are.
 */
export function rejudged(logged: CheckRun, exit = logged.exit): CheckRun {
  if (!logged.evidence) return logged;
  const { summary: lines, ending, negated, lineFailed, blocked } = logged.evidence;
  const run = {
    ...logged,
    exit,
    doubt: undefined,
    totals: undefined,
    failing: undefined,
    unloaded: undefined,
  };
  const summary = summarize(lines);
  const said = summary?.outcome;

  if (ending === "timed out") return { ...run, result: "timed_out" };
  if (blocked && !summary?.failed) return { ...run, result: "hidden", doubt: "blocked" };
  // 141 is how a shell reports a broken pipe.
  if (exit === 141) return { ...run, result: "hidden", doubt: "cut" };
  if (said !== "failed") {
    if (ending === "cut" && (exit !== 0 || said !== "passed"))
      return { ...run, result: "hidden", doubt: "cut" };
    if (exit === undefined) return { ...run, result: "hidden", doubt: lineFailed ? "failed" : "hid" };
    if (said === "empty" ? [0, 1, 5].includes(exit) : ending === "idle" && exit === 0)
      return { ...run, result: "empty" };
  }
  const result = said !== "failed" && exit === Number(!!negated) ? "passed" : "failed";
  if (said === "unfinished" || (ending === "unfinished" && !summary))
    return result === "passed" ? { ...run, result: "hidden", doubt: "no summary" } : { ...run, result };
  if (!summary) return { ...run, result };

  const { passed, failures, unloaded } = summary;
  const [failed, errors, skipped] = [summary.failed, summary.errors, summary.skipped].map(
    (count) => count || undefined,
  );
  const totals =
    (passed ?? failed ?? errors ?? skipped) === undefined ? undefined : { failed, errors, passed, skipped };
  return { ...run, result, totals, failing: failures[0] && failures, unloaded };
}
