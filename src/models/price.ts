import type { Usage } from "../transcript/events";
import { ANTHROPIC_URL } from "./endpoint";

/** List prices in dollars for a million tokens, as of December 2026. */
const PRICES = new Map([
  ["claude-sonnet-5-6", { input: 2, output: 10 }],
  ["claude-opus-5-6", { input: 4, output: 20 }],
]);
const CACHE_WRITE = 1.25;
const CACHE_READ = 0.1;

/** An estimate in dollars. Other servers set their own prices, so theirs is unknown. */
export function costOf(
  endpoint: string,
  model: string,
  { input, output, cacheRead = 0, cacheWrite = 0 }: Usage,
): number | undefined {
  const price = endpoint === ANTHROPIC_URL ? PRICES.get(model) : undefined;
  return (
    price &&
    ((input + cacheWrite * CACHE_WRITE + cacheRead * CACHE_READ) * price.input + output * price.output) / 1e6
  );
}

export function promptTokens({ input, cacheRead = 0, cacheWrite = 0 }: Usage): number {
  return input + cacheRead + cacheWrite;
}
