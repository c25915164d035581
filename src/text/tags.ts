export const TAG_MARK = "(quoted)";

const BRACKET = "[<＜﹤‹〈〈⟨]";
const MARK = "\\(quoted\\)";

/** Matches `word` in any case and width, also with invisible characters between its letters. */
function loosely(word: string): string {
  return Array.from(
    word,
    (letter) => `[${letter}${String.fromCharCode(letter.charCodeAt(0) + 0xfee0)}]`,
  ).join("\\p{Cf}*");
}

const JOINT = "[_＿\\-\\s\\p{Cf}]*";
const NAME = `${loosely("agent")}${JOINT}${loosely("status")}|${loosely("tally")}${JOINT}${loosely("notice")}`;
const REST = `(?=(?:${MARK})*[/／\\\\\\s\\p{Cf}]*(?:${NAME}))`;
const LOOK_ALIKE = new RegExp(`${BRACKET}${REST}`, "giu");
const MARKED = new RegExp(`(${BRACKET})${MARK}${REST}`, "giu");

/**
 * Breaks anything that looks like one of the harness's own tags. Text that is already marked gains one
 * more mark, so `restoreTags` is an exact inverse and such a file can be edited without damage.
 */
export function defuseTags(text: string): string {
  return text.replace(LOOK_ALIKE, `$&${TAG_MARK}`);
}

/** A message from the harness. `text` cannot end it early. */
export function asNotice(text: string): string {
  return `<tally_notice>\n${defuseTags(text)}\n</tally_notice>`;
}

export function restoreTags(text: string): string {
  return text.replace(MARKED, "$1");
}
