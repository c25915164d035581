import { stripVTControlCharacters } from "node:util";

const HEAD = 6000;
const TAIL = 10_000;

export interface OutputBuffer {
  add(text: string): void;
  /** The output since the last call. */
  take(): string;
}

/** Keeps the start and the end of a process's output, in constant memory. */
export function createOutputBuffer(): OutputBuffer {
  let head = "";
  let tail = "";
  let total = 0;
  return {
    add(text) {
      total += text.length;
      const room = HEAD - head.length;
      head += text.slice(0, room);
      tail = (tail + text.slice(room)).slice(-TAIL);
    },
    take() {
      const dropped = total - head.length - tail.length;
      const text = dropped > 0 ? `${head}\n[${dropped} characters left out]\n${tail}` : head + tail;
      [head, tail, total] = ["", "", 0];
      return stripVTControlCharacters(text)
        .replace(/\r\n?/g, "\n")
        .replace(/[^\P{Cc}\n\t]/gu, "")
        .trimEnd();
    },
  };
}
