import { quote } from "../text/quote";
import { LINES, type Value } from "./lines";
import { formatBlock, type Line } from "./parse";
import { wordLine } from "./wording";

const MAX_BLOCK_LENGTH = 2000;

/** How many entries of a list a gauge may give. */
export interface Room {
  items: number;
  /** For limits and alerts, which give way only when nothing else is left to cut. */
  vital: number;
}

/** A line's values with the words that say them. */
export interface Rendered extends Line {
  value: Value;
}

/** From roomy to tight. Ordinary lists and names give way first, then whole lines, and limits and alerts last. */
const STEPS: (Room & { nameLength: number; dropsLines?: boolean })[] = [
  { items: 12, nameLength: 100, vital: 200 },
  { items: 6, nameLength: 80, vital: 200 },
  { items: 3, nameLength: 60, vital: 200 },
  { items: 0, nameLength: 40, vital: 200 },
  { items: 0, nameLength: 24, vital: 200, dropsLines: true },
  { items: 0, nameLength: 24, vital: 30, dropsLines: true },
  { items: 0, nameLength: 24, vital: 6, dropsLines: true },
  { items: 0, nameLength: 16, vital: 1, dropsLines: true },
];

/** The most that `valuesFor` can say within the block's size. */
export function renderBlock(valuesFor: (room: Room) => Value[]): Rendered[] {
  let lines: Rendered[] = [];
  for (const step of STEPS) {
    lines = valuesFor(step).map((value) => render(value, step.nameLength));
    const fewer = step.dropsLines ? dropLines(lines, ["first", "ordinary"]) : lines;
    if (fits(fewer)) return fewer;
  }
  // Only a great many counters get this far.
  return dropLines(lines, ["first", "ordinary", "last"]);
}

export function render(value: Value, nameLength = 100): Rendered {
  return { ...wordLine(value, (name) => quote(name, nameLength)), value };
}

export function fits(lines: Line[]): boolean {
  return formatBlock(lines).length <= MAX_BLOCK_LENGTH;
}

function rankOf(value: Value): string {
  const hasLimit = value.line === "counter" && (value.limitEach ?? value.counts[0]?.limit) !== undefined;
  return hasLimit ? "last" : (LINES[value.line].goes ?? "ordinary");
}

/** Leaves out lines of these ranks, from the end of the block, until the rest fit, and says how many. */
function dropLines(lines: Rendered[], ranks: string[]): Rendered[] {
  const order = ranks.flatMap((rank) => lines.filter(({ value }) => rankOf(value) === rank).reverse());
  let kept = lines;
  for (let count = 1; count <= order.length && !fits(kept); count++) {
    const gone = order.slice(0, count);
    kept = [...lines.filter((line) => !gone.includes(line)), render({ line: "left_out", count })];
  }
  return kept;
}
