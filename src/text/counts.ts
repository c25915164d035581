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

/** Rounded down, so that only a faultless record reads 100%. */
export function percent(part: number, whole: number): string {
  return whole === 0 ? "–" : `${Math.floor((1000 * part) / whole) / 10}%`;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** In cents, or to two digits where that would round a real cost down to nothing or nearly so. */
export function formatDollars(dollars: number): string {
  const digits =
    dollars > 0 && dollars < 0.01
      ? { maximumSignificantDigits: 2 }
      : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return `$${dollars.toLocaleString("en", digits)}`;
}

/** A comma is refused: `1,500` would be one and a half to some, and a thousand times that to others. */
export function parseDollars(text: string): number | undefined {
  const digits = /^\$?\s*(\d{1,9}(\.\d*)?|\.\d+)$/.exec(text.normalize("NFKC").trim())?.[1];
  return digits === undefined ? undefined : Number(digits);
}
