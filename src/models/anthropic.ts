import { APIConnectionError, APIError, BaseAnthropic } from "@anthropic-ai/sdk";
import {
  type ContentBlock,
  Messages,
  type MessageStreamParams,
} from "@anthropic-ai/sdk/resources/messages/messages";
import type { ReplyBlock } from "../transcript/events";
import { CLIENT_OPTIONS, PLACEHOLDER_KEY, withoutHeadersIn } from "./client-options";
import { ANTHROPIC_URL, type HttpEndpoint } from "./endpoint";
import { explainError, notAModelServer } from "./errors";
import { type Delta, ModelError, type ModelReply, type Provider, type RequestBody } from "./model";
import { readModelList } from "./model-list";
import { has } from "./quirks";
import { wireBody } from "./wire";

const RUNS_NO_CALLS = ["refusal", "schema_enforcement_failed", "model_context_window_exceeded"];

export function anthropicProvider(endpoint: HttpEndpoint): Provider {
  return {
    streamReply: (body, signal, onDelta) => streamReply(endpoint, body, signal, onDelta),
    listModels(signal, inDetail) {
      const client = connect(endpoint);
      // The vendor's list comes in pages.
      const query = endpoint.url === ANTHROPIC_URL ? { limit: 1000 } : undefined;
      return readModelList(`${endpoint.url}/v1/models`, inDetail, (url, body) =>
        body ? client.post(url, { body, signal }) : client.get(url, { query, signal }),
      );
    },
  };
}

/** The bare client: the full one would bring every other API of the vendor into the bundle. */
function connect(endpoint: HttpEndpoint): BaseAnthropic {
  const { url, key = PLACEHOLDER_KEY, workspaceId } = endpoint;
  const otherServerHeaders = {
    ...withoutHeadersIn("ANTHROPIC_CUSTOM_HEADERS"),
    authorization: `Bearer ${key}`,
    "x-api-key": has(endpoint, "one key header") ? null : key,
  };
  const workspace = has(endpoint, "workspace id") && workspaceId && { "anthropic-workspace-id": workspaceId };
  return new BaseAnthropic({
    ...CLIENT_OPTIONS,
    baseURL: url,
    apiKey: key,
    defaultHeaders: { ...(url !== ANTHROPIC_URL && otherServerHeaders), ...workspace },
    openTelemetry: false,
  });
}

async function streamReply(
  endpoint: HttpEndpoint,
  body: RequestBody,
  signal: AbortSignal,
  onDelta: (delta: Delta) => void,
): Promise<ModelReply> {
  const request = wireBody(body, endpoint) as MessageStreamParams;
  const stream = new Messages(connect(endpoint)).stream(request, { signal });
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
    throw (
      notAModelServer(stream.response, endpoint.url) ??
      explainError(error, { APIError, APIConnectionError }, endpoint, body.model)
    );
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

function toReplyBlock(block: ContentBlock): ReplyBlock[] {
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
