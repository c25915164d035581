import { createHash } from "node:crypto";

const SMALLEST_CHUNK = 16 * 1024;
export const LARGEST_CHUNK = 256 * 1024;
/** A cut falls where these bits of the rolling hash are clear: every 64 KB, on average. */
const CUT_BITS = 0xffff0000;
const BYTE_VALUES = Int32Array.from({ length: 256 }, (_, byte) =>
  createHash("sha256").update(Buffer.of(byte)).digest().readInt32LE(),
);

/**
 * Cuts a large file where its own bytes say, not at fixed distances. An insertion then changes one chunk and leaves
 * the later ones as they were, so that two versions of the file share nearly all of their chunks.
 */
export function chunksOf(bytes: Buffer): Buffer[] {
  const chunks: Buffer[] = [];
  let start = 0;
  while (bytes.length - start > LARGEST_CHUNK) {
    let end = start + SMALLEST_CHUNK;
    for (let hash = -1; end < start + LARGEST_CHUNK && (hash & CUT_BITS) !== 0; end++)
      hash = ((hash << 1) + (BYTE_VALUES[bytes[end] ?? 0] ?? 0)) | 0;
    chunks.push(bytes.subarray(start, end));
    start = end;
  }
  return [...chunks, bytes.subarray(start)];
}
