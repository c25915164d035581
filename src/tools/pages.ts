import { plural } from "../text/counts";
import { fitTokens } from "../text/tokens";
import { REACH } from "../transcript/private-keys";
import { decodePart, encodeText } from "../workspace/encoding";
import { findLine } from "../workspace/large-file";
import { binaryFile, type Target, type TextFile } from "./file-access";
import { roomIn } from "./fit";
import { numbered } from "./line-numbers";
import { type ToolContext, ToolError } from "./tool";

const MAX_LINES = 2000;
const MAX_CHARACTERS = 40_000;
/** More than a page in any encoding, so that a line which is cut off at its end never looks whole. */
const WINDOW_BYTES = 128 * 1024;

export interface Page {
  text: string;
  /** Says what was left out, and how to go on. */
  footer?: string;
}

export interface Source {
  target: Target;
  size: number;
  encoding: string;
  read(start: number, length: number): Promise<Buffer>;
  /** Missing for a file that is too large to load. */
  whole?: TextFile;
  /** For a notebook that is shown as cells: what begins the lines that are no source. */
  mark?: string;
}

type PageContext = Pick<ToolContext, "maxTokens" | "signal" | "keys">;

/** The text from the start of a line on. */
interface Stretch {
  /** What precedes it, since a secret may begin there. */
  before: string;
  text: string;
  totalLines?: number;
  /** The byte that follows this start of `text`. */
  byteAfter(part: string): Promise<number>;
}

export async function pageOfLines(
  source: Source,
  first: number,
  limit: number | undefined,
  context: PageContext,
  withNumbers = false,
): Promise<Page> {
  const { signal } = context;
  const stretch = source.whole ? loadedFrom(source.whole, first) : await scannedFrom(source, first, signal);
  const { fitting, show: showPlain } = fit(stretch, context);
  const show = (part: string): string => (withNumbers ? numbered(showPlain(part), first) : showPlain(part));
  const whole = fitting === stretch.text ? fitting : fitting.slice(0, fitting.lastIndexOf("\n") + 1);
  if (whole === "" && fitting !== "") {
    const next = await stretch.byteAfter(fitting);
    return { text: show(fitting), footer: `Line ${first} is cut. Go on with byte_offset ${next}.` };
  }
  const room = withNumbers ? linesWithin(numbered(whole, first), roomIn(context.maxTokens)) : Infinity;
  const { text, count } = firstLines(whole, Math.min(limit ?? MAX_LINES, MAX_LINES, room));
  const isEnd = text.length === stretch.text.length;
  if (isEnd && first === 1) return { text: show(text) };
  const last = first + count - 1;
  const total = stretch.totalLines ?? (isEnd ? last : `a file of ${source.size} bytes`);
  return {
    text: show(text),
    footer: `Lines ${first}-${last} of ${total}.${isEnd ? "" : ` Go on with offset ${last + 1}.`}`,
  };
}

export async function pageOfBytes(source: Source, offset: number, context: PageContext): Promise<Page> {
  const { size } = source;
  if (offset >= size)
    throw new ToolError("invalid_input", `The file has only ${size} bytes.`, "Use a smaller byte_offset.");
  const start = await characterFrom(source, offset);
  const stretch = await stretchAt(source, start);
  const { fitting, show } = fit(stretch, context);
  const end = await stretch.byteAfter(fitting);
  return {
    text: show(fitting),
    footer: `Bytes ${start}-${end} of ${size}.${end < size ? ` Go on with byte_offset ${end}.` : ""}`,
  };
}

function linesWithin(text: string, tokens: number): number {
  const start = fitTokens(text, tokens);
  return start === text ? Infinity : start.split("\n").length - 1;
}

/** An empty text counts as one line. */
function firstLines(text: string, most: number): { text: string; count: number } {
  let end = 0;
  let count = 0;
  do end = text.indexOf("\n", end) + 1 || text.length;
  while (++count < most && end < text.length);
  return { text: text.slice(0, end), count };
}

/** The start of the stretch that fits a page, and how to show a start of that. It parts no surrogate pair, CRLF or key. */
function fit(
  { before, text }: Stretch,
  { maxTokens, keys }: PageContext,
): { fitting: string; show: (part: string) => string } {
  const around = before + text.slice(0, MAX_CHARACTERS + REACH);
  const spans = keys.find(around);
  const start = fitTokens(text.slice(0, MAX_CHARACTERS), roomIn(maxTokens));
  const cut = before.length + start.length;
  const [, end] = spans.find(([from, to]) => from < cut && cut < to) ?? [];
  const clean = start.length === text.length ? text : start.replace(/[\ud800-\udbff\r]$/, "");
  return {
    fitting: end ? around.slice(before.length, end) : clean,
    show: ({ length }) => keys.redact(around, before.length, before.length + length, spans),
  };
}

function loadedFrom(file: TextFile, first: number): Stretch {
  const { text } = file;
  let [totalLines, start] = [0, 0];
  for (let at = 0; at < text.length; at = text.indexOf("\n", at) + 1 || text.length)
    if (++totalLines === first) start = at;
  if (first > Math.max(totalLines, 1)) throw pastTheEnd(totalLines);
  return {
    before: text.slice(Math.max(start - REACH, 0), start),
    text: text.slice(start),
    totalLines,
    byteAfter: async (part) => (await encodeText(text.slice(0, start) + part, file))?.length ?? 0,
  };
}

async function scannedFrom(source: Source, first: number, signal: AbortSignal): Promise<Stretch> {
  const found = await findLine(source.target.file, source.encoding, first, signal);
  if ("lines" in found) throw pastTheEnd(found.lines);
  return stretchAt(source, found.start);
}

async function stretchAt(source: Source, start: number): Promise<Stretch> {
  const bytes = await source.read(start, WINDOW_BYTES);
  const part = await decodePart(bytes, source.encoding, bytes.length < WINDOW_BYTES);
  if (!part) throw binaryFile(source.target, source.size);
  const bom = start === 0 && part.text.startsWith("\uFEFF");
  const from = Math.max(start - 2 * REACH, 0);
  // Secrets are ASCII, so it does no harm if other characters are garbled here.
  const decoder = new TextDecoder(source.encoding.startsWith("utf-16") ? source.encoding : "utf-8");
  return {
    before: decoder.decode(await source.read(from, start - from)),
    text: bom ? part.text.slice(1) : part.text,
    byteAfter: async (text) => start + ((await encodeText(text, { ...part, bom }))?.length ?? part.length),
  };
}

/** A byte offset that the model chose may fall inside a character. */
async function characterFrom(source: Source, offset: number): Promise<number> {
  const { encoding } = source;
  const start = encoding.startsWith("utf-16") ? offset - (offset % 2) : offset;
  const next = (await source.read(start, 3)).toString("hex");
  const rests: Record<string, RegExp> = {
    "utf-8": /^([89ab].)*/,
    "utf-16le": /^..d[c-f]/,
    "utf-16be": /^d[c-f]../,
  };
  return start + (rests[encoding]?.exec(next)?.[0].length ?? 0) / 2;
}

function pastTheEnd(lines: number): ToolError {
  return new ToolError(
    "invalid_input",
    `The file has only ${plural(lines, "line")}.`,
    "Use a smaller offset.",
  );
}
