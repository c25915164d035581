/** By whole characters. With it, what fits the start of a text can fit its end. */
export function backwards(text: string): string {
  return Array.from(text).reverse().join("");
}
