import type { IncomingMessage } from "node:http";
import { pipeline, type Readable } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { quote } from "../text/quote";
import { WebError } from "./errors";

/** The body once it is unpacked, or its first `maxBytes`. */
export async function readBody(
  response: IncomingMessage,
  maxBytes: number,
): Promise<{ bytes: Buffer; isCut: boolean }> {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of unpacked(response) as AsyncIterable<Buffer>) {
    pieces.push(piece);
    if ((size += piece.length) > maxBytes) break;
  }
  return { bytes: Buffer.concat(pieces, Math.min(size, maxBytes)), isCut: size > maxBytes };
}

function unpacked(response: IncomingMessage): Readable {
  const packing = response.headers["content-encoding"]?.toLowerCase() || "identity";
  if (packing === "identity" || response.headers["content-length"] === "0") return response;
  if (!/^((x-)?gzip|deflate|br)$/.test(packing))
    throw new WebError("unsupported", `It is packed as ${quote(packing)}.`, "Use another source.");
  // A failure reaches whoever reads the stream.
  return pipeline(response, packing === "br" ? createBrotliDecompress() : createUnzip(), () => undefined);
}
