import { readFileSync } from "node:fs";
import { type ChatEvent, eventSchema, FORMAT_VERSION } from "./events";

export class TranscriptError extends Error {}

/** The file has valid events, and then a line that is not one. */
export class DamagedTranscriptError extends TranscriptError {
  constructor(
    message: string,
    readonly validBytes: number,
  ) {
    super(message);
  }
}

export interface Damage {
  /** `torn`: a write was cut short, and nothing follows it. */
  kind: "torn" | "invalid" | "newer" | "foreign";
  line: number;
  cause: string;
}

export interface ParsedTranscript {
  events: ChatEvent[];
  /** The length of the part that `events` came from. */
  validBytes: number;
  damage?: Damage;
}

const HEADER_START = '{"type":"chat"';

/** Reads events as far as they are valid. `firstSeq` is the number of events that came before `bytes`. */
export function parseTranscript(bytes: Buffer, firstSeq = 0): ParsedTranscript {
  const events: ChatEvent[] = [];
  let start = 0;
  for (let line = firstSeq + 1; start < bytes.length; line++) {
    const newline = bytes.indexOf(0x0a, start);
    const end = newline === -1 ? bytes.length : newline + 1;
    const text = bytes.toString("utf8", start, end).trim();
    if (text !== "") {
      const parsed = parseLine(text, firstSeq + events.length, end === bytes.length);
      if ("cause" in parsed) return { events, validBytes: start, damage: { ...parsed, line } };
      events.push(parsed);
    }
    start = end;
  }
  return { events, validBytes: start };
}

function parseLine(text: string, seq: number, isLast: boolean): ChatEvent | Omit<Damage, "line"> {
  if (seq === 0 && !HEADER_START.startsWith(text) && !/"type":\s*"chat"/.test(text)) {
    return { kind: "foreign", cause: "this is not a Tally transcript" };
  }
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return isLast
      ? { kind: "torn", cause: "the last line is cut short" }
      : { kind: "invalid", cause: "the line is not valid JSON" };
  }
  const version = seq === 0 ? (value as { version?: unknown } | null)?.version : undefined;
  if (typeof version === "number" && version > FORMAT_VERSION) {
    return { kind: "newer", cause: `format version ${version} needs a newer Tally` };
  }
  const issue = eventSchema.safeParse(value).error?.issues[0];
  if (issue) return { kind: "invalid", cause: `${issue.path.join(".") || "event"}: ${issue.message}` };
  // The schema's own output has its keys reordered, which would change the bytes of rebuilt requests.
  const event = value as ChatEvent;
  if (event.seq !== seq) return { kind: "invalid", cause: `expected event ${seq}, found ${event.seq}` };
  return event;
}

export function describeDamage(file: string, damage: Damage): string {
  return `${file}, line ${damage.line}: ${damage.cause}.`;
}

export function readTranscript(file: string): ParsedTranscript {
  try {
    return parseTranscript(readFileSync(file));
  } catch (error) {
    throw new TranscriptError(`Cannot read the transcript ${file} (${(error as Error).message}).`);
  }
}
