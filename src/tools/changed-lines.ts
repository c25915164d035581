import { clip } from "../text/clip";
import type { Keys } from "../transcript/secrets";
import { fitLines } from "./fit";

const MAX_LINES = 40;
const MAX_LINE_LENGTH = 200;

/** The new text at each change of `diff`, with a line on either side, numbered as a read would have it. */
export function changedLines(diff: string, maxTokens: number, keys: Keys): string[] {
  const lines = new Map<number, string>();
  const wanted = new Set<number>();
  let next = 1;
  for (const line of keys.redact(diff).split("\n")) {
    const mark = line.charAt(0);
    if (mark === "@") next = Number(/\+(\d+)/.exec(line)?.[1]);
    if (mark === "-" || mark === "+") wanted.add(next - 1).add(next);
    if (mark === "+") wanted.add(next + 1);
    if (mark === "+" || mark === " ") lines.set(next++, line.slice(1));
  }
  const all = [...lines]
    .filter(([number]) => wanted.has(number))
    .map(([number, text]) => `${number}\t${clip(text, MAX_LINE_LENGTH)}`);
  const shown = fitLines(all.slice(0, MAX_LINES), maxTokens);
  return shown.length < all.length ? [...shown, `[And ${all.length - shown.length} more.]`] : shown;
}
