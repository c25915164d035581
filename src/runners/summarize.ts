import { MAX_LINE } from "./lines";
import { createReader } from "./reader";
import type { Summary } from "./summary";

/** Takes the lines that a sieve or `readReports` gave. Undefined if no runner spoke in them. */
export function summarize(lines: string[]): Summary | undefined {
  if (lines.length === 0) return undefined;
  const reader = createReader();
  for (const line of lines) reader.read(line.slice(0, MAX_LINE));
  return reader.summary();
}
