import { isAscii, isUtf8 } from "node:buffer";

export interface TextFormat {
  /** `utf-8`, `utf-16le`, `utf-16be`, or another name that iconv-lite knows. */
  encoding: string;
  bom: boolean;
}

export interface DecodedText extends TextFormat {
  text: string;
}

export type Utf16 = "utf-16le" | "utf-16be";

export const PLAIN_UTF8: TextFormat = { encoding: "utf-8", bom: false };

/**
 * Returns nothing for a binary file. An encoding is only chosen if it gives the same bytes back,
 * so even a wrong guess cannot change bytes outside an edit. `preferred` comes before any guess.
 */
export async function decodeText(bytes: Buffer, preferred?: string): Promise<DecodedText | undefined> {
  for (const encoding of candidates(bytes, preferred)) {
    const whole = await decodeAs(bytes, encoding);
    if (encoding !== "utf-8" && !(await encodeAs(whole, encoding)).equals(bytes)) continue;
    const bom = whole.startsWith("\uFEFF");
    return { text: bom ? whole.slice(1) : whole, encoding, bom };
  }
  return undefined;
}

/**
 * Decodes a stretch of a file in `preferred`, or else by a guess. Unless the file ends there, a last character that
 * is cut in two is left out of `text` and `length`. Returns nothing if no encoding fits.
 */
export async function decodePart(
  bytes: Buffer,
  preferred: string,
  isLast: boolean,
): Promise<{ text: string; encoding: string; length: number } | undefined> {
  const isGbk = !isUtf8(bytes) && (looksLikeGbk(bytes) || looksLikeGbk(bytes.subarray(0, -1)));
  for (const encoding of [preferred, isGbk ? "gbk" : "windows-1252", "latin1"]) {
    for (const cut of isLast ? [0] : [0, 1, 2, 3]) {
      const part = bytes.subarray(0, bytes.length - cut);
      if (encoding === "utf-8" && !isUtf8(part)) continue;
      const text = await decodeAs(part, encoding);
      if (encoding === "utf-8" || (text.isWellFormed() && (await encodeAs(text, encoding)).equals(part)))
        return { text, encoding, length: part.length };
    }
  }
  return undefined;
}

/** The UTF-16 that a file's first bytes declare, if any. */
export function utf16Of(head: Buffer): Utf16 | undefined {
  if (head[0] === 0xff && head[1] === 0xfe) return "utf-16le";
  return head[0] === 0xfe && head[1] === 0xff ? "utf-16be" : undefined;
}

/** Returns nothing if the encoding cannot hold the text. */
export async function encodeText(text: string, { encoding, bom }: TextFormat): Promise<Buffer | undefined> {
  const whole = bom ? `\uFEFF${text}` : text;
  const bytes = await encodeAs(whole, encoding);
  // iconv-lite maps U+FFFD to an unassigned byte and back, which would pass for a round trip.
  if (!encoding.startsWith("utf") && whole.includes("\uFFFD")) return undefined;
  return (await decodeAs(bytes, encoding)) === whole ? bytes : undefined;
}

function candidates(bytes: Buffer, preferred?: string): string[] {
  const utf16 = utf16Of(bytes);
  if (utf16) return [utf16];
  if (bytes.subarray(0, 8192).includes(0) || isBinaryPdf(bytes)) return [];
  const legacy = preferred && !preferred.startsWith("utf") ? [preferred] : [];
  // Other text is next to never valid UTF-8 by chance, so only plain ASCII leaves room for a preference.
  if (isUtf8(bytes)) return [...(isAscii(bytes) ? legacy : []), "utf-8"];
  return [...legacy, looksLikeGbk(bytes) ? "gbk" : "windows-1252", "latin1"];
}

/** The one common binary format that may run for long without a NUL. */
function isBinaryPdf(bytes: Buffer): boolean {
  return bytes.toString("latin1", 0, 5) === "%PDF-" && !isUtf8(bytes);
}

/** Common Chinese characters are two high bytes; accented Latin letters mostly stand alone. */
export function looksLikeGbk(bytes: Buffer): boolean {
  let balance = 0;
  for (let index = 0; index < bytes.length; index++) {
    if ((bytes[index] ?? 0) < 0x80) continue;
    const trail = bytes[++index] ?? 0;
    if (trail < 0x40) return false;
    balance += trail >= 0xa1 ? 1 : -3;
  }
  return balance > 0;
}

async function decodeAs(bytes: Buffer, encoding: string): Promise<string> {
  if (encoding === "utf-8") return bytes.toString("utf8");
  const { default: iconv } = await import("iconv-lite");
  const text = iconv.decode(bytes, encoding, { stripBOM: false });
  return encoding.startsWith("utf") ? text : text.replaceAll("\uFFFD", "?");
}

async function encodeAs(text: string, encoding: string): Promise<Buffer> {
  if (encoding === "utf-8") return Buffer.from(text);
  const { default: iconv } = await import("iconv-lite");
  return iconv.encode(text, encoding);
}
