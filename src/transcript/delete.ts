import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { COMPANIONS, folderBeside } from "./companions";
import { lockTranscript } from "./lock";

/**
 * Removes a chat and the files beside it that only it needs. `removeElsewhere` is given the chats that share those.
 * Rejects with `TranscriptBusyError` while anyone works in it.
 */
export async function deleteTranscript(
  file: string,
  removeElsewhere: (sharers: string[]) => Promise<void>,
): Promise<void> {
  const unlock = lockTranscript(file);
  try {
    const sharers = sharersOf(file);
    await removeElsewhere(sharers);
    if (sharers.length > 0) removeUnshared(file, sharers);
    else for (const kind of COMPANIONS) rmSync(folderBeside(file, kind), { recursive: true, force: true });
    rmSync(`${file}.torn`, { force: true });
    // Last, so that after a failure the chat is still listed, and can be deleted again.
    rmSync(file, { force: true });
  } finally {
    unlock();
  }
}

/** The damaged chat that this one is a copy of, and the other copies. */
function sharersOf(file: string): string[] {
  return readdirSync(dirname(file))
    .map((name) => join(dirname(file), name))
    .filter((other) => other !== file && other.endsWith(".jsonl"))
    .filter((other) => folderBeside(other, "outputs") === folderBeside(file, "outputs"));
}

/** Goes by the bytes, not by the events, so that what follows a damaged line counts too. */
function removeUnshared(file: string, sharers: string[]): void {
  const unlocks: (() => void)[] = [];
  try {
    // A running task stores a file before its transcript names it.
    for (const sharer of sharers) unlocks.push(lockTranscript(sharer));
    const own = readFileSync(file);
    const others = sharers.map((sharer) => readFileSync(sharer));
    const isUnshared = (name: string): boolean =>
      !/^(\.|store$)/.test(name) && own.includes(name) && !others.some((bytes) => bytes.includes(name));
    for (const folder of COMPANIONS.map((kind) => folderBeside(file, kind)).filter(existsSync))
      for (const name of readdirSync(folder).filter(isUnshared)) rmSync(join(folder, name));
  } catch {
    // What cannot be shown to be unneeded stays, and goes with the last of these chats.
  } finally {
    unlocks.forEach((unlock) => unlock());
  }
}
