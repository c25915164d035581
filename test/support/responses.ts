import { blockIn } from "./chat-completions";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { tokensIn } from "./prompt-cache";

const PARAMETERS = [
  ...["model", "instructions", "input", "tools", "max_output_tokens", "reasoning", "include"],
  ...["prompt_cache_options", "store", "stream"],
];
const WHY_INCOMPLETE = { max_tokens: "max_output_tokens", refusal: "content_filter" };
const seal = (id) => createHash("sha256").update(id).digest("base64");
const textOf = (parts) => (typeof parts === "string" ? parts : parts.map(({ text = "" }) => text).join(""));
const isReply = ({ role, type }) => role === "assistant" || type === "function_call";

/** The Responses API's side of the scripted model. It stores nothing, and caches as GPT-5.6 does. */
export function responsesApi() {
  const cache = new Set();
  return {
    read({ input }) {
      const last = input.at(-1);
      const latest = input.slice(input.findLastIndex(isReply) + 1);
      return {
        block: last.role === "user" ? blockIn(last.content) : undefined,
        results: latest.flatMap(({ output }) => (output === undefined ? [] : textOf(output))),
      };
    },
    overflow: () => "Your input exceeds the context window of this model.",
    faultOf: (body) => parameterFault(body) ?? body.input.map(itemFault).find(Boolean),
    stream: (response, body, step, nextId) => stream(response, body, step, nextId, cached(body, cache)),
  };
}

function parameterFault(body) {
  const stray = Object.keys(body).find((name) => !PARAMETERS.includes(name));
  if (stray) return `Unknown parameter: '${stray}'.`;
  if (body.store !== false) return "This organization stores nothing.";
  if (!(body.max_output_tokens >= 16)) return "Invalid 'max_output_tokens': below the minimum value.";
  if (/^gpt-4/.test(body.model) && body.include) return "Encrypted content is not supported with this model.";
  if (/^gpt-(4|5$|5\.[1-5])/.test(body.model) && /prompt_cache_/.test(JSON.stringify(body)))
    return "prompt_cache_options is not supported on this model.";
  const tool = body.tools?.find(({ type, name, strict }) => type !== "function" || !name || strict !== false);
  return tool && `Invalid schema for function '${tool.name}'.`;
}

function itemFault(item, index, all) {
  const { type = "message", role, content, call_id } = item;
  const pair = (other) => all.findIndex((each) => each.type === other && each.call_id === call_id);
  if (type === "function_call")
    return pair("function_call_output") > index
      ? undefined
      : `No tool output found for function call ${call_id}.`;
  if (type === "function_call_output" && pair("function_call") === -1)
    return `No tool call found for ${call_id}.`;
  if (type === "reasoning") {
    if (!Array.isArray(item.summary)) return `Missing required parameter: 'input[${index}].summary'.`;
    if (item.encrypted_content !== seal(item.id)) return "invalid_encrypted_content";
    return isReply(all[index + 1] ?? {})
      ? undefined
      : "Reasoning was provided without its required following item.";
  }
  if (item.id) return `Item with id '${item.id}' is unknown, as \`store\` is false.`;
  const parts = content ?? item.output;
  if (!parts?.length) return `input[${index}] is empty`;
  const isValid = (part) =>
    role !== "assistant" &&
    (part.type === "input_text" ? part.text : part.detail && /^data:image/.test(part.image_url));
  return typeof parts === "string" || parts.every(isValid) ? undefined : `Invalid part in input[${index}].`;
}

/** It reads only what an earlier request wrote, and writes only at breakpoints: the given ones, or the last message. */
function cached({ instructions, tools, input, prompt_cache_options: options }, cache) {
  const unmarked = (key, value) => (key === "prompt_cache_breakpoint" ? undefined : value);
  const prefixes = input.map((_, at) =>
    JSON.stringify([instructions, tools, input.slice(0, at + 1)], unmarked),
  );
  const isMarked = (at) =>
    JSON.stringify(input[at]).includes('"prompt_cache_breakpoint"') ||
    (options?.mode !== "explicit" && at === input.length - 1);
  const marked = prefixes.filter((_, at) => isMarked(at));
  const read = tokensIn(prefixes.findLast((prefix) => cache.has(prefix)) ?? "");
  for (const prefix of marked) cache.add(prefix);
  return {
    input_tokens: tokensIn(prefixes.at(-1)),
    input_tokens_details: {
      cached_tokens: read,
      cache_write_tokens: Math.max(tokensIn(marked.at(-1) ?? "") - read, 0),
    },
  };
}

async function stream(response, body, step, nextId, usage) {
  const send = (type, data) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const output = [];
  const done = (item) => send("response.output_item.done", { item, output_index: output.push(item) - 1 });
  response.writeHead(200, { "content-type": "text/event-stream" });
  send("response.created", { response: { status: "in_progress", output: [] } });
  if (step.thinking) {
    const id = `rs_${nextId()}`;
    send("response.reasoning_summary_text.delta", { delta: step.thinking });
    const encrypted_content = body.include?.includes("reasoning.encrypted_content") ? seal(id) : null;
    done({
      type: "reasoning",
      id,
      summary: [{ type: "summary_text", text: step.thinking }],
      encrypted_content,
    });
  }
  if (step.text !== undefined) {
    send("response.output_text.delta", { delta: step.text });
    const content = [{ type: "output_text", text: step.text }];
    const phase = step.calls ? "commentary" : "final_answer";
    done({ type: "message", id: `msg_${nextId()}`, role: "assistant", phase, content });
  }
  for (const { name, input, id = `call_${nextId()}` } of step.calls ?? []) {
    const json = typeof input === "string" ? input : JSON.stringify(input);
    done({ type: "function_call", id: `fc_${nextId()}`, call_id: id, name, arguments: json });
  }
  if (step.stalls) await (step.stalls === true ? once(response, "close") : step.stalls);
  if (step.breaks === "error")
    send("response.failed", { response: { error: { code: "server_error", message: "Overloaded" } } });
  const reason = WHY_INCOMPLETE[step.stop];
  const status = reason ? "incomplete" : "completed";
  if (!step.breaks)
    send(`response.${status}`, {
      response: {
        status,
        output,
        incomplete_details: reason && { reason },
        usage: { ...usage, output_tokens: 20 },
      },
    });
  response.end();
}
