import { carriedIn } from "./carried";
import type { Message, MessageBlock, RequestBody, ResultPart } from "./model";
import { callId, effortOf, joinText } from "./openai-request";
import { type Dialect, has } from "./quirks";

// Old requests are rebuilt through this file: every word and the order of every key are part of the encoding.

const LEAST_OUTPUT_TOKENS = 16;
/** Azure's address for chat completions names the deployment, which this API takes as the model. */
export const DEPLOYMENT = /\/deployments\/([^/?]+)/;

const marksCache = (dialect: Dialect): boolean =>
  has(dialect, "cache breakpoints") && !has(dialect, "no cache breakpoints");

/** The body for `/responses`. Nothing is stored on the server, so the reasoning comes encrypted and is sent back. */
export function toResponsesRequest(body: RequestBody, dialect: Dialect): object {
  const { model, system, messages, tools = [] } = body;
  const reasoning = {
    effort: effortOf(body),
    summary: has(dialect, "no reasoning summaries") ? undefined : "auto",
  };
  return {
    model: DEPLOYMENT.exec(dialect.url)?.[1] ?? model,
    instructions: joinText(system),
    input: messages.flatMap((message) => toItems(message, dialect)),
    ...(tools.length > 0 && {
      // A strict tool could have no optional field.
      tools: tools.map(({ name, description, input_schema }) => ({
        ...{ type: "function", name, description },
        ...{ parameters: input_schema, strict: false },
      })),
    }),
    max_output_tokens: Math.max(Number(body.max_tokens), LEAST_OUTPUT_TOKENS),
    ...(!has(dialect, "no reasoning") && { reasoning, include: ["reasoning.encrypted_content"] }),
    ...(marksCache(dialect) && { prompt_cache_options: { mode: "explicit" } }),
    store: false,
    stream: true,
  };
}

function toItems({ role, content }: Message, dialect: Dialect): object[] {
  if (role === "assistant")
    return content.flatMap((block, index) => replyItems(block, index, content, dialect));
  const partsOf = (parts: ResultPart[], { cache_control }: MessageBlock): object[] =>
    parts.map((part, index) => ({
      ...toPart(part),
      ...(cache_control &&
        marksCache(dialect) &&
        index === parts.length - 1 && { prompt_cache_breakpoint: { mode: "explicit" } }),
    }));
  const outputs = content.flatMap((block) => {
    if (block.type !== "tool_result") return [];
    const given = block.content;
    // Only a part can hold a breakpoint. Not every server takes a list of them.
    const output =
      typeof given !== "string"
        ? partsOf(given, block)
        : marksCache(dialect)
          ? partsOf([{ type: "text", text: given }], block)
          : given;
    return { type: "function_call_output", call_id: callId(block.tool_use_id, dialect), output };
  });
  const parts = content.flatMap((block) =>
    block.type === "text" || block.type === "image" ? partsOf([block], block) : [],
  );
  return [...outputs, ...(parts.length > 0 ? [{ role: "user", content: parts }] : [])];
}

function replyItems(block: MessageBlock, index: number, all: MessageBlock[], dialect: Dialect): object[] {
  if (block.type === "text")
    return [{ role: "assistant", content: block.text, phase: carriedIn(all[index - 1]).phase }];
  if (block.type === "tool_use") {
    const { id, name, input } = block;
    return [{ type: "function_call", call_id: callId(id, dialect), name, arguments: JSON.stringify(input) }];
  }
  const { item } = carriedIn(block);
  // Reasoning is refused without the item that it led to.
  const ledToMore = all.slice(index).some(({ type }) => type === "text" || type === "tool_use");
  return item && ledToMore ? [has(dialect, "no item ids") ? { ...item, id: undefined } : item] : [];
}

function toPart(part: ResultPart): object {
  if (part.type === "text") return { type: "input_text", text: part.text };
  const { media_type, data } = part.source;
  return { type: "input_image", image_url: `data:${media_type};base64,${data}`, detail: "auto" };
}
