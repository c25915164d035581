import type { ChatCompletionChunk } from "openai/resources/chat/completions";
import type { ReplyBlock, Usage } from "../transcript/events";
import { type Delta, MALFORMED_CALL, ModelError, type ModelReply } from "./model";
import { REASONING_FIELDS } from "./openai-request";

type ReasoningField = (typeof REASONING_FIELDS)[number];
type ChunkDelta = ChatCompletionChunk.Choice.Delta & Partial<Record<ReasoningField, unknown>>;

interface PartialCall {
  index?: number;
  id: string;
  name: string;
  json: string;
}

const STOP_REASONS = new Map([
  ["length", "max_tokens"],
  ["model_length", "model_context_window_exceeded"],
  ["content_filter", "refusal"],
]);
const SERVER_GAVE_UP = ["error", "abort", "insufficient_system_resource"];

/** Servers leave out fields that the vendor always sends, so none is relied on. */
export async function readReply(
  chunks: AsyncIterable<Partial<ChatCompletionChunk>>,
  onDelta: (delta: Delta) => void,
): Promise<ModelReply> {
  const said = { text: "", thinking: "" };
  const calls: PartialCall[] = [];
  let signature = "";
  let finish: string | undefined;
  let usage: Usage | undefined;
  const add = (kind: Delta["kind"], text: unknown): void => {
    if (typeof text !== "string" || !text) return;
    said[kind] += text;
    onDelta({ kind, text });
  };

  for await (const chunk of chunks) {
    const choice = chunk.choices?.[0];
    const delta: ChunkDelta = choice?.delta ?? {};
    // Some send the same words in both.
    const field = REASONING_FIELDS.find((each) => delta[each]);
    if (field) add("thinking", delta[(signature = field)]);
    add("text", delta.content || delta.refusal);
    for (const piece of delta.tool_calls ?? []) addPiece(calls, piece);
    finish = choice?.finish_reason || finish;
    if (chunk.usage) usage = toUsage(chunk.usage);
  }
  if (!finish || SERVER_GAVE_UP.includes(finish)) throw new ModelError("passing", "The reply was cut off.");

  const inputs = calls.map(({ json }) => parseInput(json));
  const content: ReplyBlock[] = [];
  if (said.thinking) content.push({ type: "thinking", thinking: said.thinking, signature });
  if (said.text.trim()) content.push({ type: "text", text: said.text });
  for (const [at, { id, name }] of calls.entries())
    content.push({ type: "tool_use", id, name: name || "unnamed", input: inputs[at] ?? {} });
  const ending = inputs.includes(undefined) ? MALFORMED_CALL : calls.length > 0 ? "tool_use" : "end_turn";
  return { content, stopReason: STOP_REASONS.get(finish) ?? ending, usage };
}

function addPiece(calls: PartialCall[], piece: Partial<ChatCompletionChunk.Choice.Delta.ToolCall>): void {
  const [index, id, name] = [piece.index ?? undefined, String(piece.id ?? ""), piece.function?.name];
  const given: unknown = piece.function?.arguments ?? "";
  const json = typeof given === "string" ? given : JSON.stringify(given);
  const open = calls.findLast((call) => index === undefined || call.index === index);
  // Some servers give every call the same index or none, and some repeat the name with each piece.
  const isAnother =
    !!name &&
    !!open?.name &&
    (id && open.id ? id !== open.id : !!json && !!open.json && !!parseInput(open.json));
  if (!open || isAnother) return void calls.push({ index, id, name: name ?? "", json });
  open.id ||= id;
  open.name ||= name ?? "";
  open.json += json;
}

function parseInput(json: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(json.trim() || "{}") ?? {};
    // Small models sometimes encode their arguments twice.
    if (typeof value === "string") return parseInput(value);
    return typeof value === "object" && !Array.isArray(value)
      ? (value as Record<string, unknown>)
      : undefined;
  } catch {
    return undefined;
  }
}

/** Here the prompt's figure includes the cached tokens. In ours it does not. */
function toUsage(usage: Partial<NonNullable<ChatCompletionChunk["usage"]>>): Usage {
  const cacheRead = usage.prompt_tokens_details?.cached_tokens ?? undefined;
  const cacheWrite = usage.prompt_tokens_details?.cache_write_tokens ?? undefined;
  return {
    input: Math.max((usage.prompt_tokens ?? 0) - (cacheRead ?? 0) - (cacheWrite ?? 0), 0),
    output: usage.completion_tokens ?? 0,
    cacheRead,
    cacheWrite,
  };
}
