import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { dirname } from "node:path";
import { EVENT_TRAITS } from "./event-traits";
import { type ChatEvent, eventSchema, FORMAT_VERSION, type NewEvent } from "./events";
import { lockTranscript } from "./lock";
import { DamagedTranscriptError, describeDamage, parseTranscript, sealOf, TranscriptError } from "./read";

export const REDACTED = "[key hidden by Tally]";
/** Shorter keys are placeholders such as "ollama", and hiding them would garble ordinary text. */
export const SHORTEST_SECRET = 12;
/** A long file is read in pieces, so that its bytes are not in memory beside its events. */
const PIECE_BYTES = 1024 * 1024;

/** A power cut must not lose the intent to change something either. */
function mustBeFlushed(event: ChatEvent): boolean {
  if (event.type === "relayed") return mustBeFlushed(event.event);
  if (event.type === "tool_start")
    return event.effect === "write" || (event.effect === "run" && !event.onlyReads);
  // These come after the fact, and by the thousand.
  if (event.type === "snapshot" && event.observed) return false;
  return !!EVENT_TRAITS[event.type].flushed;
}

/** Opening a pipe would wait for ever. */
function requireRegularFile(file: string): void {
  if (fs.existsSync(file) && !fs.statSync(file).isFile())
    throw new TranscriptError(`${file} is not a regular file, so it cannot hold a transcript.`);
}

export interface TranscriptLog {
  file: string;
  events: readonly ChatEvent[];
  /** Reads what others have added to the file, without the right to write. */
  refresh(): void;
  /** Keeps every other writer out until the returned function is called. */
  hold(): () => void;
  append<Event extends NewEvent>(event: Event): Event & ChatEvent;
  /** Keeps this text out of everything that is logged, and so out of every request. */
  hide(secret: string): void;
  /** Hides only those, so it suits what the user typed. `createKeys` is for all other text. */
  redact(text: string): string;
  /** The keys that `redact` hides. */
  secrets(): Iterable<string>;
}

/** Sorts by time. */
export function newTranscriptName(): string {
  return `${new Date().toISOString().slice(0, 19).replaceAll(":", "-")}-${randomBytes(3).toString("hex")}.jsonl`;
}

