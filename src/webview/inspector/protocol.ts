import type { CacheVerdict } from "../../context/cache-verdict";
import type { Placement } from "../../context/placements";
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
  /** The block had a message of its own, went ahead of the user's words, or ended a tool's result or a user message. */
  place: "own" | "ahead" | "result" | "user";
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

export interface ContextQuery {
  turn: number;
  search: string;
  sight?: Placement["sight"];
  source?: Placement["source"];
  limit: number;
}

export interface ContextReport {
  query: ContextQuery;
  window?: number;
  /** What was in view, by source. */
  tokens: [Placement["source"], number][];
  counts: [Placement["sight"], number][];
  /** Whether the request held the text searched for. */
  couldSee?: boolean;
  total: number;
  /** The newest first. */
  rows: (Pick<Placement, "seq" | "source" | "sight" | "reason"> & {
    turn?: number;
    title: string;
    cost: number;
  })[];
}

export type ToInspector = { type: "askedAgain"; id: number; reply: ReplyView };
export type ToContextTab = { type: "context"; report: ContextReport };

export type FromInspector =
  | ({ type: "context" } & ContextQuery)
  | { type: "copy"; turn: number }
  | { type: "openRequest"; turn: number }
  | { type: "compare"; turn: number }
  | { type: "askAgain"; id: number; turn: number; block: string }
  | { type: "cancelAsking"; id: number };
