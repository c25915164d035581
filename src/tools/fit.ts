import { estimateTokens, fitTokens } from "../text/tokens";

/** For a line that says what was left out, and how to go on. */
const FOOTER_TOKENS = 60;
/** However many calls share a reply, each must show something, or its footer would lead nowhere. */
const LEAST_ROOM = 40;

/** The tokens that a result of `maxTokens` has for what it shows. */
export function roomIn(maxTokens: number): number {
  return Math.max(maxTokens - FOOTER_TOKENS, LEAST_ROOM);
}

/** The first of `lines` that fit in a result of `maxTokens`, or else the start of the first. */
export function fitLines(lines: string[], maxTokens: number): string[] {
  let room = roomIn(maxTokens);
  const overflow = lines.findIndex((line) => (room -= estimateTokens(line) + 1) < 0);
  if (overflow === 0) return [`${fitTokens(lines[0] ?? "", roomIn(maxTokens))}…`];
  return overflow === -1 ? lines : lines.slice(0, overflow);
}

/** One entry a line, with a last line that says so if there were more than `maxEntries` or than fit. */
export function cappedList(entries: string[], maxEntries: number, maxTokens: number, advice: string): string {
  const shown = fitLines(entries.slice(0, maxEntries), maxTokens);
  const cap = shown.length < entries.length ? [`[The first ${shown.length}. ${advice} for the rest.]`] : [];
  return [...shown, ...cap].join("\n");
}
