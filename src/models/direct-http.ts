import { once } from "node:events";
import { type IncomingMessage, request as plainRequest } from "node:http";
import { pipeline, type Readable } from "node:stream";
import { sum } from "../text/counts";

/** Both are the limits of Node's `fetch`. */
const CONNECT_MS = 10_000;
const SILENCE_MS = 5 * 60_000;
const BODILESS = [204, 205, 304];
const CLOSED = ["ECONNRESET", "EPIPE"];

const ignore = (): void => undefined;

/**
 * As much of `fetch` as the SDKs use, over Node's own HTTP client. It sends the pieces of a body without copying them,
 * compiles no WebAssembly, and follows no redirect.
 */
export async function sendDirectly(
  url: string,
  init: RequestInit,
  body: Buffer[],
  connectMs = CONNECT_MS,
): Promise<Response> {
  const isSecure = url.startsWith("https:");
  const request = isSecure ? (await import("node:https")).request : plainRequest;
  const { signal } = init;
  signal?.throwIfAborted();
  const length = sum(body, (piece) => piece.length);
  const outgoing = request(url, {
    method: init.method,
    headers: {
      ...Object.fromEntries(init.headers as Headers),
      "accept-encoding": "identity",
      ...(length > 0 && { "content-length": length }),
    },
    // In place of the default agent's 5 seconds.
    timeout: SILENCE_MS,
  });
  // Node's own `signal` option fails the socket, which is an uncaught error if the answer has just ended.
  const hangUp = (): void => void outgoing.destroy();
  signal?.addEventListener("abort", hangUp);
  outgoing.on("close", () => signal?.removeEventListener("abort", hangUp));
  const timeOut = (): void => void outgoing.destroy(new Error("it timed out"));
  outgoing.on("timeout", timeOut);
  // Node's own limit for connecting ends before the TLS handshake.
  outgoing.on("socket", (socket) => {
    if (!socket.connecting) return;
    const timer = setTimeout(timeOut, connectMs);
    for (const end of [isSecure ? "secureConnect" : "connect", "close"])
      socket.once(end, () => clearTimeout(timer));
  });
  // After the answer has begun, its own stream reports a failure.
  outgoing.on("error", ignore);
  // Node stops listening to the socket once the answer has ended, though a write of the body may yet fail.
  outgoing.on("socket", (socket) => socket.off("error", ignore).on("error", ignore));
  for (const piece of body) outgoing.write(piece);
  let incoming: IncomingMessage;
  try {
    [incoming] = (await once(outgoing.end(), "response")) as [IncomingMessage];
  } catch (error) {
    // Some servers close after each stream without saying so, and the next request can be out before that is seen.
    if (outgoing.reusedSocket && CLOSED.includes((error as NodeJS.ErrnoException).code ?? ""))
      return sendDirectly(url, init, body, connectMs);
    throw error;
  }
  // The rest of a body that the server did not wait for would keep the process alive.
  incoming.on("end", () => outgoing.writableFinished || hangUp());

  const { statusCode: status = 0, headers } = incoming;
  const stream = streamOf(await decompressed(incoming));
  return new Response(BODILESS.includes(status) ? null : stream, {
    status,
    headers: Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]),
  });
}

/** A gateway may compress an answer though it was asked not to. */
async function decompressed(incoming: IncomingMessage): Promise<Readable> {
  const encoding = incoming.headers["content-encoding"]?.toLowerCase() ?? "";
  if (!["gzip", "deflate", "br"].includes(encoding)) return incoming;
  const { createBrotliDecompress, createUnzip } = await import("node:zlib");
  return pipeline(incoming, encoding === "br" ? createBrotliDecompress() : createUnzip(), ignore);
}

function streamOf(incoming: Readable): ReadableStream<Buffer> {
  const chunks = incoming[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void incoming.destroy(),
  });
}
