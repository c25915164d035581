import { once } from "node:events";
import { createServer } from "node:http";
import { faultOf, signThinking } from "./api-rules";
import { CHAT_COMPLETIONS } from "./chat-completions";
import { tokensIn } from "./prompt-cache";
import { responsesApi } from "./responses";
import { VENDOR_RULES } from "./vendor-rules";

export const call = (name, input = {}, id = undefined) => ({ name, input, id });
export const calls = (...list) => ({ calls: list });
export const run = (command, more = {}) => call("run_command", { command, ...more });
export const read = (path, more = {}) => call("read_file", { path, ...more });
export const write = (path, content) => call("write_file", { path, content });
export const edit = (path, old_text, new_text, more = {}) =>
  call("edit_file", { path, old_text, new_text, ...more });
export const todos = (...list) =>
  call("write_todos", { todos: list.map(([content, status, verify]) => ({ content, status, verify })) });

/**
 * A scripted model behind `/v1/messages`, `/v1/chat/completions` and `/v1/responses` that rejects what the real APIs reject.
 * `rules` names further ones, from vendor-rules.ts. What those turn away is in `refusals`, as Tally learns from it.
 *
 * A step is text, a call, a function of the request that returns a step, or an object of:
 * `text`, `thinking`, `calls`, `stop` and `usage` for a reply; `status`, `message` and `headers` for an
 * HTTP error; `breaks` ("socket", "early" or "error") to cut the stream; `stalls` (true or a promise) to
 * hold it open after the content. With `window`, a token is three bytes, and a request must leave room for its
 * `max_tokens`. Claude models think before every reply, as the real ones may. `pages` holds the JSON to give for
 * each other path, or a function that returns it. A step's `tokens` is text that arrives piece by piece, from an async iterable.
 * With `cache`, from prompt-cache.ts, a reply reports that cache's figures, and its request keeps them as `usage`.
 */
export async function startModelServer(
  steps = [],
  {
    key = undefined,
    isBound = undefined,
    window = undefined,
    cache = undefined,
    pages = {},
    rules = [],
  } = {},
) {
  const script = [...steps];
  const requests = [];
  const rejections = [];
  let afterPause = false;
  let serial = 0;
  const protocols = { messages: MESSAGES, "chat/completions": CHAT_COMPLETIONS, responses: responsesApi() };

  async function answer(request, response) {
    const chunks = [];
    for await (const chunk of request) chunks.push(chunk);
    const fail = (status, message, headers = {}) => {
      response.writeHead(status, { "content-type": "application/json", ...headers });
      response.end(JSON.stringify({ type: "error", error: { type: "api_error", message } }));
    };
    if (key && request.headers.authorization !== `Bearer ${key}`) return fail(401, "invalid x-api-key");
    if (request.method === "GET" || request.url in server.pages) {
      server.lookups.push(request.url);
      const page = server.pages[request.url];
      if (!page) return fail(404, "Not found");
      const json = JSON.stringify(typeof page === "function" ? await page() : page);
      return response.writeHead(200, { "content-type": "application/json" }).end(json);
    }
    const protocol =
      protocols[/^\/(?:v1|openai(?:\/v1|\/deployments\/\w+)?)\/([\w/]+)/.exec(request.url)?.[1]];
    if (!protocol) return fail(404, "Not found");

    const raw = Buffer.concat(chunks).toString();
    const body = JSON.parse(raw);
    const received = { raw, body, url: request.url, headers: request.headers, ...protocol.read(body) };
    const refusal = rules.map((name) => VENDOR_RULES[name](received)).find(Boolean);
    if (refusal) {
      server.refusals.push(refusal);
      return Array.isArray(refusal) ? fail(...refusal) : fail(400, refusal);
    }
    requests.push(received);
    const fault = protocol.faultOf(body, { afterPause, isBound });
    const tokens = tokensIn(raw);
    const needed = tokens + (body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens);
    if (needed > window) {
      server.overflows++;
      return fail(400, protocol.overflow(needed, window));
    }
    if (fault) {
      rejections.push(fault);
      return fail(400, fault);
    }
    let step = isSideRequest(body) && server.onSideRequest ? server.onSideRequest : script.shift();
    if (typeof step === "function") step = await step(received);
    if (step === undefined) {
      rejections.push("the script has no more replies");
      return fail(400, "the script has no more replies");
    }
    step = typeof step === "string" ? { text: step } : step.name ? { calls: [step] } : step;
    if (step.status) return fail(step.status, step.message ?? "Scripted failure", step.headers);
    afterPause = step.stop === "pause_turn";
    if (cache) {
      received.usage = cache(body);
      step = { ...step, usage: { ...received.usage, ...step.usage } };
    } else if (window) step = { usage: { input_tokens: tokens }, ...step };
    await protocol.stream(response, body, step, () => ++serial);
  }

  const http = createServer((request, response) =>
    answer(request, response).catch((error) => {
      rejections.push(`the script threw: ${error.stack}`);
      response.destroy();
    }),
  );
  await once(http.listen(0, "127.0.0.1"), "listening");
  const server = {
    url: `http://127.0.0.1:${http.address().port}`,
    requests,
    rejections,
    script,
    refusals: [],
    overflows: 0,
    pages: { "/v1/models": { data: [{ id: "scripted" }], has_more: false }, ...pages },
    lookups: [],
    onSideRequest: undefined,
    close() {
      http.closeAllConnections();
      return new Promise((resolve) => http.close(resolve));
    },
  };
  return server;
}

