export function sum<Item>(items: Iterable<Item>, amountOf: (item: Item) => number): number {
  let total = 0;
  for (const item of items) total += amountOf(item);
  return total;
}

/** As in 12,345. */
export function exactCount(count: number): string {
  return count.toLocaleString("en");
}

/** To three digits, as in 12.3k and 1M. */
export function roundedCount(count: number): string {
  return count.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 }).replace("K", "k");
}
