import { APIError } from "openai";
import type { Response, ResponseOutputItem, ResponseStreamEvent } from "openai/resources/responses/responses";
import type { ReplyBlock } from "../transcript/events";
import { carry } from "./carried";
import { type Delta, MALFORMED_CALL, ModelError, type ModelReply } from "./model";
import { parseInput, toUsage } from "./openai-reply";

const WHY_INCOMPLETE = new Map([
  ["max_output_tokens", "max_tokens"],
  ["content_filter", "refusal"],
]);

export async function readResponse(
  events: AsyncIterable<ResponseStreamEvent>,
  onDelta: (delta: Delta) => void,
): Promise<ModelReply> {
  const items: ResponseOutputItem[] = [];
  let ended: Partial<Response> | undefined;
  for await (const event of events) {
    switch (event.type) {
      case "response.output_text.delta":
      case "response.refusal.delta":
        onDelta({ kind: "text", text: event.delta });
        break;
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        onDelta({ kind: "thinking", text: event.delta });
        break;
      case "response.output_item.done":
        items.push(event.item);
        break;
      case "response.completed":
      case "response.incomplete":
        ended = event.response;
        break;
      case "response.failed":
        throw failure(event.response.error ?? { message: "The response failed." });
      case "error":
        throw failure(event);
      default:
    }
  }
  if (!ended) throw new ModelError("passing", "The reply was cut off.");
  // Some servers give the items only as they finish, and some only at the end.
  const output = items.length >= (ended.output?.length ?? 0) ? items : (ended.output ?? []);
  const calls = output.filter((item) => item.type === "function_call");
  const isMalformed = calls.some((call) => !parseInput(call.arguments ?? ""));
  const ending = isMalformed ? MALFORMED_CALL : calls.length > 0 ? "tool_use" : "end_turn";
  const { status, incomplete_details, usage } = ended;
  return {
    content: output.flatMap(toBlocks),
    stopReason:
      status === "incomplete"
        ? (WHY_INCOMPLETE.get(incomplete_details?.reason ?? "") ?? "max_tokens")
        : ending,
    usage: usage ? toUsage(usage.input_tokens, usage.output_tokens, usage.input_tokens_details) : undefined,
  };
}

function failure({ code, message }: { code?: string | null; message: string }): Error {
  const type = code?.startsWith("invalid_") ? "invalid_request_error" : undefined;
  return new APIError(undefined, { type, code, message }, undefined, undefined);
}

function toBlocks(item: ResponseOutputItem): ReplyBlock[] {
  switch (item.type) {
    case "reasoning": {
      const { type, id, summary = [], content, encrypted_content } = item;
      const thinking = [...summary, ...(content ?? [])].map(({ text }) => text).join("\n\n");
      return [
        ...(thinking ? [{ type: "thinking", thinking, signature: "" } as const] : []),
        ...(encrypted_content ? [carry({ item: { type, id, summary, encrypted_content } })] : []),
      ];
    }
    case "message": {
      const text = item.content.map((part) => (part.type === "refusal" ? part.refusal : part.text)).join("");
      return text.trim()
        ? [...(item.phase ? [carry({ phase: item.phase })] : []), { type: "text", text }]
        : [];
    }
    case "function_call": {
      const input = parseInput(item.arguments ?? "") ?? {};
      return [{ type: "tool_use", id: item.call_id ?? "", name: item.name || "unnamed", input }];
    }
    default:
      // The rest come from the server's own tools, and Tally offers none.
      return [];
  }
}
