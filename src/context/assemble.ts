import { sum } from "../text/counts";

export const CONTEXT_MODES = ["full", "recent", "retrieve"] as const;
export type ContextMode = (typeof CONTEXT_MODES)[number];

export interface Candidate {
  id: number;
  cost: number;
  /** The chat's opening message tends to hold its rules, so it leads the user's messages. */
  fromUser?: "opening" | "later";
}

export interface AssemblyInput {
  mode: ContextMode;
  budget: number;
  /** The cost of all that must go in. */
  required: number;
  /** The oldest first. */
  records: Candidate[];
  /** The ids that retrieval found, the best first. */
  hits: number[];
}

interface Choice {
  id: number;
  why: "hit" | "user" | "recent";
  taken: boolean;
  cost: number;
  /** The room left afterwards. */
  left: number;
}

export type Assembly =
  | { used: number; selected: number[]; choices: Choice[] }
  | { error: "budget_too_small" | "context_full"; needed: number };

/** Picks whole records for a budget. One that does not fit is skipped, and the next is tried. */
export function assemble({ mode, budget, required, records, hits }: AssemblyInput): Assembly {
  if (required > budget) return { error: "budget_too_small", needed: required };
  const everything = required + sum(records, ({ cost }) => cost);
  if (mode === "full" && everything > budget) return { error: "context_full", needed: everything };

  const found = mode === "retrieve" ? hits : [];
  const rank = ({ id, fromUser }: Candidate): number =>
    found.includes(id) ? found.indexOf(id) : found.length + (fromUser === "opening" ? 0 : fromUser ? 1 : 2);
  let left = budget - required;
  const choices = records
    .toReversed()
    .sort((a, b) => rank(a) - rank(b))
    .map(({ id, cost, fromUser }): Choice => {
      const taken = cost <= left;
      if (taken) left -= cost;
      return { id, why: found.includes(id) ? "hit" : fromUser ? "user" : "recent", taken, cost, left };
    });
  return { used: budget - left, selected: choices.filter(({ taken }) => taken).map(({ id }) => id), choices };
}
