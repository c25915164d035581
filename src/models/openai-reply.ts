import type { ChatCompletionChunk } from "openai/resources/chat/completions";
import type { ReplyBlock, Usage } from "../transcript/events";
import { carry } from "./carried";
import { type Delta, MALFORMED_CALL, ModelError, type ModelReply } from "./model";
import { REASONING_FIELDS } from "./openai-request";

type ReasoningField = (typeof REASONING_FIELDS)[number];
type ChunkDelta = ChatCompletionChunk.Choice.Delta &
  Partial<Record<ReasoningField | "reasoning_details" | "extra_content", unknown>>;
type CallPiece = Partial<ChatCompletionChunk.Choice.Delta.ToolCall> & { extra_content?: unknown };
type Detail = Record<string, unknown>;

interface PartialCall {
  index?: number;
  id: string;
  name: string;
  json: string;
  /** Gemini's thought signature is in it. */
  extra?: unknown;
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
  const details: Detail[] = [];
  let extra: unknown;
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
    for (const detail of listOf(delta.reasoning_details)) {
      addDetail(details, detail);
      if (!field) add("thinking", detail.text ?? detail.summary);
    }
    extra = delta.extra_content ?? extra;
    // Mistral's content is a list of parts, and so is each part of its thinking.
    for (const part of listOf(delta.content)) {
      add("text", part.text);
      for (const thought of [part.thinking, ...listOf(part.thinking).map(({ text }) => text)])
        add("thinking", thought);
    }
    add("text", delta.content || delta.refusal);
    for (const piece of delta.tool_calls ?? []) addPiece(calls, piece);
    finish = choice?.finish_reason || finish;
    const figures = chunk.usage;
    if (figures)
      usage = toUsage(figures.prompt_tokens, figures.completion_tokens, figures.prompt_tokens_details);
  }
  if (!finish || SERVER_GAVE_UP.includes(finish)) throw new ModelError("passing", "The reply was cut off.");

  const inputs = calls.map(({ json }) => parseInput(json));
  const content: ReplyBlock[] = [];
  // The details hold the same words, which need not go back twice.
  if (details.length > 0) signature = "";
  if (said.thinking) content.push({ type: "thinking", thinking: said.thinking, signature });
  if (details.length > 0 || extra || calls.some((call) => call.extra)) {
    const message = { reasoning_details: details.length > 0 ? details : undefined, extra_content: extra };
    content.push(
      carry({ message, calls: calls.map((call) => (call.extra ? { extra_content: call.extra } : null)) }),
    );
  }
  if (said.text.trim()) content.push({ type: "text", text: said.text });
  for (const [at, { id, name }] of calls.entries())
    content.push({ type: "tool_use", id, name: name || "unnamed", input: inputs[at] ?? {} });
  const ending = inputs.includes(undefined) ? MALFORMED_CALL : calls.length > 0 ? "tool_use" : "end_turn";
  return { content, stopReason: STOP_REASONS.get(finish) ?? ending, usage };
}

function listOf(value: unknown): Detail[] {
  return Array.isArray(value) ? (value.filter((each) => each && typeof each === "object") as Detail[]) : [];
}

/** OpenRouter streams one detail in pieces, and its signature holds for the whole. */
function addDetail(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const field = { "reasoning.text": "text", "reasoning.summary": "summary" }[String(piece.type)];
  if (!field || !last || last.type !== piece.type || last.index !== piece.index || last.signature)
    return void details.push({ ...piece });
  const whole = [last[field], piece[field]].filter((text) => typeof text === "string").join("");
  Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), {
    [field]: whole,
  });
}

function addPiece(calls: PartialCall[], piece: CallPiece): void {
  const [index, id, name] = [piece.index ?? undefined, String(piece.id ?? ""), piece.function?.name];
  const given: unknown = piece.function?.arguments ?? "";
  const json = typeof given === "string" ? given : JSON.stringify(given);
  const open = calls.findLast((call) => index === undefined || call.index === index);
  // Some servers give every call the same index or none, and some repeat the name with each piece.
  const isAnother =
    !!name &&
    !!open?.name &&
    (id && open.id ? id !== open.id : !!json && !!open.json && !!parseInput(open.json));
  if (!open || isAnother)
    return void calls.push({ index, id, name: name ?? "", json, extra: piece.extra_content });
  open.extra ??= piece.extra_content;
  open.id ||= id;
  open.name ||= name ?? "";
  open.json += json;
}

export function parseInput(json: string): Record<string, unknown> | undefined {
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

type CacheFigures = { cached_tokens?: number | null; cache_write_tokens?: number | null } | null;

/** OpenAI's figure for the prompt includes the cached tokens. Ours does not. */
export function toUsage(prompt = 0, output = 0, cache?: CacheFigures): Usage {
  const [cacheRead, cacheWrite] = [cache?.cached_tokens ?? undefined, cache?.cache_write_tokens ?? undefined];
  return {
    input: Math.max(prompt - (cacheRead ?? 0) - (cacheWrite ?? 0), 0),
    output: output ?? 0,
    cacheRead,
    cacheWrite,
  };
}
