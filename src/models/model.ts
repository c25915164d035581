import type { ReplyBlock, ToolSpec, Usage } from "../transcript/events";

export type ResultPart =
  | { type: "text"; text: string }
  | { type: "image"; source: { type: "base64"; media_type: string; data: string } };

export type MessageBlock = (
  ReplyBlock | { type: "tool_result"; tool_use_id: string; content: string | ResultPart[]; is_error?: true }
) & { cache_control?: { type: "ephemeral" } };

export interface Message {
  role: "user" | "assistant";
  content: MessageBlock[];
}

/** The body of a request. Its JSON is what goes on the wire, in this order, with the parameters last. */
export interface RequestBody {
  model: string;
  system: MessageBlock[];
  tools?: ToolSpec[];
  messages: Message[];
  [parameter: string]: unknown;
}

export interface ModelReply {
  content: ReplyBlock[];
  stopReason: string;
  usage: Usage;
}

export interface Delta {
  kind: "text" | "thinking";
  text: string;
}

/** `passing` may clear by itself. `fatal` needs the user, and its message names the fix. */
export type ModelErrorKind = "passing" | "overflow" | "thinking_unbound" | "fatal";

export class ModelError extends Error {
  constructor(
    readonly kind: ModelErrorKind,
    message: string,
    readonly retryAfterMs?: number,
    /** The context window, where an overflow names it. */
    readonly windowTokens?: number,
  ) {
    super(message);
  }
}
