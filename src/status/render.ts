import { quote } from "../text/quote";
import type { ReadingOf } from "../transcript/readings";
import type { Line, View } from "./gauge";

/** Logged with each block. The auditor must go on reading every wording that was released. */
export const WORDING_VERSION = 1;
export const MAX_BLOCK_LENGTH = 2000;

/** From roomy to tight. Ordinary lists give way first, then names, and limits and alerts last. */
const ROOMS = [
  { items: 12, nameLength: 100, vital: 200 },
  { items: 6, nameLength: 80, vital: 200 },
  { items: 3, nameLength: 60, vital: 200 },
  { items: 0, nameLength: 40, vital: 200 },
  { items: 0, nameLength: 30, vital: 30 },
  { items: 0, nameLength: 24, vital: 6 },
  { items: 0, nameLength: 16, vital: 1 },
];

const EXPENDABLE = /^(editor|edited|jobs|problems|vigilance|persistence|other_checks)$/;

export function formatBlock(lines: Line[]): string {
  return ["<agent_status>", ...lines.map(({ key, text }) => `${key}: ${text}`), "</agent_status>"].join("\n");
}

/** The most that `linesFor` can say within the block's size. */
export function fitLines(clock: ReadingOf<"clock">, linesFor: (view: View) => Line[]): Line[] {
  const fits = (lines: Line[]): boolean => formatBlock(lines).length <= MAX_BLOCK_LENGTH;
  let lines: Line[] = [];
  for (const { items, nameLength, vital } of ROOMS) {
    lines = linesFor({ clock, items, vital, name: (text) => quote(text, nameLength) });
    if (fits(lines)) return lines;
  }
  for (let dropped = 1; ; dropped++) {
    const expendable = lines.findLastIndex(({ key }) => EXPENDABLE.test(key));
    lines.splice(expendable === -1 ? lines.findLastIndex(({ key }) => key !== "alert") : expendable, 1);
    const noted = [...lines, { key: "left_out", text: `${dropped} lines that did not fit` }];
    if (fits(noted)) return noted;
  }
}
