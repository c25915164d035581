import Anthropic from "@anthropic-ai/sdk";
import type { ReplyBlock } from "../transcript/events";
import { CHECK_URL, explainError } from "./anthropic-errors";
import { ANTHROPIC_URL, type HttpEndpoint } from "./endpoint";
import { type Delta, ModelError, type ModelReply, type Provider, type RequestBody } from "./model";

const RUNS_NO_CALLS = ["refusal", "schema_enforcement_failed", "model_context_window_exceeded"];

export function anthropicProvider(endpoint: HttpEndpoint): Provider {
  return {
    streamReply: (body, signal, onDelta) => streamReply(endpoint, body, signal, onDelta),
    listModels: async (signal) =>
      (await connect(endpoint).models.list({}, { signal })).data.map(({ id }) => ({ id })),
  };
}

function connect({ url, key = "no-key" }: HttpEndpoint): Anthropic {
  // The SDK adds these to every request, though they are meant for the vendor and may hold credentials.
  const vendorHeaders = (process.env.ANTHROPIC_CUSTOM_HEADERS ?? "").match(/^[^:\n]+(?=:)/gm) ?? [];
  const otherServerHeaders = {
    ...Object.fromEntries(vendorHeaders.map((name) => [name.trim(), null])),
    authorization: `Bearer ${key}`,
    "x-api-key": key,
  };
  return new Anthropic({
    baseURL: url,
    // Without a key of ours the SDK would look for one in the environment and in profile files.
    apiKey: key,
    defaultHeaders: url === ANTHROPIC_URL ? undefined : otherServerHeaders,
    // The agent retries, so that the wait is visible and can be stopped.
    maxRetries: 0,
    // A redirect would carry the key to another server.
    fetchOptions: { redirect: "manual" },
    openTelemetry: false,
    logLevel: "off",
  });
}

async function streamReply(
  endpoint: HttpEndpoint,
  body: RequestBody,
  signal: AbortSignal,
  onDelta: (delta: Delta) => void,
): Promise<ModelReply> {
  const stream = connect(endpoint).messages.stream(body as unknown as Anthropic.MessageStreamParams, {
    signal,
  });
  stream.on("text", (text) => onDelta({ kind: "text", text }));
  stream.on("thinking", (text) => onDelta({ kind: "thinking", text }));
  const inputs = new Map<number, string>();
  stream.on("streamEvent", (event) => {
    if (event.type === "content_block_delta" && event.delta.type === "input_json_delta")
      inputs.set(event.index, (inputs.get(event.index) ?? "") + event.delta.partial_json);
  });
  try {
    const { content, stop_reason, usage } = await stream.finalMessage();
    if (!stop_reason) throw new ModelError("passing", "The reply was cut off.");
    // The SDK parses half of a call's input without complaint, and not every server admits to the cut.
    const hidesCut = !RUNS_NO_CALLS.includes(stop_reason) && ![...inputs.values()].every(isWholeJson);
    return {
      content: content.flatMap(toReplyBlock),
      stopReason: hidesCut ? "max_tokens" : stop_reason,
      usage: {
        // Other servers leave out figures that the vendor always sends.
        input: usage.input_tokens ?? 0,
        output: usage.output_tokens ?? 0,
        cacheRead: usage.cache_read_input_tokens ?? undefined,
        cacheWrite: usage.cache_creation_input_tokens ?? undefined,
      },
    };
  } catch (error) {
    const contentType = stream.response?.headers.get("content-type");
    if (contentType && !contentType.includes("event-stream")) {
      throw new ModelError("fatal", `${endpoint.url} did not answer as a model server does. ${CHECK_URL}.`);
    }
    throw explainError(error, endpoint, body.model);
  }
}

function isWholeJson(text: string): boolean {
  try {
    JSON.parse(text.trim() || "{}");
    return true;
  } catch {
    return false;
  }
}

function toReplyBlock(block: Anthropic.ContentBlock): ReplyBlock[] {
  switch (block.type) {
    case "text":
      return block.text?.trim() ? [{ type: "text", text: block.text }] : [];
    case "thinking":
      return [{ type: "thinking", thinking: block.thinking ?? "", signature: block.signature ?? "" }];
    case "redacted_thinking":
      return [{ type: "redacted_thinking", data: block.data }];
    case "tool_use": {
      const isObject = typeof block.input === "object" && block.input !== null && !Array.isArray(block.input);
      const input = isObject ? (block.input as Record<string, unknown>) : {};
      return [{ type: "tool_use", id: String(block.id ?? ""), name: block.name || "unnamed", input }];
    }
    default:
      // The rest come from server tools, and Tally offers none.
      return [];
  }
}
