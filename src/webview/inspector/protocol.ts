import type { CacheVerdict } from "../../context/cache-verdict";
import type { Part } from "../../context/turn-stats";
import type { Usage } from "../../transcript/events";

export interface ReplyView {
  text: string;
  calls: { tool: string; input: string }[];
  /** Who answered and how it ended, or why there is no reply. */
  note: string;
}

export interface TurnDetail {
  turn: number;
  at: number;
  model: string;
  strategy: string;
  strategyReason: string;
  block?: string;
  /** Missing on the first turn, and after one with no block. */
  previousBlock?: string;
  /** Missing until the recount has got this far. A line's index is also its index among the turn's values. */
  audit?: { hashMatches: boolean; lines: { basis: string; verdict: string; recounted: string }[] };
  bytes: Record<Part, number>;
  usage?: Usage;
  cost?: number;
  latencyMs?: number;
  retries: number;
  cache: CacheVerdict;
  reply: ReplyView;
}

export type Variant = "As it was" | "Edited" | "Left out";

export type ToInspector = { type: "askedAgain"; id: number; reply: ReplyView };

export type FromInspector =
  | { type: "copy"; turn: number }
  | { type: "openRequest"; turn: number }
  | { type: "compare"; turn: number }
  | { type: "askAgain"; id: number; turn: number; block: string }
  | { type: "cancelAsking"; id: number };
