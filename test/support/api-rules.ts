import { createHash } from "node:crypto";

const isThinking = (block) => block.type === "thinking" || block.type === "redacted_thinking";
const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content);

const bindsThinking = (model) => /claude-\w+-5-[5-9]/.test(model);

/** Ignores key order and cache markers, as the API does. */
function canonical(value) {
  return JSON.stringify(value, (key, inner) => {
    if (key === "cache_control") return undefined;
    if (typeof inner !== "object" || inner === null || Array.isArray(inner)) return inner;
    return Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

/** Calls `visit` with each thinking block, the hash of all before it, and the thinking block before it. */
function walkThinking(body, visit) {
  const hash = createHash("sha256").update(canonical([body.system, body.tools]));
  let previous = "none";
  for (const { role, content } of body.messages) {
    for (const block of blocksOf(content).filter(isThinking)) {
      visit(block, hash.copy().digest("hex"), previous);
      previous = String(block.signature).split(".")[0];
    }
    hash.update(canonical([role, blocksOf(content).filter((block) => !isThinking(block))]));
  }
  return { prefix: hash.digest("hex"), previous };
}

/** The signature of thinking that answers this request: its own id, its prefix, and the thinking before it. */
export function signThinking(body, id) {
  const { prefix, previous } = walkThinking(body, () => {});
  return `${id}.${prefix}.${previous}`;
}

function thinkingFault(body, isBound) {
  let fault;
  walkThinking(body, (block, prefix, previous) => {
    const [, signedPrefix, signedPrevious] = String(block.signature).split(".");
    // The oldest thinking may be left out, but no middle part.
    const holds = signedPrefix === prefix && (previous === "none" || previous === signedPrevious);
    if (!signedPrefix) fault ??= "Invalid `signature` in `thinking` block";
    else if (isBound && !holds) fault ??= "The block is bound to a different conversation";
  });
  return fault;
}

function pairingFault(messages) {
  const merged = [];
  for (const { role, content } of messages) {
    if (merged.at(-1)?.role === role) merged.at(-1).blocks.push(...blocksOf(content));
    else merged.push({ role, blocks: [...blocksOf(content)] });
  }
  const ids = (message, type, field) =>
    (message?.blocks ?? []).filter((block) => block.type === type).map((block) => block[field]);
  const all = merged.flatMap((message) => ids(message, "tool_use", "id"));
  if (new Set(all).size < all.length) return "tool_use ids must be unique";
  if (all.some((id) => !/^[a-zA-Z0-9_-]+$/.test(id))) return "tool_use.id: String should match pattern";
  for (let index = 0; index <= merged.length; index++) {
    const results = ids(merged[index], "tool_result", "tool_use_id");
    if (String(ids(merged[index - 1], "tool_use", "id").sort()) !== String(results.toSorted())) {
      return "Each tool_use block must have a corresponding tool_result block in the next message";
    }
    if (merged[index]?.blocks.slice(0, results.length).some(({ type }) => type !== "tool_result")) {
      return "tool_result blocks must come before text";
    }
  }
}

function contentFault(body) {
  let fault;
  let breakpoints = 0;
  JSON.stringify(body, (key, value) => {
    if (!key.isWellFormed() || (typeof value === "string" && !value.isWellFormed()))
      fault ??= "no low surrogate in string";
    return value;
  });
  const blocks = [
    ...blocksOf(body.system ?? []),
    ...body.messages.flatMap(({ content }) => blocksOf(content)),
  ];
  for (const block of [...blocks, ...(body.tools ?? [])]) {
    if (block.cache_control) breakpoints++;
    if (block.cache_control && isThinking(block))
      fault ??= "thinking.cache_control: Extra inputs are not permitted";
    if (block.type === "text" && !block.text.trim())
      fault ??= "text content blocks must contain non-whitespace text";
    if (block.type === "tool_use" && !/^[a-zA-Z0-9_-]{1,128}$/.test(block.name))
      fault ??= "tool_use.name: String should match pattern";
    if (block.type === "tool_result" && block.is_error && !block.content)
      fault ??= "content cannot be empty if is_error is true";
  }
  if (body.messages.some(({ content }) => content.length === 0))
    fault ??= "all messages must have non-empty content";
  return breakpoints > 4 ? "A maximum of 4 blocks with cache_control may be provided" : fault;
}

function parameterFault(body, mayEndWithAssistant) {
  const gone = ["temperature", "top_p", "top_k"].find((name) => name in body);
  if (gone) return `${gone} is not supported`;
  if (!(body.max_tokens > 0)) return "max_tokens: Field required";
  if (body.thinking && (body.thinking.type !== "adaptive" || /-4-5/.test(body.model)))
    return "this thinking type is not supported";
  if (["any", "tool"].includes(body.tool_choice?.type)) return "forced tool_choice is not supported";
  if (body.messages[0]?.role !== "user") return "the first message must use the user role";
  if (body.messages.at(-1).role !== "user" && !mayEndWithAssistant)
    return "This model does not support assistant message prefill";
  for (const { name, input_schema: schema } of body.tools ?? []) {
    if (!/^[a-zA-Z0-9_-]{1,128}$/.test(name)) return "tools.name: String should match pattern";
    if (
      schema.type !== "object" ||
      schema.oneOf ||
      schema.anyOf ||
      schema.allOf ||
      JSON.stringify(schema).includes('"nullable"')
    ) {
      return "tools.input_schema: JSON schema is invalid";
    }
  }
}

/** Why the API would answer this request with a 400, if it would. */
export function faultOf(body, { afterPause = false, isBound = bindsThinking(body.model) } = {}) {
  return (
    parameterFault(body, afterPause) ??
    contentFault(body) ??
    pairingFault(body.messages) ??
    thinkingFault(body, isBound)
  );
}
