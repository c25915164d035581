import { backwards } from "../../text/clip";
import { quoteWhole } from "../../text/quote";
import { estimateTokens, fitTokens } from "../../text/tokens";
import type { OutputFile } from "./files";

const HEAD_BYTES = 6000;
const TAIL_BYTES = 10_000;
const MAX_BYTES = HEAD_BYTES + TAIL_BYTES;
const HEAD_SHARE = HEAD_BYTES / MAX_BYTES;
/** Longer than two drawings of any progress bar. */
const MOST_HELD = 4096;
/** How much may be given up so that a cut falls between lines. */
const LINE_SLACK = 200;
/** The note's cost is rounded up to this, so that a longer file name does not move the cuts. */
const NOTE_STEP = 32;

export interface OutputBuffer {
  add(text: string): void;
  /** The output since the last call. If that is too long, its start and end around a note that names its file. */
  take(maxTokens: number): string;
}

/** Keeps a process's output for the model, in constant memory. */
export function createOutputBuffer(newFile: () => OutputFile): OutputBuffer {
  /** The unfinished line, which may yet be drawn again. */
  let held = "";
  let head = "";
  /** The whole output, for as long as there is no file. */
  let tail = "";
  let total = 0;
  let file: OutputFile | undefined;

  function keep(drawn: string): void {
    const text = drawn.replaceAll("\r", "\n");
    total += text.length;
    if (head.length < HEAD_BYTES) head += text.slice(0, HEAD_BYTES - head.length);
    file?.append(text);
    tail += text;
    // Not at every piece, as cutting a string copies it.
    if (tail.length <= 2 * MAX_BYTES) return;
    save();
    tail = tail.slice(-TAIL_BYTES - LINE_SLACK);
  }

  function save(): OutputFile {
    if (!file) (file = newFile()).append(tail);
    return file;
  }

  function cutToFit(maxTokens: number): string {
    const where = describeFile(save());
    const noteTokens = estimateTokens(noteOn(total, HEAD_BYTES, where));
    const room = Math.max(maxTokens - Math.ceil(noteTokens / NOTE_STEP) * NOTE_STEP, 0);
    const start = fitStart(head, HEAD_BYTES, room * HEAD_SHARE);
    const rest = tail.slice(Math.max(start.length - (total - tail.length), 0)).trimEnd();
    const end = backwards(fitStart(backwards(rest), TAIL_BYTES, room * (1 - HEAD_SHARE)));
    const leftOut = total - start.length - end.length - (tail.length - tail.trimEnd().length);
    if (leftOut <= 0) return (start + end).trimEnd();
    const note = noteOn(leftOut, start.split("\n").length, where);
    return [start.replace(/\n$/, ""), note, end.replace(/^\n/, "")].filter(Boolean).join("\n");
  }

  return {
    add(piece) {
      let text = held + piece;
      // The last drawing may be unfinished, and is judged with the next piece.
      const judged = Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r"));
      if (text.includes("\r"))
        text = text.slice(0, judged).split("\n").map(withoutRedraws).join("\n") + text.slice(judged);
      let end = Math.max(text.lastIndexOf("\n") + 1, text.length - MOST_HELD);
      if (/[\udc00-\udfff]/.test(text.charAt(end))) end--;
      held = text.slice(end);
      if (end > 0) keep(text.slice(0, end));
    },
    take(maxTokens) {
      keep(withoutRedraws(held));
      const whole = tail.trimEnd();
      const fits = !file && Buffer.byteLength(whole) <= MAX_BYTES && estimateTokens(whole) <= maxTokens;
      const text = fits || (!file && whole.length <= LINE_SLACK) ? whole : cutToFit(maxTokens);
      [held, head, tail, total, file] = ["", "", "", 0, undefined];
      return text;
    },
  };
}

/**
 * Of a progress bar's drawings, which differ in no letter but their units, only the last is kept. Other text that
 * is written over stays: it may be a warning, or a file with old line ends.
 */
function withoutRedraws(line: string): string {
  if (!line.includes("\r")) return line;
  const drawings = line.split("\r").filter((drawing) => drawing.trim());
  const words = drawings.map((drawing) => drawing.replace(/\d ?[a-z]{1,3}\b|\P{L}/giu, ""));
  return drawings.filter((_, index) => words[index] !== words[index + 1]).join("\r");
}

function fitStart(text: string, maxBytes: number, maxTokens: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxBytes));
  const part = fitTokens(text.slice(0, read), maxTokens).replace(/[\ud800-\udbff]$/, "");
  const lineEnd = part.lastIndexOf("\n") + 1;
  return lineEnd > 0 && part.length - lineEnd <= LINE_SLACK ? part.slice(0, lineEnd) : part;
}

/** `steady` in text/hash.ts matches this wording, so the two must change together. */
function noteOn(count: number, line: number, where: string): string {
  return `[${count} characters left out, from line ${line}. ${where}]`;
}

function describeFile({ path, bytes, shortBecause }: OutputFile): string {
  if (!shortBecause) return `The full output is in ${quoteWhole(path)}`;
  if (bytes === 0) return `They were not saved (${shortBecause})`;
  return `Only the first ${bytes} bytes (${shortBecause}) are in ${quoteWhole(path)}`;
}
