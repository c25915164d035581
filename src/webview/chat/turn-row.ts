import type { EventOf } from "../../transcript/events";

export interface TurnRow {
  kind: "turn";
  turn: number;
  hasBlock: boolean;
  /** The lines that failed their recount. */
  withheld: string[];
  /** Only how it begins. */
  thinking: string;
  text: string;
  hasCalls?: boolean;
  state: "waiting" | "answered" | "discarded" | "unanswered";
  retry?: { reason: string; until: number };
}

/** `status` is the latest block, which need not be this request's. */
export function turnRow({ turn, last }: EventOf<"request">, status: EventOf<"status"> | undefined): TurnRow {
  const block = status?.seq === last ? status : undefined;
  const withheld = block?.withheld.map(({ key }) => key) ?? [];
  return { kind: "turn", turn, hasBlock: !!block, withheld, thinking: "", text: "", state: "waiting" };
}
