import { once } from "node:events";

const PARAMETERS = [
  ...["model", "messages", "tools", "stream", "stream_options"],
  ...["max_tokens", "max_completion_tokens", "reasoning_effort"],
];
const FIELDS = {
  system: ["role", "content"],
  user: ["role", "content"],
  tool: ["role", "content", "tool_call_id"],
  assistant: ["role", "content", "tool_calls", "reasoning_content", "reasoning", "reasoning_details"],
};
const FINISH_REASONS = { max_tokens: "length", refusal: "content_filter", end_turn: "stop" };

/** The status block in a message's text or parts. */
export function blockIn(content) {
  const text = typeof content === "string" ? content : content.map((part) => part.text ?? "").join("\n");
  return /^<agent_status>[^]*<\/agent_status>$/m.exec(text)?.[0];
}

/** The OpenAI side of the scripted model. A step may also be `{ chunks }`, which are sent as they are, and may have
 * Gemini's `signature` or the pieces of OpenRouter's `details`. */
export const CHAT_COMPLETIONS = {
  read({ messages }) {
    const last = messages.at(-1);
    const latest = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
    return {
      block: last.role === "user" ? blockIn(last.content) : undefined,
      results: latest.filter(({ role }) => role === "tool").map(({ content }) => content),
    };
  },
  overflow: (needed, window) =>
    `This model's maximum context length is ${window} tokens. However, you requested ${needed} tokens.`,
  faultOf: (body) =>
    parameterFault(body) ?? body.messages.map(messageFault).find(Boolean) ?? pairingFault(body),
  stream,
};

function parameterFault(body) {
  const stray = Object.keys(body).find((name) => !PARAMETERS.includes(name));
  if (stray) return `Unrecognized request argument supplied: ${stray}`;
  const limit = /^(o\d|gpt-5)/.test(body.model) ? "max_completion_tokens" : "max_tokens";
  if (!(body[limit] > 0) || ("max_tokens" in body && "max_completion_tokens" in body))
    return `This model takes only '${limit}'.`;
  if (body.tools?.length === 0 || body.tools?.length > 128) return "Invalid 'tools': bad length";
  for (const { type, function: tool } of body.tools ?? []) {
    if (type !== "function" || !/^[\w-]{1,64}$/.test(tool.name) || tool.parameters.type !== "object")
      return `Invalid tool ${tool?.name}`;
  }
  if (body.messages.at(-1).role === "assistant") return "The last message must not be the assistant's";
  if (!body.stream_options?.include_usage) return "No usage was asked for";
}

function messageFault(message, index) {
  const { role, content, tool_calls: calls } = message;
  const stray = Object.keys(message).find((field) => !FIELDS[role]?.includes(field));
  if (stray) return `Unknown parameter: messages[${index}].${stray}`;
  if (role === "system" && index > 0) return "System message must be at the beginning";
  if (calls?.length === 0 || (!calls && !content?.length)) return `messages[${index}] is empty`;
  if (typeof content === "string" && !content.isWellFormed()) return "no low surrogate in string";
  if (calls?.some((call) => typeof call.function.arguments !== "string" || call.id.length > 40))
    return `Invalid messages[${index}].tool_calls`;
  if (!Array.isArray(content)) return undefined;
  if (role !== "user") return "Only messages with role 'user' may hold a list of parts";
  const isValid = (part) =>
    Object.keys(part).length === 2 &&
    (part.type === "text" ? part.text : /^data:image\/\w+;base64,./.test(part.image_url?.url));
  return content.every(isValid) ? undefined : `Invalid part in messages[${index}].content`;
}

function pairingFault({ messages }) {
  let open = [];
  for (const { role, tool_calls: calls = [], tool_call_id: id } of [...messages, {}]) {
    if (role === "tool" && !open.includes(id)) return "A tool message must answer a preceding tool call";
    if (role !== "tool" && open.length > 0) return "Each tool call must be followed by its tool message";
    open = role === "tool" ? open.filter((each) => each !== id) : calls.map((call) => call.id);
  }
}

async function stream(response, body, step, nextId) {
  const send = (data) => response.write(`data: ${JSON.stringify(data)}\n\n`);
  const delta = (fields, finish_reason = null) =>
    send({ choices: [{ index: 0, delta: fields, finish_reason }] });
  const halves = (text = "") => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

  response.writeHead(200, { "content-type": "text/event-stream" });
  if (step.chunks) {
    step.chunks.forEach(send);
    return response.end("data: [DONE]\n\n");
  }
  delta({ role: "assistant", content: null });
  for (const reasoning_content of halves(step.thinking)) delta({ reasoning_content });
  for (const detail of step.details ?? []) delta({ reasoning: detail.text, reasoning_details: [detail] });
  for (const content of halves(step.text)) delta({ content });
  for (const [index, { name, input, id = `call_${nextId()}` }] of (step.calls ?? []).entries()) {
    const extra_content =
      step.signature && index === 0 ? { google: { thought_signature: step.signature } } : undefined;
    delta({
      tool_calls: [{ index, id, type: "function", function: { name, arguments: "" }, extra_content }],
    });
    for (const piece of halves(typeof input === "string" ? input : JSON.stringify(input)))
      delta({ tool_calls: [{ index, function: { arguments: piece } }] });
  }

  if (step.stalls) await (step.stalls === true ? once(response, "close") : step.stalls);
  if (step.breaks === "socket") return response.write("\n", () => response.destroy());
  if (step.breaks === "error") send({ error: { type: "server_error", message: "Overloaded" } });
  if (step.breaks) return response.end();
  delta({}, FINISH_REASONS[step.stop] ?? step.stop ?? (step.calls ? "tool_calls" : "stop"));
  const {
    input_tokens: input = Math.ceil(JSON.stringify(body).length / 4),
    output_tokens: completion_tokens = 20,
    cache_read_input_tokens: cached_tokens = undefined,
  } = step.usage ?? {};
  const prompt_tokens = input + (cached_tokens ?? 0);
  send({
    choices: [],
    usage: { prompt_tokens, completion_tokens, prompt_tokens_details: { cached_tokens } },
  });
  response.end("data: [DONE]\n\n");
}
