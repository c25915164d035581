import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { lockTranscript, TranscriptBusyError } from "../transcript/lock";
import { hasDraft } from "./compose/store";

/** A file whose time says when a window last used the seat. */
const MARK = "window";
const MARK_EVERY_MS = 10_000;
/** After a crash, the process id in a lock may have gone to another program. */
const SILENT_MS = 60_000;

/** The folder in which one window keeps what is its own: the draft, and which chat is open. */
export interface Seat {
  folder: string;
  draftFolder: string;
  leave(): void;
}

/**
 * The editor gives a window no id that outlasts a reload, and may give it another storage folder after one. So a
 * window takes the free seat that was left last, which after a reload is its own. `more` holds the seats that
 * were added when all of `given` were taken.
 */
export function takeSeat(given: string[], more: string): Seat {
  const seats = [...given, ...foldersIn(more)].sort((a, b) => lastUsed(b) - lastUsed(a));
  for (const folder of [...seats, path.join(more, randomUUID())]) {
    const unlock = lock(folder);
    if (!unlock) continue;
    mark(folder);
    const timer = setInterval(mark, MARK_EVERY_MS, folder).unref();
    takeOverDraft(folder, seats);
    return {
      folder,
      draftFolder: draftIn(folder),
      leave() {
        clearInterval(timer);
        mark(folder);
        unlock();
      },
    };
  }
  throw new Error(`Another window took the new folder in ${more}. Reload this one.`);
}

export function foldersIn(parent: string): string[] {
  try {
    const entries = fs.readdirSync(parent, { withFileTypes: true });
    return entries.filter((entry) => entry.isDirectory()).map(({ name }) => path.join(parent, name));
  } catch {
    return [];
  }
}

function draftIn(seat: string): string {
  return path.join(seat, "draft");
}

/** Otherwise a closed window's draft would stay out of sight until as many windows were open again. */
function takeOverDraft(own: string, seats: string[]): void {
  for (const other of seats) {
    if (hasDraft(draftIn(own))) return;
    const unlock = hasDraft(draftIn(other)) && lock(other);
    if (!unlock) continue;
    try {
      fs.mkdirSync(draftIn(own), { recursive: true });
      for (const name of fs.readdirSync(draftIn(other)))
        fs.renameSync(path.join(draftIn(other), name), path.join(draftIn(own), name));
    } catch {
      // What was not moved is still there for the next window.
    }
    unlock();
  }
}

/** Returns the function that frees the seat, or nothing if another window has it. */
function lock(seat: string): (() => void) | undefined {
  const file = path.join(seat, MARK);
  try {
    fs.mkdirSync(seat, { recursive: true });
    const used = lastUsed(seat);
    if (used > 0 && Date.now() - used > SILENT_MS) fs.rmSync(`${file}.lock`, { force: true });
    return lockTranscript(file);
  } catch (error) {
    // On a full or read-only disk, the chats must still open for reading.
    return error instanceof TranscriptBusyError ? undefined : () => undefined;
  }
}

function lastUsed(seat: string): number {
  try {
    return fs.statSync(path.join(seat, MARK)).mtimeMs;
  } catch {
    return 0;
  }
}

function mark(seat: string): void {
  const [file, now] = [path.join(seat, MARK), new Date()];
  try {
    fs.writeFileSync(file, "");
    fs.utimesSync(file, now, now);
  } catch {
    // Saving the draft fails too, and says why.
  }
}
