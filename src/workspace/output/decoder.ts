import { isAscii, isUtf8 } from "node:buffer";
import { loadEncodings, utf16Of } from "../encoding";
import { childEnvironment, windowsProgram } from "../processes/environment";
import { outputOf } from "../processes/launch";

export interface OutputDecoder {
  /** Bytes that cannot be judged yet are held back, unless `isLast`. */
  write(bytes: Buffer, isLast?: boolean): string;
}

const LF = 0x0a;
const WIDE_LF = { "utf-16le": Buffer.from([LF, 0]), "utf-16be": Buffer.from([0, LF]) };
/** No text holds this, in any encoding. */
const BINARY = Buffer.alloc(3);
const MOST_HELD = 64 * 1024;

let codePage: Promise<string | undefined> | undefined;

/** The encoding of Windows' console programs, such as `cp936`. */
export function consoleCodePage(): Promise<string | undefined> {
  if (process.platform !== "win32") return Promise.resolve(undefined);
  return (codePage ??= outputOf(windowsProgram("cmd"), ["/d", "/c", "chcp"], {
    env: childEnvironment(),
    timeout: 5000,
  }).then(
    (stdout) => /\d{3,5}/.exec(stdout)?.[0].replace(/^/, "cp"),
    () => undefined,
  ));
}

/**
 * Judges each line by itself, since the programs of one command line need not agree on an encoding.
 * `legacy` is for lines that are neither UTF-8 nor UTF-16. Without it they are taken as GBK or Windows-1252.
 */
export async function createOutputDecoder(legacy?: string): Promise<OutputDecoder> {
  const encodings = await loadEncodings();
  const known = legacy && legacy !== "cp65001" && encodings.exists(legacy) ? legacy : undefined;
  let held = Buffer.alloc(0);
  let wide: ReturnType<typeof utf16Of>;
  let expectsLegacy = known !== undefined;

  /** The first line's length in bytes, which is 0 if more must come first. Sets `wide` for that line. */
  function firstLine(bytes: Buffer, isLast: boolean): number {
    const mustEnd = isLast || bytes.length > MOST_HELD;
    const narrowEnd = bytes.indexOf(LF) + 1;
    const narrow = bytes.subarray(0, narrowEnd || undefined);
    wide = utf16Of(bytes) ?? wide;
    // A NUL on both sides of the line feed: `git log -z` has one after it, too.
    if (!wide && narrowEnd % 2 === 1 && narrow.at(-2) === 0) {
      if (bytes[narrowEnd] === 0) wide = "utf-16le";
      else if (narrowEnd === bytes.length && !mustEnd) return 0;
    }
    const end = wide ? wideLineEnd(bytes, wide) : 0;
    if (wide && bytes.subarray(0, end || undefined).includes(BINARY)) wide = undefined;
    if (wide) {
      if (end > 0) return end;
      const isNarrowAgain =
        !bytes.includes(0) && !utf16Of(bytes) && (mustEnd ? isUtf8(bytes) : endsLine(bytes));
      if (!isNarrowAgain) return mustEnd ? Math.max(bytes.length & ~1, 1) : 0;
      wide = undefined;
    }
    if (narrowEnd > 0) return narrowEnd;
    // A few characters of GBK can pass for UTF-8, where a whole line would not.
    const isDoubtful = expectsLegacy && !isAscii(bytes) && bytes.length <= MOST_HELD;
    return (isLast || isDoubtful ? 0 : plainLength(bytes)) || (mustEnd ? bytes.length : 0);
  }

  return {
    write(chunk, isLast = false) {
      let bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
      let text = "";
      // The usual case, all at once.
      const lines = bytes.subarray(0, bytes.lastIndexOf(LF) + 1);
      let length = !wide && !bytes.includes(0) && isUtf8(lines) ? lines.length : 0;
      for (; bytes.length > 0 && (length ||= firstLine(bytes, isLast)); length = 0) {
        const line = encodings.decode(bytes.subarray(0, length), wide ?? known, "output");
        expectsLegacy ||= !line?.encoding.startsWith("utf");
        text += line?.text ?? "";
        bytes = bytes.subarray(length);
      }
      held = Buffer.from(bytes);
      return text;
    },
  };
}

function wideLineEnd(bytes: Buffer, wide: keyof typeof WIDE_LF): number {
  let index = -1;
  do index = bytes.indexOf(WIDE_LF[wide], index + 1);
  while (index % 2 === 1);
  return index === -1 ? 0 : index + 2;
}

/** A lone line feed may be the first half of a wide one. */
function endsLine(bytes: Buffer): boolean {
  return bytes.length > 1 && bytes.at(-1) === LF && isUtf8(bytes);
}

/** The length less a last character that is cut in two, or 0 if this is not UTF-8 text. */
function plainLength(bytes: Buffer): number {
  if (bytes.includes(0)) return 0;
  const cut = [0, 1, 2, 3].find((count) => isUtf8(bytes.subarray(0, Math.max(bytes.length - count, 0))));
  return cut === undefined ? 0 : Math.max(bytes.length - cut, 0);
}
