import type { Block } from "./block";
import type { Entry } from "./ledger";

/** What one line of the block should say. */
export interface Expected {
  /** The gauge whose switch turns the line off. */
  gauge?: string;
  /** The name under which accuracy is reported. */
  field: string;
  /** `observed`: the messages cannot show it, so it is compared with the logged observation. */
  basis: "recounted" | "observed";
  key: string;
  /** Empty when the line should be absent. */
  text: string;
  /** The events behind the value. */
  sources: () => number[];
}

export interface Field {
  fold?(entry: Entry): void;
  expect(block: Block): Expected[];
}

/** The list as it is now, without copying it: it must only ever grow. */
export function soFar(seqs: readonly number[]): () => number[] {
  const { length } = seqs;
  return () => seqs.slice(0, length);
}

export function these(...seqs: (number | undefined)[]): () => number[] {
  return () => [...new Set(seqs)].filter((seq) => seq !== undefined).sort((a, b) => a - b);
}

export function joined(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("; ");
}
