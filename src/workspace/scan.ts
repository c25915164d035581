import * as fs from "node:fs";
import * as path from "node:path";
import { promisify } from "node:util";
import { walkFiles } from "./walk";

/** When each file that is not ignored last changed, by its absolute path. */
export type Snapshot = Map<string, { changedAt: number; size: number }>;

/** How far a file's time may lie before the moment at which it was written. */
export const FILE_CLOCK_LAG_MS = 10;
const MAX_SCANNED_FILES = 100_000;
const BATCH = 256;
/** It costs far less for each file than the one in `fs/promises`. */
const lstat = promisify(fs.lstat);

/** Rejects past `MAX_SCANNED_FILES`. */
export async function takeSnapshot(
  roots: string[],
  skip: (file: string) => boolean,
  signal: AbortSignal,
): Promise<Snapshot> {
  const snapshot: Snapshot = new Map();
  let batch: Promise<void>[] = [];
  async function record(file: string): Promise<void> {
    const stats = await lstat(file).catch(() => undefined);
    // Unlike mtime, ctime also moves when an older copy is put back.
    if (stats) snapshot.set(file, { changedAt: stats.ctimeMs, size: stats.size });
  }
  for (const root of roots) {
    for await (const file of walkFiles(root)) {
      if (skip(file) || batch.push(record(file)) < BATCH) continue;
      await Promise.all(batch);
      batch = [];
      signal.throwIfAborted();
      if (snapshot.size > MAX_SCANNED_FILES) throw new Error("The workspace has too many files to watch.");
    }
  }
  await Promise.all(batch);
  return snapshot;
}

export interface Difference {
  file: string;
  /** In whole milliseconds, like the times of events, with which it is compared. */
  at: number;
  created: boolean;
}

export async function compareSnapshots(before: Snapshot, after: Snapshot): Promise<Difference[]> {
  const differences: Difference[] = [];
  for (const [file, { changedAt, size }] of after) {
    const old = before.get(file);
    if (old?.changedAt !== changedAt || old.size !== size)
      differences.push({ file, at: Math.floor(changedAt), created: !old });
  }
  for (const file of before.keys())
    if (!after.has(file)) differences.push({ file, at: await removedAt(file), created: false });
  return differences;
}

/** The nearest folder that is left changed when the file went, or later. */
async function removedAt(file: string): Promise<number> {
  const folder = path.dirname(file);
  const stats = await lstat(folder).catch(() => undefined);
  if (stats) return Math.floor(stats.ctimeMs);
  return folder === file ? Date.now() : removedAt(folder);
}
