import { crc32 } from "node:zlib";

const SIGNATURE = "89504e470d0a1a0a";
/** A chunk's length, name and checksum. */
const FRAME_BYTES = 12;

/**
 * Viewers skip an optional chunk with a wrong checksum, so servers ship such images unawares, the reference server
 * among them. A model's API may reject one. Any other bytes come back as they are.
 */
export function withoutDamagedExtras(bytes: Buffer): Buffer {
  let at = SIGNATURE.length / 2;
  if (bytes.toString("hex", 0, at) !== SIGNATURE) return bytes;
  const kept = [bytes.subarray(0, at)];
  while (at + FRAME_BYTES <= bytes.length) {
    const end = at + FRAME_BYTES + bytes.readUInt32BE(at);
    if (end > bytes.length) break;
    const isOptional = /[a-z]/.test(bytes.toString("latin1", at + 4, at + 5));
    const isDamaged = bytes.readUInt32BE(end - 4) !== crc32(bytes.subarray(at + 4, end - 4));
    if (!(isOptional && isDamaged)) kept.push(bytes.subarray(at, end));
    at = end;
  }
  return Buffer.concat([...kept, bytes.subarray(at)]);
}
