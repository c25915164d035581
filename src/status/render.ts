import { plural } from "../text/plural";
import { quote } from "../text/quote";
import type { ReadingOf } from "../transcript/readings";
import type { Line, View } from "./gauge";

/** Logged with each block. The auditor must go on reading every wording that was released. */
export const WORDING_VERSION = 1;
export const MAX_BLOCK_LENGTH = 2000;

interface Room {
  items: number;
  nameLength: number;
  vital: number;
  /** Whether lines that are not vital may be left out. */
  sheds?: boolean;
}

/** From roomy to tight. Ordinary lists and names give way first, then whole lines, and limits and alerts last. */
const ROOMS: Room[] = [
  { items: 12, nameLength: 100, vital: 200 },
  { items: 6, nameLength: 80, vital: 200 },
  { items: 3, nameLength: 60, vital: 200 },
  { items: 0, nameLength: 40, vital: 200 },
  { items: 0, nameLength: 24, vital: 200, sheds: true },
  { items: 0, nameLength: 24, vital: 30, sheds: true },
  { items: 0, nameLength: 24, vital: 6, sheds: true },
  { items: 0, nameLength: 16, vital: 1, sheds: true },
];

const FIRST_TO_GO = /^(editor|edited|jobs|problems|vigilance|persistence|other_checks)$/;

export function formatBlock(lines: Line[]): string {
  return ["<agent_status>", ...lines.map(({ key, text }) => `${key}: ${text}`), "</agent_status>"].join("\n");
}

/** The most that `linesFor` can say within the block's size. */
export function fitLines(clock: ReadingOf<"clock">, linesFor: (view: View) => Line[]): Line[] {
  let lines: Line[] = [];
  for (const { items, nameLength, vital, sheds } of ROOMS) {
    lines = linesFor({ clock, items, vital, name: (text) => quote(text, nameLength) });
    if (fits(lines)) return lines;
    const fewer = sheds ? shed(lines, (line) => !line.vital) : lines;
    if (fits(fewer)) return fewer;
  }
  // Only a great many counters get this far. They come last but for the urgency and the alert.
  return shed(lines, ({ key }) => key !== "alert" && key !== "urgency");
}

function fits(lines: Line[]): boolean {
  return formatBlock(lines).length <= MAX_BLOCK_LENGTH;
}

/** Leaves out lines that `mayGo` until the rest fit, and says how many. */
function shed(lines: Line[], mayGo: (line: Line) => boolean): Line[] {
  const rank = ({ key, vital }: Line): number => (vital ? 2 : FIRST_TO_GO.test(key) ? 0 : 1);
  const order = lines
    .filter(mayGo)
    .reverse()
    .sort((a, b) => rank(a) - rank(b));
  let kept = lines;
  for (let count = 1; count <= order.length && !fits(kept); count++) {
    const gone = order.slice(0, count);
    const note = { key: "left_out", text: `${plural(count, "line")} that did not fit` };
    kept = [...lines.filter((line) => !gone.includes(line)), note];
  }
  return kept;
}
