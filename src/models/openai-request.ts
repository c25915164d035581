import { sha256 } from "../text/hash";
import type { Message, MessageBlock, RequestBody, ResultPart } from "./model";

// Old requests are rebuilt through this file: every word and the order of every key are part of the encoding.

/** Where servers put a model's reasoning. A thinking block's signature names the one that it came in. */
export const REASONING_FIELDS = ["reasoning_content", "reasoning"] as const;

/** OpenAI's reasoning models refuse `max_tokens`, and many other servers ignore its successor. */
const NEW_LIMIT_HOSTS = /^https:\/\/([^/]+\.)?(api\.openai\.com|(openai|cognitiveservices)\.azure\.com)\//;
const NEW_LIMIT_MODELS = /(^|\/)(o\d|gpt-([5-9]|[12]\d))\b/i;
const MAX_ID_LENGTH = 40;

/** The body for `/chat/completions` at `url`. */
export function toChatCompletion(body: RequestBody, url: string): object {
  const { model, system, messages, tools = [] } = body;
  const hasNewLimit = NEW_LIMIT_HOSTS.test(url) || NEW_LIMIT_MODELS.test(model);
  return {
    model,
    messages: [{ role: "system", content: joinText(system) }, ...messages.flatMap(toMessages)],
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, input_schema }) => ({
        type: "function",
        function: { name, description, parameters: input_schema },
      })),
    }),
    [hasNewLimit ? "max_completion_tokens" : "max_tokens"]: body.max_tokens,
    reasoning_effort: (body.output_config as { effort?: string } | undefined)?.effort,
    stream: true,
    stream_options: { include_usage: true },
  };
}

/** Messages are never merged, so the status block stays one of its own. */
function toMessages({ role, content }: Message): object[] {
  if (role === "assistant") return [assistantMessage(content)];
  const results = content.filter((block) => block.type === "tool_result");
  // A tool's message can hold only text.
  const resultImages = results.flatMap(({ tool_use_id: id, content: parts }): ResultPart[] => {
    const images = typeof parts === "string" ? [] : parts.filter(({ type }) => type === "image");
    const label = `<tally_notice>The image in the result of call ${shortId(id)}:</tally_notice>`;
    return images.length > 0 ? [{ type: "text", text: label }, ...images] : [];
  });
  const parts = [
    ...resultImages,
    ...content.filter((block) => block.type === "text" || block.type === "image"),
  ];
  return [
    ...results.map(({ tool_use_id, content: result }) => ({
      role: "tool",
      tool_call_id: shortId(tool_use_id),
      content: typeof result === "string" ? result : joinText(result),
    })),
    ...(parts.length > 0 ? [{ role: "user", content: userContent(parts) }] : []),
  ];
}

function assistantMessage(content: MessageBlock[]): object {
  const calls = content.filter((block) => block.type === "tool_use");
  const text = joinText(content);
  if (calls.length === 0) return { role: "assistant", content: text };
  // Servers want back only the reasoning that led to a call.
  const reasoning = content.flatMap((block): [string, string][] =>
    block.type === "thinking" && REASONING_FIELDS.some((field) => field === block.signature)
      ? [[block.signature, block.thinking]]
      : [],
  );
  return {
    role: "assistant",
    content: text || null,
    ...Object.fromEntries(reasoning),
    tool_calls: calls.map(({ id, name, input }) => ({
      id: shortId(id),
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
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

/** A call from another provider may have a longer id than OpenAI takes. */
function shortId(id: string): string {
  return id.length > MAX_ID_LENGTH ? sha256(id).slice(0, MAX_ID_LENGTH) : id;
}

function joinText(blocks: MessageBlock[]): string {
  return blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");
}
