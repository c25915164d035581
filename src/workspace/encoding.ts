import { isAscii, isUtf8 } from "node:buffer";

export interface TextFormat {
  /** `utf-8`, `utf-16le`, `utf-16be`, or another name that iconv-lite knows. */
  encoding: string;
  bom: boolean;
}

export interface DecodedText extends TextFormat {
  /** Without the BOM. */
  text: string;
  /** How many bytes the text and its BOM stand for. */
  length: number;
}

/**
 * What the bytes are. A `part` of a file may end inside a character, which is then left out. `output` is a line that
 * a program printed: it is never written back, so it is read even if it is damaged.
 */
type Extent = "file" | "part" | "last part" | "output";

export const PLAIN_UTF8: TextFormat = { encoding: "utf-8", bom: false };

/** Loaded on demand, as it is large and UTF-8 does without it. */
let iconv: typeof import("iconv-lite");

/**
 * Turns bytes into text, or returns nothing for a binary file. `preferred` comes before any guess. A file's encoding
 * is only chosen if it gives the same bytes back, so even a wrong guess cannot change bytes outside an edit.
 */
export async function decodeText(
  bytes: Buffer,
  preferred?: string,
  extent: Extent = "file",
): Promise<DecodedText | undefined> {
  if ((preferred ?? "utf-8") !== "utf-8" || !isUtf8(bytes)) await loadEncodings();
  return decode(bytes, preferred, extent);
}

export async function decodePart(
  bytes: Buffer,
  preferred: string,
  isLast: boolean,
): ReturnType<typeof decodeText> {
  const part = await decodeText(bytes, preferred, isLast ? "last part" : "part");
  return part?.bom ? { ...part, text: `\uFEFF${part.text}` } : part;
}

/** Gives `decodeText` in a form that need not be awaited, for streams. */
export async function loadEncodings(): Promise<{ decode: typeof decode; exists(name: string): boolean }> {
  iconv ??= (await import("iconv-lite")).default;
  return { decode, exists: (name) => iconv.encodingExists(name) };
}

/** Returns nothing if the encoding cannot hold the text. */
export async function encodeText(text: string, { encoding, bom }: TextFormat): Promise<Buffer | undefined> {
  const whole = bom ? `\uFEFF${text}` : text;
  if (encoding === "utf-8") return whole.isWellFormed() ? Buffer.from(whole) : undefined;
  await loadEncodings();
  const bytes = iconv.encode(whole, encoding);
  return textOf(bytes, encoding) === whole && !hasUnassigned(whole, encoding) ? bytes : undefined;
}

/** The UTF-16 that a file's first bytes declare, if any. */
export function utf16Of(head: Buffer): "utf-16le" | "utf-16be" | undefined {
  if (head[0] === 0xff && head[1] === 0xfe) return "utf-16le";
  return head[0] === 0xfe && head[1] === 0xff ? "utf-16be" : undefined;
}

function decode(bytes: Buffer, preferred: string | undefined, extent: Extent): DecodedText | undefined {
  for (const encoding of candidates(bytes, preferred, extent))
    for (const cut of extent === "part" ? [0, 1, 2, 3] : [0]) {
      const kept = bytes.subarray(0, bytes.length - cut);
      const text = textOf(kept, encoding);
      if (extent !== "output" && !givesBack(text, encoding, kept)) continue;
      if (extent === "part" && !text.isWellFormed()) continue;
      const bom = text.startsWith("\uFEFF");
      return { text: bom ? text.slice(1) : text, encoding, bom, length: kept.length };
    }
  return undefined;
}

function* candidates(bytes: Buffer, preferred: string | undefined, extent: Extent): Generator<string> {
  const isPart = extent.endsWith("part");
  if (extent === "file") {
    const utf16 = utf16Of(bytes);
    if (utf16) yield utf16;
    // PDF is the one common binary format that may run for long without a NUL.
    const isBinaryPdf = bytes.toString("latin1", 0, 5) === "%PDF-" && !isUtf8(bytes);
    if (utf16 || bytes.subarray(0, 8192).includes(0) || isBinaryPdf) return;
    // Other text is next to never valid UTF-8 by chance, so only plain ASCII leaves room for a preference.
    if (preferred && !preferred.startsWith("utf") && (isAscii(bytes) || !isUtf8(bytes))) yield preferred;
    yield "utf-8";
  } else if (isPart || preferred?.startsWith("utf")) yield preferred ?? "utf-8";
  else if (isUtf8(bytes) || isDamagedUtf8(bytes)) yield "utf-8";
  else if (preferred) yield preferred;
  yield looksLikeGbk(bytes) || (isPart && looksLikeGbk(bytes.subarray(0, -1))) ? "gbk" : "windows-1252";
  yield "latin1";
}

function textOf(bytes: Buffer, encoding: string): string {
  return encoding === "utf-8" ? bytes.toString() : iconv.decode(bytes, encoding, { stripBOM: false });
}

function givesBack(text: string, encoding: string, bytes: Buffer): boolean {
  if (encoding === "utf-8") return isUtf8(bytes);
  return !hasUnassigned(text, encoding) && iconv.encode(text, encoding).equals(bytes);
}

/** iconv-lite maps U+FFFD to an unassigned byte and back, which would pass for a round trip. */
function hasUnassigned(text: string, encoding: string): boolean {
  return !encoding.startsWith("utf") && text.includes("\uFFFD");
}

/** Common Chinese characters are two high bytes; accented Latin letters mostly stand alone. */
function looksLikeGbk(bytes: Buffer): boolean {
  let balance = 0;
  for (let index = 0; index < bytes.length; index++) {
    if ((bytes[index] ?? 0) < 0x80) continue;
    const trail = bytes[++index] ?? 0;
    if (trail < 0x40) return false;
    balance += trail >= 0xa1 ? 1 : -3;
  }
  return balance > 0;
}

/** As `cut` and `head -c` leave it. Other encodings seldom give a three-byte character by chance. */
function isDamagedUtf8(bytes: Buffer): boolean {
  let balance = 0;
  for (const each of bytes.toString()) balance += each === "\uFFFD" ? -1 : each >= "\u0800" ? 1 : 0;
  return balance > 0;
}
