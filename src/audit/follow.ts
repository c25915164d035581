import { readFileSync, statSync } from "node:fs";
import { parseTranscript } from "../transcript/read";
import { type Analysis, createAnalysis } from "./analysis";

export interface FollowedFile {
  analysis: Analysis;
  /** Why the file cannot be read at all. */
  failure?: string;
  /** The line of the file that holds this event. Blank lines hold none. */
  lineOf: (seq: number) => number;
  /** Reads what was added. If anything earlier has changed, `analysis` is a new one, from the first line. */
  refresh(): void;
}

interface Place {
  offset: number;
  line: number;
}

const START: Place = { offset: 0, line: 1 };
const OPENING_BRACE = 0x7b;

/**
 * Reads a transcript from disk at each `refresh`, and never writes to it.
 * `mayBeNew` is for a chat, which has no file until its first message.
 */
export function followFile(file: string, onChange: () => void, mayBeNew = false): FollowedFile {
  let last: Buffer = Buffer.alloc(0);
  /** The whole lines that the analysis rests on. Missing if more cannot simply be added to it. */
  let valid: Buffer | undefined = last;
  let places: Place[] = [];

  function read(): Buffer {
    followed.failure = undefined;
    try {
      const stats = statSync(file, { throwIfNoEntry: false });
      mayBeNew &&= !stats;
      // Reading a pipe would wait for ever.
      if (stats?.isFile()) return readFileSync(file);
      if (!mayBeNew) followed.failure = `${file} ${stats ? "is not a regular file" : "does not exist"}.`;
    } catch (error) {
      followed.failure = (error as Error).message;
    }
    return Buffer.alloc(0);
  }

  const followed: FollowedFile = {
    analysis: createAnalysis(onChange),
    lineOf: (seq) => places[seq]?.line ?? seq + 1,
    refresh() {
      const bytes = read();
      if (bytes.equals(last)) return onChange();
      last = bytes;
      if (!valid?.equals(bytes.subarray(0, valid.length))) {
        followed.analysis.abandon();
        followed.analysis = createAnalysis(onChange);
      }
      const { analysis } = followed;
      // The end of a task seals the messages of its last turn, so that turn is read again as a whole.
      const seq = analysis.events.findLast(({ type }) => type === "request" || type === "task_end")?.seq ?? 0;
      const from = (seq > 0 && places[seq]) || START;
      const { events, validBytes, damage } = parseTranscript(bytes.subarray(from.offset), seq);
      const end = from.offset + validBytes;
      valid = bytes[end - 1] === 0x0a || seq + events.length === 0 ? bytes.subarray(0, end) : undefined;
      places = places.slice(0, seq).concat(placesOfLines(bytes, from));
      analysis.damage = damage && { ...damage, line: damage.line - (seq + 1) + from.line };
      analysis.add(events.slice(analysis.events.length - seq));
      onChange();
    },
  };
  return followed;
}

/** Of those that are not blank. */
function placesOfLines(bytes: Buffer, { offset, line }: Place): Place[] {
  const places: Place[] = [];
  for (; offset < bytes.length; line++) {
    const end = bytes.indexOf(0x0a, offset) + 1 || bytes.length;
    if (bytes[offset] === OPENING_BRACE || bytes.toString("utf8", offset, end).trim())
      places.push({ offset, line });
    offset = end;
  }
  return places;
}
