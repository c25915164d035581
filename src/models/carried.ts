import type { ReplyBlock } from "../transcript/events";
import type { MessageBlock } from "./model";

/**
 * What a server gave with a reply and wants back as it was. It is stored as redacted thinking, so that like all thinking
 * it never goes to another server or model.
 */
export interface Carried {
  /** Fields of a chat completion's message, and of each of its calls. */
  message?: Record<string, unknown>;
  calls?: (Record<string, unknown> | null)[];
  /** A reasoning item of the Responses API, or the phase of the message that follows. */
  item?: Record<string, unknown>;
  phase?: string;
}

export function carry(carried: Carried): ReplyBlock {
  return { type: "redacted_thinking", data: JSON.stringify(carried) };
}

export function carriedIn(block: MessageBlock | undefined): Carried {
  try {
    return block?.type === "redacted_thinking" ? ((JSON.parse(block.data) as Carried | null) ?? {}) : {};
  } catch {
    // Hiding a key may have damaged it.
    return {};
  }
}
