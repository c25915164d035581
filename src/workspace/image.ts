import { crc32 } from "node:zlib";

type Size = [width: number, height: number];

export interface ImageInfo {
  format: "png" | "jpeg" | "gif" | "webp";
  /** Missing if the file is cut short or damaged. */
  size?: Size;
}

const FORMATS: [ImageInfo["format"], RegExp, (bytes: Buffer) => Size | undefined][] = [
  ["png", /^89504e470d0a1a0a/, pngSize],
  ["jpeg", /^ffd8ff/, jpegSize],
  ["gif", /^474946383[79]61/, gifSize],
  ["webp", /^52494646.{8}57454250/, webpSize],
];

/** Goes by the bytes. It follows the file's structure to its end, since a model's API rejects a broken image. */
export function inspectImage(bytes: Buffer): ImageInfo | undefined {
  const head = bytes.toString("hex", 0, 12);
  const [format, , sizeOf] = FORMATS.find(([, signature]) => signature.test(head)) ?? [];
  if (!format || !sizeOf) return undefined;
  try {
    const size = sizeOf(bytes);
    return { format, size: size?.includes(0) ? undefined : size };
  } catch {
    // A length in the file led past its end.
    return { format };
  }
}

function pngSize(bytes: Buffer): Size | undefined {
  const chunks: string[] = [];
  for (let at = 8; chunks.at(-1) !== "IEND"; at += 4) {
    const start = at + 4;
    at = start + 4 + bytes.readUInt32BE(at);
    if (bytes.readUInt32BE(at) !== crc32(bytes.subarray(start, at))) return undefined;
    chunks.push(bytes.toString("latin1", start, start + 4));
  }
  const isWhole = chunks[0] === "IHDR" && chunks.includes("IDAT");
  return isWhole ? [bytes.readUInt32BE(16), bytes.readUInt32BE(20)] : undefined;
}

function jpegSize(bytes: Buffer): Size | undefined {
  const [lastPlainFrame, scan] = [0xc2, 0xda];
  let size: Size | undefined;
  for (let at = 2; bytes.readUInt8(at) === 0xff;) {
    const marker = bytes.readUInt8(at + 1);
    if (marker === scan) return bytes.includes("ffd9", at, "hex") ? size : undefined;
    if (marker >= 0xc0 && marker <= lastPlainFrame)
      size = [bytes.readUInt16BE(at + 7), bytes.readUInt16BE(at + 5)];
    at += marker === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
  }
  return undefined;
}

function gifSize(bytes: Buffer): Size | undefined {
  const [extension, frame, trailer] = [0x21, 0x2c, 0x3b];
  const paletteLength = (flags: number): number => (flags & 0x80 ? 6 << (flags & 7) : 0);
  let hasFrame = false;
  for (let at = 13 + paletteLength(bytes.readUInt8(10)); bytes.readUInt8(at) !== trailer; at++) {
    if (bytes[at] !== extension && bytes[at] !== frame) return undefined;
    hasFrame ||= bytes[at] === frame;
    at += bytes[at] === frame ? 11 + paletteLength(bytes.readUInt8(at + 9)) : 2;
    while (bytes.readUInt8(at) > 0) at += bytes.readUInt8(at) + 1;
  }
  return hasFrame ? [bytes.readUInt16LE(6), bytes.readUInt16LE(8)] : undefined;
}

function webpSize(bytes: Buffer): Size | undefined {
  if (bytes.readUInt32LE(4) + 8 > bytes.length) return undefined;
  switch (bytes.toString("latin1", 12, 16)) {
    case "VP8 ":
      return [bytes.readUInt16LE(26) & 0x3fff, bytes.readUInt16LE(28) & 0x3fff];
    case "VP8L":
      return [(bytes.readUInt32LE(21) & 0x3fff) + 1, ((bytes.readUInt32LE(21) >> 14) & 0x3fff) + 1];
    case "VP8X":
      return [bytes.readUIntLE(24, 3) + 1, bytes.readUIntLE(27, 3) + 1];
    default:
      return undefined;
  }
}
