import { estimateTokens } from "../text/tokens";

/** For a result's first line, and a last one that says how to go on. */
export const FRAME_TOKENS = 100;

/** The first of `lines` that fit in a result of `maxTokens`. */
export function fitLines(lines: string[], maxTokens: number): string[] {
  let room = maxTokens - FRAME_TOKENS;
  const overflow = lines.findIndex((line) => (room -= estimateTokens(line) + 1) < 0);
  return overflow === -1 ? lines : lines.slice(0, overflow);
}
