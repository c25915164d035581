import type { LineName, LineValues, List } from "../../block/lines";
import type { Posting } from "./ledger";

/** The events behind a value. They are only looked up when someone asks. */
export type Sources = () => number[];

/** The values that a line should have, or nothing if it should be absent. */
export type Expected<Name extends LineName> = [value: LineValues[Name] | false | undefined, sources: Sources];

/** A part of the recount: it follows the evidence, and says what some kinds of line should hold. */
export interface Book {
  fold?(posting: Posting): void;
  /** `claims` are the block's own lines of that kind. They tell which entries were cut to fit, and nothing else. */
  lines: { [Name in LineName]?: (claims: Partial<LineValues[Name]>[]) => Expected<Name>[] };
}

/** The list as it is now, without copying it: it must only ever grow. */
export function soFar(seqs: readonly number[]): Sources {
  const { length } = seqs;
  return () => seqs.slice(0, length);
}

export function these(...seqs: (number | undefined)[]): Sources {
  return () => [...new Set(seqs)].filter((seq) => seq !== undefined).sort((a, b) => a - b);
}

/** A block's list agrees with this one if it has the same total and shows its first entries. */
export function whole<Item>(items: Item[], total = items.length): List<Item> | undefined {
  return total > 0 ? { shown: items, total } : undefined;
}
