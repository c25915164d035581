import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import * as z from "zod";
import { EVENT_TRAITS } from "./event-traits";
import { type ChatEvent, eventSchema, FORMAT_VERSION } from "./events";

export class TranscriptError extends Error {}

/** The file has valid events, and then a line that is not one. */
export class DamagedTranscriptError extends TranscriptError {
  constructor(
    message: string,
    readonly validEvents: number,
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
  /** The length of the part that a writer or a later read can build on. */
  validBytes: number;
  damage?: Damage;
}

const HEADER_START = '{"type":"chat"';

/** Reads up to `limit` events, as far as they are valid. `firstSeq` is the number that came before `bytes`. */
export function parseTranscript(bytes: Buffer, firstSeq = 0, limit = Infinity): ParsedTranscript {
  const events: ChatEvent[] = [];
  let start = 0;
  for (let line = firstSeq + 1; start < bytes.length && events.length < limit; line++) {
    const newline = bytes.indexOf(0x0a, start);
    const end = newline === -1 ? bytes.length : newline + 1;
    const text = bytes.toString("utf8", start, end).trim();
    if (text !== "") {
      const parsed = parseLine(text, firstSeq + events.length, newline === -1);
      if ("cause" in parsed) return { events, validBytes: start, damage: { ...parsed, line } };
      if (parsed.type === "task_end" && parsed.seal && parsed.seal !== (sealOf(events) ?? parsed.seal)) {
        const cause = "hash mismatch: a message of the turn that ends here was edited";
        return { events, validBytes: start, damage: { kind: "invalid", line, cause } };
      }
      events.push(parsed);
    }
    start = end;
  }
  return { events, validBytes: start };
}

const LONG_FILE_EVENTS = 1000;
let compiledSchema: typeof eventSchema | undefined;

const FOREIGN = { kind: "foreign", cause: "this is not a Tally transcript" } as const;
const IN_UTF16 = { kind: "foreign", cause: "the file was saved as UTF-16. Save it as UTF-8" } as const;

function parseLine(text: string, seq: number, lacksLineEnd: boolean): ChatEvent | Omit<Damage, "line"> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // A torn line is taken out of the file, so nothing else may pass for one.
    const isOurs =
      seq > 0 || text.startsWith(HEADER_START) || (lacksLineEnd && HEADER_START.startsWith(text));
    if (!isOurs)
      return text.includes("\0") && text.replaceAll("\0", "").includes(HEADER_START) ? IN_UTF16 : FOREIGN;
    // A file with CR for its line ends is all one line.
    return lacksLineEnd && !text.includes("\r")
      ? { kind: "torn", cause: "the last line is cut short" }
      : { kind: "invalid", cause: "the line is not valid JSON" };
  }
  const { type, version } = (value ?? {}) as Record<string, unknown>;
  if (seq === 0 && type !== "chat") return FOREIGN;
  if (type === "chat" && typeof version === "number" && version > FORMAT_VERSION)
    return { kind: "newer", cause: `format version ${version} needs a newer Tally` };
  // Compiling the schema pays only on a long file.
  const schema = seq < LONG_FILE_EVENTS ? eventSchema : (compiledSchema ??= z.compile(eventSchema));
  const issue = z.validate(schema, value) ? undefined : eventSchema.safeParse(value).error?.issues[0];
  if (issue) return { kind: "invalid", cause: `${issue.path.join(".") || "event"}: ${issue.message}` };
  // The schema's own output has its keys reordered, which would change the bytes of rebuilt requests.
  const event = value as ChatEvent;
  if (event.seq !== seq) return { kind: "invalid", cause: `expected event ${seq}, found ${event.seq}` };
  if (event.type === "request" && (event.last !== seq - 1 || event.turn > seq))
    return { kind: "invalid", cause: "the request does not fit the events before it" };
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

/**
 * A hash of the messages since the last request, which no request's own hash covers yet.
 * Returns nothing if `events` does not reach back to a request or to the end of a task.
 */
export function sealOf(events: readonly ChatEvent[]): string | undefined {
  const start = events.findLastIndex(({ type }) => type === "request" || type === "task_end");
  if (start === -1) return undefined;
  const messages = events.slice(start).filter(({ type }) => EVENT_TRAITS[type].message);
  return createHash("sha256").update(JSON.stringify(messages)).digest("hex");
}
