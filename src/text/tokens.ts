/**
 * An estimate of the tokens in `text`, on the high side for most tokenizers. Dividing the length by four would count
 * a third of a Chinese text, or less.
 */
export function estimateTokens(text: string): number {
  let weight = 0;
  for (let index = 0; index < text.length; index++) weight += weightOf(text.charCodeAt(index));
  return Math.ceil(weight / SCALE);
}

/** The longest start of `text` that is estimated at `maxTokens` or less, with no character cut in two. */
export function fitTokens(text: string, maxTokens: number): string {
  let room = maxTokens * SCALE;
  for (let index = 0; index < text.length; index++) {
    room -= weightOf(text.charCodeAt(index));
    if (room < 0) return text.slice(0, index).replace(/[\ud800-\udbff]$/, "");
  }
  return text;
}

const SCALE = 100;
const ASCII_WEIGHTS = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/[a-z]/.test(character)) return 25;
  if (character === " ") return 20;
  // Many tokenizers give each digit a token of its own.
  return /\d/.test(character) ? 100 : /[A-Z]/.test(character) ? 50 : 65;
});

function weightOf(unit: number): number {
  return ASCII_WEIGHTS[unit] ?? (unit < 0x800 ? 70 : 140);
}
