import type { Facts } from "../transcript/facts";

const status = (codes: string): string =>
  `(http\\S*|status|error|code|returned|response)\\W{1,3}(${codes})\\b`;
const PASSING = new RegExp(
  `${status("408|429|502|503|504")}|timed? ?out|too many requests|rate.?limit|service unavailable|temporar(y|ily)|try again|` +
    "ECONNRESET|EAI_AGAIN|EBUSY|connection reset|is locked|\\.lock'?: file exists|(get|acquire|obtain|waiting for) (the |a )?(file )?lock|lock (is )?held",
  "i",
);
const PERMANENT = new RegExp(
  `${status("401|403|404|410")}|\\b(E404|410 gone|403 forbidden|ENOENT|EACCES|EPERM)\\b|not found|is not recognized as|no such file|does not exist|permission denied|not permitted`,
  "i",
);

/** The last line that names a kind of failure decides, since that is the one the command gave up on. */
export function lastingOf(output: string): Facts["lasting"] {
  for (const line of output.slice(-2000).split("\n").reverse()) {
    if (PASSING.test(line)) return "passing";
    if (PERMANENT.test(line)) return "permanent";
  }
  return undefined;
}
