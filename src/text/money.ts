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
