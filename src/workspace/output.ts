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
      const text = total > head.length + tail.length ? joinAcrossCut(head, tail, total) : head + tail;
      [head, tail, total] = ["", "", 0];
      return stripVTControlCharacters(text)
        .replace(/\r\n?/g, "\n")
        .replace(/[^\P{Cc}\n\t]/gu, "")
        .trimEnd();
    },
  };
}

/** A key is hidden only where it is whole, so a word that the cut went through is left out too. */
function joinAcrossCut(head: string, tail: string, total: number): string {
  const start = head.replace(/[!-~]{1,256}$/, "");
  const end = tail.replace(/^[!-~]{1,256}/, "");
  return `${start}\n[${total - start.length - end.length} characters left out]\n${end}`;
}
