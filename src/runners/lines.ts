/** The rest of a longer line is not read. */
export const MAX_LINE = 1000;

const MB = 1024 * 1024;
/** Every line is read in the head, in the tail, and for this long after a line that meant something. */
const ATTENTION = 2 * MB;
const HEAD = MB / 2;
const TAIL = MB;
/** Elsewhere only lines with one of these are read, which a search finds far sooner than a line's end. */
const ALARMS: Alarm[] = [
  { word: "FAIL", rarest: 0 },
  { word: "not ok ", rarest: 5 },
];

interface Alarm {
  word: string;
  /** The index of the letter that other text has least often. */
  rarest: number;
}

export interface Lines {
  add(text: string): void;
  end(): void;
}

/**
 * Cuts output into lines, and passes over most of a flood. `read` returns whether a line meant something.
 * Which lines are read depends on where they start in the output, and never on how it was cut into pieces.
 */
export function createLines(read: (line: string) => boolean): Lines {
  // Pieces wait here until it is known whether they are part of the tail.
  const held: string[] = [];
  let firstHeld = 0;
  let received = 0;
  let offset = 0;
  let attentiveUntil = HEAD;
  let tailStart = Infinity;
  let partial = "";
  let partialStart = 0;

  function offer(text: string, start: number): void {
    const line = text.slice(0, MAX_LINE);
    const isWanted =
      start < attentiveUntil || start >= tailStart || ALARMS.some(({ word }) => line.includes(word));
    if (isWanted && read(asShown(line))) attentiveUntil = start + ATTENTION;
  }

  /** Offers the lines between two line breaks of a piece. */
  function scan(piece: string, firstBreak: number, lastBreak: number): void {
    const alarms = ALARMS.map((alarm) => ({ ...alarm, at: -1 }));
    for (let start = firstBreak + 1; start <= lastBreak;) {
      if (offset + start >= attentiveUntil && offset + start < tailStart) {
        let next = Math.min(tailStart - offset, lastBreak + 1);
        for (const alarm of alarms) {
          if (alarm.at < start) alarm.at = indexOrEnd(piece, alarm, start);
          next = Math.min(next, alarm.at);
        }
        if (next > lastBreak) return;
        start = piece.lastIndexOf("\n", next - 1) + 1;
      }
      // No runner says anything in one character, and `yes` prints millions of such lines.
      WORDY_LINE.lastIndex = start;
      if (!WORDY_LINE.test(piece)) return;
      start = WORDY_LINE.lastIndex - 2;
      if (start > lastBreak) return;
      const end = piece.indexOf("\n", start);
      offer(piece.slice(start, end), offset + start);
      start = end + 1;
    }
  }

  function take(piece: string): void {
    const firstBreak = piece.indexOf("\n");
    if (partial.length < MAX_LINE) partial += firstBreak < 0 ? piece : piece.slice(0, firstBreak);
    if (firstBreak >= 0) {
      offer(partial, partialStart);
      const lastBreak = piece.lastIndexOf("\n");
      scan(piece, firstBreak, lastBreak);
      partial = piece.slice(lastBreak + 1);
      partialStart = offset + lastBreak + 1;
    }
    offset += piece.length;
  }

  return {
    add(text) {
      held.push(text);
      received += text.length;
      for (let piece; (piece = held[firstHeld]) !== undefined && received - offset - piece.length >= TAIL;) {
        take(piece);
        held[firstHeld++] = "";
      }
      if (firstHeld > held.length / 2) {
        held.splice(0, firstHeld);
        firstHeld = 0;
      }
    },
    end() {
      tailStart = received - TAIL;
      for (const piece of held.splice(0)) take(piece);
      take("\n");
    },
  };
}

const WORDY_LINE = /[^\n]{2}/g;

/** A search stops at every match of its first letter, so it goes by the word's rarest one. */
function indexOrEnd(text: string, { word, rarest }: Alarm, from: number): number {
  const rest = word.slice(rarest);
  for (let at = text.indexOf(rest, from + rarest); at >= 0; at = text.indexOf(rest, at + 1)) {
    if (text.startsWith(word, at - rarest)) return at - rarest;
  }
  return text.length;
}

/** On a terminal, what follows a carriage return takes the place of what came before it. */
function asShown(line: string): string {
  if (!line.includes("\r")) return line;
  const text = line.trimEnd();
  return text.slice(text.lastIndexOf("\r") + 1);
}
