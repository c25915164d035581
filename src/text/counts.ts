/** To three digits, as in 12.3k and 1M. */
export function roundedCount(count: number): string {
  return count.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 }).replace("K", "k");
}
