import type { Usage } from "../transcript/events";
import { ANTHROPIC_URL } from "./endpoint";

/** In dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
  /** If missing, the cache is taken to save nothing, so that a spend limit errs on the safe side. */
  cacheRead?: number;
  cacheWrite?: number;
}

/** The user's own, by the model's id. */
export type Prices = Record<string, Price>;

/** As of December 2026. */
const LIST_PRICES = new Map<string, Price>([
  ["claude-sonnet-5-6", { input: 2, output: 10, cacheRead: 0.2 }],
  ["claude-opus-5-6", { input: 4, output: 20, cacheRead: 0.4 }],
]);
const CACHE_WRITE_FACTOR = 1.25;

/** Other servers set their own prices, so theirs are unknown until the user gives them. */
export function priceOf(endpoint: string, model: string, prices: Prices = {}): Price | undefined {
  if (Object.hasOwn(prices, model)) return prices[model];
  return endpoint === ANTHROPIC_URL ? LIST_PRICES.get(model) : undefined;
}

/** An estimate in dollars. */
export function costOf(endpoint: string, model: string, usage: Usage, prices?: Prices): number | undefined {
  const price = priceOf(endpoint, model, prices);
  if (!price) return undefined;
  const { input, output, cacheRead = input, cacheWrite = input * CACHE_WRITE_FACTOR } = price;
  const cached = (usage.cacheRead ?? 0) * cacheRead + (usage.cacheWrite ?? 0) * cacheWrite;
  return (usage.input * input + usage.output * output + cached) / 1e6;
}

export function promptTokens({ input, cacheRead = 0, cacheWrite = 0 }: Usage): number {
  return input + cacheRead + cacheWrite;
}
