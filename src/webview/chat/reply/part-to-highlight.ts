const MAX_CHARACTERS = 20_000;
/** Some grammars take quadratic time on a line. */
const MAX_LINE_LENGTH = 1000;

/**
 * The whole lines at the start of `code` that are worth colouring. While it grows they are taken in ever larger
 * steps, so that a long block is not coloured again for each token.
 */
export function partToHighlight(code: string, isGrowing: boolean): string {
  const lines = code.slice(0, MAX_CHARACTERS).match(/[^\n]*\n|[^\n]+/g) ?? [];
  if ((isGrowing || code.length > MAX_CHARACTERS) && !lines.at(-1)?.endsWith("\n")) lines.pop();
  const step = isGrowing ? 2 ** Math.max(Math.floor(Math.log2(lines.length)) - 4, 0) : 1;
  const tooLong = lines.findIndex(({ length }) => length > MAX_LINE_LENGTH);
  return lines.slice(0, tooLong === -1 ? lines.length - (lines.length % step) : tooLong).join("");
}