/** The file is created by the first write. `onEvent` sees every event once, in order, read or written. */
export function openLog(file: string, onEvent: (event: ChatEvent) => void): TranscriptLog {
  const events: ChatEvent[] = [];
  const secrets = new Set<string>();
  let size = 0;
  let version = 0;
  let held: { fd: number; unlock: () => void; holders: number } | undefined;

  function accept(event: ChatEvent): void {
    if (event.type === "chat") version = event.version;
    events.push(event);
    onEvent(event);
  }

  /** Returns the bytes of a torn last line. */
  function catchUp(fd: number): Buffer {
    const length = fs.fstatSync(fd).size;
    if (length < size) throw new TranscriptError(`${file} was cut short or replaced. Start a new chat.`);
    for (let buffer = Buffer.allocUnsafe(Math.min(length - size, PIECE_BYTES)); ;) {
      const read = fs.readSync(fd, buffer, 0, Math.min(buffer.length, length - size), size);
      const bytes = buffer.subarray(0, read);
      if (read < buffer.length || size + read === length) return take(bytes);
      // A piece ends before a request, as the seal on a task's end covers the events from there.
      const end = bytes.lastIndexOf('\n{"type":"request"') + 1;
      if (end > 0) take(bytes.subarray(0, end));
      else buffer = Buffer.allocUnsafe(2 * buffer.length);
    }
  }

  function take(bytes: Buffer): Buffer {
    const { events: added, validBytes, damage } = parseTranscript(bytes, events.length);
    size += validBytes;
    if (validBytes > 0) added.forEach(accept);
    if (!damage || damage.kind === "torn") return bytes.subarray(validBytes);
    const message = `${describeDamage(file, damage)} The file is left as it is.`;
    throw events.length > 0 && damage.kind !== "newer"
      ? new DamagedTranscriptError(message, events.length)
      : new TranscriptError(message);
  }

  function prepareToWrite(fd: number): void {
    const torn = catchUp(fd);
    if (torn.length > 0) {
      fs.appendFileSync(`${file}.torn`, Buffer.concat([torn, Buffer.from("\n")]), { mode: 0o600 });
      fs.ftruncateSync(fd, size);
    }
    const lastByte = Buffer.from("\n");
    if (size > 0) fs.readSync(fd, lastByte, 0, 1, size - 1);
    if (lastByte[0] !== 0x0a) size += fs.writeSync(fd, "\n", size);
  }

  function hold(): () => void {
    held ??= explained(() => {
      requireRegularFile(file);
      if (size > 0 && !fs.existsSync(file))
        throw new TranscriptError(`${file} was deleted. Start a new chat.`);
      fs.mkdirSync(dirname(file), { recursive: true });
      const unlock = lockTranscript(file);
      let fd: number | undefined;
      try {
        fd = fs.openSync(file, fs.constants.O_RDWR | fs.constants.O_CREAT, 0o600);
        prepareToWrite(fd);
        return { fd, unlock, holders: 0 };
      } catch (error) {
        if (fd !== undefined) fs.closeSync(fd);
        unlock();
        throw error;
      }
    });
    const current = held;
    current.holders++;
    return () => {
      if (--current.holders > 0) return;
      held = undefined;
      fs.closeSync(current.fd);
      current.unlock();
    };
  }

  function write({ type, ...fields }: NewEvent): ChatEvent {
    const seal = type === "task_end" ? sealOf(events) : undefined;
    const stamp = { seq: events.length, at: Date.now() };
    // An event that is copied from another transcript comes with a stamp of its own.
    const line = lineOf(Object.assign({ type, ...stamp }, fields, stamp, { seal }));
    const bytes = Buffer.from(`${line}\n`);
    // Folding the parsed line makes the live chat equal to a reopened one by construction.
    const event = JSON.parse(line) as ChatEvent;
    // Compiling a schema pays off only for a whole file.
    const issue = eventSchema.safeParse(event, { jitless: true }).error?.issues[0];
    // Such a line would make all that follows it unreadable.
    if (issue) throw new Error(`Cannot record a ${type} event (${issue.path.join(".")}: ${issue.message}).`);
    explained(() => {
      if (!held) throw new Error("the file is not open");
      const { fd } = held;
      const { nlink, size: sizeOnDisk } = fs.fstatSync(fd);
      if (nlink === 0) throw new Error("the file was deleted or replaced");
      if (sizeOnDisk !== size) throw new Error("the file no longer ends where Tally left it");
      for (let done = 0; done < bytes.length;) {
        done += fs.writeSync(fd, bytes, done, bytes.length - done, size + done);
      }
      if (mustBeFlushed(event)) fs.fdatasyncSync(fd);
    });
    size += bytes.length;
    accept(event);
    return event;
  }

  /** Few events need cleaning, and their plain JSON shows which: it writes a lone surrogate as an escape. */
  function lineOf(event: object): string {
    const plain = JSON.stringify(event);
    const signs = ["\\ud", ...Array.from(secrets, (secret) => JSON.stringify(secret).slice(1, -1))];
    return signs.some((sign) => plain.includes(sign)) ? JSON.stringify(event, sanitize) : plain;
  }

  /** The API rejects a lone surrogate anywhere, and the model chooses the field names of a call's input. */
  function sanitize(_: string, value: unknown): unknown {
    const clean = (text: string): string => redact(text).toWellFormed();
    if (typeof value === "string") return clean(value);
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [clean(name), inner]));
  }

  function redact(text: string): string {
    for (const secret of secrets) text = text.replaceAll(secret, REDACTED);
    return text;
  }

  function explained<Result>(action: () => Result): Result {
    try {
      return action();
    } catch (error) {
      if (error instanceof TranscriptError) throw error;
      throw new TranscriptError(
        `Cannot use the transcript ${file} (${(error as Error).message}). Tally does nothing that it ` +
          `cannot record: check the disk space and the file's permissions, then go on.`,
      );
    }
  }

  return {
    file,
    events,
    hold,
    redact,
    secrets: () => secrets,
    refresh() {
      if (!fs.existsSync(file)) return;
      requireRegularFile(file);
      const fd = explained(() => fs.openSync(file, "r"));
      try {
        explained(() => catchUp(fd));
      } finally {
        fs.closeSync(fd);
      }
    },
    append<Event extends NewEvent>(event: Event) {
      const release = hold();
      try {
        // An older file keeps its lines as they are, and says where the newer format begins.
        if (version < FORMAT_VERSION) write({ type: "chat", version: FORMAT_VERSION });
        return write(event);
      } finally {
        release();
      }
    },
    hide(secret) {
      if (secret.length >= SHORTEST_SECRET) secrets.add(secret);
    },
  };
}
