import { sha256 } from "../text/hash";
import { carriedIn } from "./carried";
import type { Message, MessageBlock, RequestBody, ResultPart } from "./model";
import { type Dialect, has } from "./quirks";
import { BRIDGE } from "./strict-roles";

// Old requests are rebuilt through this file: every word and the order of every key are part of the encoding.

/** Where servers put a model's reasoning. A thinking block's signature names the one that it came in. */
export const REASONING_FIELDS = ["reasoning_content", "reasoning"] as const;

/** OpenAI's reasoning models refuse `max_tokens`, and many other servers ignore its successor. */
const NEW_LIMIT_HOSTS = /^https:\/\/([^/]+\.)?(api\.openai\.com|(openai|cognitiveservices)\.azure\.com)\//;
const NEW_LIMIT_MODELS = /(^|\/)(o\d|gpt-([5-9]|[12]\d))\b/i;
const MAX_ID_LENGTH = 40;
/** Google documents this in place of a signature, for a call that its model did not make. */
const UNSIGNED = { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } };

/** The body for `/chat/completions`. */
export function toChatCompletion(body: RequestBody, dialect: Dialect): object {
  const { model, system, messages, tools = [] } = body;
  const hasNewLimit =
    NEW_LIMIT_HOSTS.test(dialect.url) ||
    NEW_LIMIT_MODELS.test(model) ||
    has(dialect, "max_completion_tokens");
  const translated = (all: Message[]): object[] => all.flatMap((message) => toMessages(message, dialect));
  const [first, ...rest] = messages;
  return {
    model,
    messages:
      has(dialect, "no system role") && first
        ? translated([{ ...first, content: [...system, ...first.content] }, ...rest])
        : [{ role: "system", content: joinText(system) }, ...translated(messages)],
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, input_schema }) => ({
        type: "function",
        function: { name, description, parameters: input_schema },
      })),
    }),
    [hasNewLimit ? "max_completion_tokens" : "max_tokens"]: body.max_tokens,
    reasoning_effort: effortOf(body),
    stream: true,
    stream_options: has(dialect, "no stream options") ? undefined : { include_usage: true },
  };
}

export function effortOf(body: RequestBody): string | undefined {
  return (body.output_config as { effort?: string } | undefined)?.effort;
}

function toMessages({ role, content }: Message, dialect: Dialect): object[] {
  if (role === "assistant") return [assistantMessage(content, dialect)];
  const results = content.filter((block) => block.type === "tool_result");
  // A tool's message can hold only text.
  const resultImages = results.flatMap(({ tool_use_id: id, content: parts }): ResultPart[] => {
    const images = typeof parts === "string" ? [] : parts.filter(({ type }) => type === "image");
    const label = `<tally_notice>The image in the result of call ${callId(id, dialect)}:</tally_notice>`;
    return images.length > 0 ? [{ type: "text", text: label }, ...images] : [];
  });
  const parts = [
    ...resultImages,
    ...content.filter((block) => block.type === "text" || block.type === "image"),
  ];
  const needsBridge = has(dialect, "strict roles") && resultImages.length > 0;
  return [
    ...results.map(({ tool_use_id, content: result }) => ({
      role: "tool",
      tool_call_id: callId(tool_use_id, dialect),
      content: typeof result === "string" ? result : joinText(result),
    })),
    ...(needsBridge ? [{ role: "assistant", content: BRIDGE }] : []),
    ...(parts.length > 0 ? [{ role: "user", content: userContent(parts) }] : []),
  ];
}

function assistantMessage(content: MessageBlock[], dialect: Dialect): object {
  const calls = content.filter((block) => block.type === "tool_use");
  const text = joinText(content);
  const carried = carriedIn(content.find(({ type }) => type === "redacted_thinking"));
  const wantsAll = has(dialect, "reasoning with every reply");
  // Most servers want back only the reasoning that led to a call.
  const reasoning = content.flatMap((block): [string, string][] =>
    block.type === "thinking" &&
    REASONING_FIELDS.some((field) => field === block.signature) &&
    (wantsAll || calls.length > 0)
      ? [[block.signature, block.thinking]]
      : [],
  );
  // A blank stands in where there was none, as some take an empty text for a missing one.
  const thought = {
    ...(wantsAll && { reasoning_content: " " }),
    ...Object.fromEntries(reasoning),
    ...carried.message,
  };
  if (calls.length === 0) return { role: "assistant", content: text, ...thought };
  return {
    role: "assistant",
    content: text || null,
    ...thought,
    tool_calls: calls.map(({ id, name, input }, index) => ({
      id: callId(id, dialect),
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
      ...(carried.calls?.[index] ?? (index === 0 && has(dialect, "signed calls") && UNSIGNED)),
    })),
  };
}

/** Not every server takes a list of parts. */
function userContent(parts: ResultPart[]): string | object[] {
  if (parts.every(({ type }) => type === "text")) return joinText(parts);
  return parts.map((part) =>
    part.type === "text"
      ? { type: "text", text: part.text }
      : {
          type: "image_url",
          image_url: { url: `data:${part.source.media_type};base64,${part.source.data}` },
        },
  );
}

/** A call from another provider may have an id that this one does not take. */
export function callId(id: string, dialect: Dialect): string {
  if (has(dialect, "nine-character ids")) return /^[a-z\d]{9}$/i.test(id) ? id : sha256(id).slice(0, 9);
  return id.length > MAX_ID_LENGTH ? sha256(id).slice(0, MAX_ID_LENGTH) : id;
}

export function joinText(blocks: MessageBlock[]): string {
  return blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");
}
