import { stripVTControlCharacters } from "node:util";
import { quote, visible } from "../text/quote";

const MAX_LINE = 1000;
const BURST = { lines: 200, ms: 10_000 };
const RECENT_LINES = 200;
/** What a crash prints around its cause: stack frames, pointers, brackets, and the runtime's closing lines. */
const AROUND_CAUSE =
  /^\s+(at |File "|from |throw |\S+\.go:\d)|^[\s\p{P}^~]*$|^(Node\.js v|Traceback \(|node:internal|note: run with)|A complete log of this run/u;
const STATES_CAUSE = /^\S*(error|exception)\b|\b(error|fatal|panic(ked)?|failed|cannot|not found|denied)\b/i;

export interface ServerLog {
  /** Passes on no more than a person could read. */
  write: (line: string) => void;
  /** A sentence with the recent lines that best explain a failure, or nothing if the server printed none. */
  lastWords(): string;
}

export function createServerLog(show: (line: string) => void, redact: (text: string) => string): ServerLog {
  const recent: string[] = [];
  let [since, count] = [-Infinity, 0];
  const clean = (line: string): string => redact(stripVTControlCharacters(line)).trimEnd().slice(0, MAX_LINE);
  return {
    write(line) {
      if (!line.trim()) return;
      if (recent.push(line.slice(0, 10 * MAX_LINE)) > RECENT_LINES) recent.shift();
      if (performance.now() - since > BURST.ms) [since, count] = [performance.now(), 0];
      if (count > BURST.lines) return;
      show(
        ++count > BURST.lines ? "(It prints too much, so some lines are left out.)" : visible(clean(line)),
      );
    },

    lastWords() {
      const lines = recent.map(clean).filter((line) => !AROUND_CAUSE.test(line));
      // Indented lines are mostly source code or an error's fields. Node ends with those, and Python with the cause.
      const isCause = (line: string): boolean => /^\S/.test(line) && STATES_CAUSE.test(line);
      const last = lines.findLastIndex(isCause);
      let first = last;
      while (isCause(lines[first - 1] ?? "")) first--;
      const telling = last === -1 ? lines.slice(-3) : lines.slice(first, last + 3);
      const words = telling.map((line) => line.trim()).join(" | ");
      return words && ` It last printed ${quote(words, 400)}.`;
    },
  };
}
