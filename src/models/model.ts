import type { ReplyBlock, ToolSpec, Usage } from "../transcript/events";
import type { Price } from "./catalogue";
import type { Effort } from "./profile";
import type { Quirk } from "./quirks";

export type ResultPart =
  | { type: "text"; text: string }
  | { type: "image"; source: { type: "base64"; media_type: string; data: string } };

export type MessageBlock = (
  | ReplyBlock
  | ResultPart
  | { type: "tool_result"; tool_use_id: string; content: string | ResultPart[]; is_error?: true }
) & { cache_control?: { type: "ephemeral" } };

export interface Message {
  role: "user" | "assistant";
  content: MessageBlock[];
}

/** The body of a request. Its JSON, in this order, is what is hashed and what an Anthropic server is sent. */
export interface RequestBody {
  model: string;
  system: MessageBlock[];
  tools?: ToolSpec[];
  messages: Message[];
  [parameter: string]: unknown;
}

export const BREAKPOINT = { cache_control: { type: "ephemeral" } } as const;

/** A question outside any chat, with no tools. */
export function sideRequest(model: string, system: string, question: string, params: object): RequestBody {
  return {
    model,
    system: [{ type: "text", text: system }],
    messages: [{ role: "user", content: [{ type: "text", text: question.toWellFormed() }] }],
    ...params,
  };
}

export interface ModelReply {
  content: ReplyBlock[];
  stopReason: string;
  /** Missing when the provider gives no figures. */
  usage?: Usage;
}

/** A stop reason of our own: the arguments of a call were not a JSON object. */
export const MALFORMED_CALL = "malformed_call";
/** Another: the reply wrote a call out as text, which ran nothing. */
export const CALL_AS_TEXT = "call_as_text";
/** Another: the server had cut the request, so the reply answers only a part of it. */
export const TRUNCATED_REQUEST = "truncated_request";

export interface Delta {
  kind: "text" | "thinking";
  text: string;
}

/** What a server says about one of its models. What it does not say is missing. */
export interface ModelInfo {
  id: string;
  name?: string;
  /** In tokens. */
  contextWindow?: number;
  maxOutputTokens?: number;
  images?: boolean;
  price?: Price;
  /** Empty if the model takes none. */
  efforts?: Effort[];
  /** The server sets the window when it loads the model, so it names none before, and may cut a request to fit. */
  loader?: "Ollama" | "LM Studio";
}

/** One source of models. Whatever its protocol, it takes and gives Anthropic's blocks and stop reasons. */
export interface Provider {
  /** One attempt. Rejects with a `ModelError`, or with anything at all once `signal` has aborted. */
  streamReply(body: RequestBody, signal: AbortSignal, onDelta: (delta: Delta) => void): Promise<ModelReply>;
  /** `inDetail` names a model that is worth a further question, where the list itself says little. */
  listModels(signal: AbortSignal, inDetail?: string): Promise<ModelInfo[]>;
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

/** The server would take the request in another form. */
export class QuirkError extends ModelError {
  constructor(
    readonly quirk: Quirk,
    message: string,
  ) {
    super("fatal", message);
  }
}
