import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

export type Block =
  { type: "text"; text: string } | { type: "tool_use"; id: string; name: string; input: object };

export interface Arrival {
  /** The body, as it came off the socket. */
  chunks: Buffer[];
  /** When its last byte arrived, and when the reply before it had been handed to the socket. */
  at: number;
  lastReplyAt: number;
}

const BYTES_PER_TOKEN = 3.5;

/** Speaks the Messages API and, unlike the tests' server, parses no request: its own time would count as the agent's. */
export async function startInstantServer(
  answer: (arrival: Arrival) => Block,
): Promise<{ url: string; close(): void }> {
  let lastReplyAt = NaN;
  const server = createServer((request, response) => {
    const chunks: Buffer[] = [];
    request.on("data", (chunk: Buffer) => chunks.push(chunk));
    request.on("end", () => {
      const at = performance.now();
      if (request.method !== "POST") return void response.writeHead(404).end();
      const bytes = chunks.reduce((sum, { length }) => sum + length, 0);
      stream(response, answer({ chunks, at, lastReplyAt }), Math.ceil(bytes / BYTES_PER_TOKEN), () => {
        lastReplyAt = performance.now();
      });
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

function stream(response: ServerResponse, block: Block, tokens: number, beforeSending: () => void): void {
  const usage = { input_tokens: tokens, output_tokens: 1 };
  const [empty, delta, stop] =
    block.type === "text"
      ? [{ text: "" }, { type: "text_delta", text: block.text }, "end_turn"]
      : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }, "tool_use"];
  const events = [
    { type: "message_start", message: { id: "m", type: "message", role: "assistant", content: [], usage } },
    { type: "content_block_start", index: 0, content_block: { ...block, ...empty } },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: stop }, usage: { output_tokens: 20 } },
    { type: "message_stop" },
  ];
  const text = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
  response.writeHead(200, { "content-type": "text/event-stream" });
  // The write can wake the agent on this very core, so a clock that is read after it would be late.
  beforeSending();
  response.end(text);
}
