import { existsSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { TranscriptError } from "./read";

export class TranscriptBusyError extends TranscriptError {}

const heldHere = new Set<string>();
const UNWRITTEN_LOCK_MS = 2000;

/** Takes the right to write `file`, from a dead process if need be. Returns the function that gives it up. */
export function lockTranscript(file: string): () => void {
  // Every path that leads to the file must lead to the same lock.
  const real = existsSync(file) ? realpathSync(file) : join(realpathSync(dirname(file)), basename(file));
  const lock = `${real}.lock`;
  if (!create(lock)) {
    if (isAbandoned(lock)) rmSync(lock, { force: true });
    if (!create(lock)) {
      throw new TranscriptBusyError(
        `Another Tally is working in this chat. Stop it or start a new chat; if none is, delete ${lock}.`,
      );
    }
  }
  heldHere.add(lock);
  return () => {
    heldHere.delete(lock);
    try {
      rmSync(lock, { force: true });
    } catch {
      // A lock that stays behind is taken over as abandoned.
    }
  };
}

function create(lock: string): boolean {
  try {
    writeFileSync(lock, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

function isAbandoned(lock: string): boolean {
  try {
    const pid = Number(readFileSync(lock, "utf8"));
    if (!(pid > 0)) return Date.now() - statSync(lock).mtimeMs > UNWRITTEN_LOCK_MS;
    if (pid === process.pid) return !heldHere.has(lock);
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "EPERM";
  }
}
