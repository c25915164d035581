import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** Lets one process at a time write `target`, since clones share the cache. */
export async function withLock<T>(target: string, work: () => Promise<T>): Promise<T> {
  const lock = `${target}.lock`;
  mkdirSync(dirname(lock), { recursive: true });
  for (let attempt = 0; !tryLock(lock); attempt++) {
    if (attempt === 2) console.log(`Waiting for another run. If there is none, delete ${lock}.`);
    await sleep(500);
  }
  try {
    return await work();
  } finally {
    rmSync(lock, { force: true });
  }
}

function tryLock(lock: string): boolean {
  try {
    writeFileSync(lock, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    if (ownerHasEnded(lock)) rmSync(lock, { force: true });
    return false;
  }
}

function ownerHasEnded(lock: string): boolean {
  try {
    const owner = Number(readFileSync(lock, "utf8"));
    // An empty file is a lock that is being written right now.
    if (owner > 0) process.kill(owner, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