/** Labels have no tools, a connection test has only its own, and a request for a summary ends with its order. */
export const isSideRequest = ({ tools, messages, input }) =>
  !tools ||
  JSON.stringify(tools[0]).includes('"connection_test"') ||
  /Write the notes and nothing else, in at most \d+ words\."/.test(
    JSON.stringify((messages ?? input).at(-1)),
  );

const MESSAGES = {
  read: (body) => ({ block: blockOf(body), results: resultsOf(body) }),
  overflow: (needed, window) => `prompt is too long: ${needed} tokens > ${window} maximum`,
  faultOf,
  stream,
};

function blockOf({ messages }) {
  return [...(messages.at(-1)?.content ?? [])].find(({ text }) => text?.startsWith("<agent_status>"))?.text;
}

/** The texts of the latest round's tool results. */
function resultsOf({ messages }) {
  const latest = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return latest.flatMap(({ content }) =>
    [...content].flatMap((block) => (block.type === "tool_result" ? [block.content] : [])),
  );
}

async function stream(response, body, step, nextId) {
  const send = (type, data = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
  let index = 0;
  const block = (start, deltas) => {
    send("content_block_start", { index, content_block: start });
    for (const delta of deltas) send("content_block_delta", { index, delta });
    send("content_block_stop", { index: index++ });
  };
  const { output_tokens = 20, ...inputUsage } = step.usage ?? {};
  const usage = { input_tokens: Math.ceil(JSON.stringify(body).length / 4), output_tokens: 1, ...inputUsage };

  response.writeHead(200, { "content-type": "text/event-stream" });
  send("message_start", {
    message: {
      id: `msg_${nextId()}`,
      type: "message",
      role: "assistant",
      model: body.model,
      content: [],
      stop_reason: null,
      usage,
    },
  });
  const thinking = step.thinking ?? (body.thinking ? "Working out the next step." : undefined);
  if (thinking) {
    const signature = step.unsigned
      ? []
      : [{ type: "signature_delta", signature: signThinking(body, nextId()) }];
    block({ type: "thinking", thinking: "", signature: "" }, [
      { type: "thinking_delta", thinking },
      ...signature,
    ]);
  }
  if (step.tokens) {
    send("content_block_start", { index, content_block: { type: "text", text: "" } });
    for await (const text of step.tokens)
      send("content_block_delta", { index, delta: { type: "text_delta", text } });
    send("content_block_stop", { index: index++ });
  }
  if (step.text !== undefined)
    block(
      { type: "text", text: "" },
      halves(step.text).map((text) => ({ type: "text_delta", text })),
    );
  for (const { name, input, id = `toolu_${nextId()}` } of step.calls ?? []) {
    const json = typeof input === "string" ? input : JSON.stringify(input);
    block(
      { type: "tool_use", id, name, input: {} },
      halves(json).map((partial_json) => ({ type: "input_json_delta", partial_json })),
    );
  }

  if (step.stalls) await (step.stalls === true ? once(response, "close") : step.stalls);
  if (step.breaks === "socket") return response.write("\n", () => response.destroy());
  if (step.breaks === "error") send("error", { error: { type: "overloaded_error", message: "Overloaded" } });
  if (!step.breaks) {
    send("message_delta", {
      delta: { stop_reason: step.stop ?? (step.calls ? "tool_use" : "end_turn") },
      usage: { output_tokens },
    });
    send("message_stop");
  }
  response.end();
}
