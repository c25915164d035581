export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** The first `maxLength` UTF-16 units, or one fewer where that would cut a character in two. */
export function startOf(text: string, maxLength: number): string {
  return wholeCharacters(text.slice(0, maxLength));
}

/** `startOf`, with an ellipsis if anything was left out. */
export function clip(text: string, maxLength: number): string {
  return text.length > maxLength ? `${startOf(text, maxLength)}…` : text;
}

/** Drops the half of a surrogate pair that a cut left at either end. It would be shown as U+FFFD. */
export function wholeCharacters(part: string): string {
  return part.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
}

/** By whole characters. With it, what fits the start of a text can fit its end. */
export function backwards(text: string): string {
  return Array.from(text).reverse().join("");
}
