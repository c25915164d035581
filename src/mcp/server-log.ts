import { visible } from "../text/visible";

const MAX_LINE = 1000;
const BURST = { lines: 200, ms: 10_000 };

/** Passes on no more than a person could read. */
export function boundedLog(
  write: (line: string) => void,
  redact: (text: string) => string,
): (line: string) => void {
  let [since, count] = [-Infinity, 0];
  return (line) => {
    if (performance.now() - since > BURST.ms) [since, count] = [performance.now(), 0];
    if (count > BURST.lines || !line.trim()) return;
    if (++count > BURST.lines) write("(It prints too much, so some lines are left out.)");
    else write(visible(redact(line).trimEnd().slice(0, MAX_LINE)));
  };
}
