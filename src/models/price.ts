import type { Usage } from "../transcript/events";
import { catalogued, type Price } from "./catalogue";

/** The user's own, by the model's id. */
export type Prices = Record<string, Price>;

const CACHE_WRITE_FACTOR = 1.25;

/** Who is paid, and the price that the server itself gave, if it did. */
export interface Payee {
  endpoint: string;
  model: string;
  price?: Price;
}

/** The user's own, else the server's, else the catalogue's. */
export function priceOf({ endpoint, model, price }: Payee, prices: Prices = {}): Price | undefined {
  return Object.hasOwn(prices, model) ? prices[model] : (price ?? catalogued(model, endpoint).price);
}

/** An estimate in dollars. `requestTokens` is the size of each request, where `usage` adds up several. */
export function costOf(
  payee: Payee,
  usage: Usage,
  prices?: Prices,
  requestTokens = promptTokens(usage),
): number | undefined {
  const price = priceOf(payee, prices);
  if (!price) return undefined;
  const rates = price.above && requestTokens > price.above.tokens ? price.above : price;
  const { input, output, cacheRead = input, cacheWrite = input * CACHE_WRITE_FACTOR } = rates;
  const cached = (usage.cacheRead ?? 0) * cacheRead + (usage.cacheWrite ?? 0) * cacheWrite;
  return (usage.input * input + usage.output * output + cached) / 1e6;
}

export function promptTokens({ input, cacheRead = 0, cacheWrite = 0 }: Usage): number {
  return input + cacheRead + cacheWrite;
}
