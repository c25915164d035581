import { statSync } from "node:fs";
import { readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { sum } from "../../text/counts";
import { unlessMissing } from "../../workspace/files";
import { CLAIMS_ENDING, hashesIn } from "./claims";
import { describePack, PACK_ENDING, type Pack, unpack } from "./packs";
import { chatsIn, holdingStore, listPacks, openStore, packsIn, renewStamp, type Store } from "./store";

export const BUDGET_BYTES = 2 * 1024 ** 3;
/** A sweep goes well below the budget, or the next write would need another. */
const SHARE_KEPT = 0.75;
/** Each writing call adds a small pack, and a process reads the table of every pack when it starts. */
const MOST_PACKS = 4000;
const SMALL_PACK_BYTES = 64 * 1024;
const ABANDONED_MS = 3_600_000;

/** Some contents that a chat needs, and when it last did. */
interface Need {
  at: number;
  file: string;
  bytesOnDisk: number;
  hashes(): Promise<string[]>;
}

/** What the chats' claims and records take. Counting it is too slow to do before each command. */
export async function bytesOfNotes({ folder }: Store): Promise<number> {
  const names = await readdir(chatsIn(folder));
  return sum(names, (name) => statSync(join(chatsIn(folder), name), { throwIfNoEntry: false })?.size ?? 0);
}

export async function sweepIfDue(store: Store, notesBytes = 0, budget = BUDGET_BYTES): Promise<void> {
  const { bytes, packs } = store.size();
  if (bytes + notesBytes > budget || packs > MOST_PACKS + bytes / SMALL_PACK_BYTES)
    await sweep(store.folder, budget);
}

/** Removes the contents that no chat needs and, past the budget, those that were needed longest ago. */
export function sweep(store: string, budget = BUDGET_BYTES): Promise<void> {
  return holdingStore(store, async () => {
    renewStamp(store);
    const packs = listPacks(store).flatMap((name) => describePack(packsIn(store), name) ?? []);
    const needs = await needsIn(chatsIn(store));
    const { kept, met } = await chooseKept(needs, packs, budget * SHARE_KEPT);
    const keptFiles = new Set(met.map(({ file }) => file));
    for (const { file } of needs) if (!keptFiles.has(file)) await rm(file, { force: true });
    await repack(store, packs, kept);
    await removeUnfinished(packsIn(store));
  });
}

/** The newest first. */
async function needsIn(folder: string): Promise<Need[]> {
  const needs: Need[] = [];
  for (const name of await readdir(folder)) {
    const file = join(folder, name);
    const text = async (): Promise<string> => (await readFile(file, "latin1").catch(unlessMissing)) ?? "";
    if (name.endsWith(CLAIMS_ENDING)) {
      for (const line of (await text()).split("\n").filter(Boolean)) {
        const hashes = (): Promise<string[]> => Promise.resolve(hashesIn(line));
        needs.push({ at: parseInt(line) || 0, file, bytesOnDisk: line.length, hashes });
      }
    } else {
      const { mtimeMs = 0, size = 0 } = (await stat(file).catch(unlessMissing)) ?? {};
      needs.push({ at: mtimeMs, file, bytesOnDisk: size, hashes: () => text().then(hashesIn) });
    }
  }
  return needs.sort((a, b) => b.at - a.at);
}

async function chooseKept(
  needs: Need[],
  packs: Pack[],
  room: number,
): Promise<{ kept: Set<string>; met: Need[] }> {
  /** For each content its share of its pack, or its chunks. */
  const costs = new Map<string, number | string[]>();
  for (const { rows, bytesOnDisk } of packs) {
    const total = sum(rows, ([, held]) => (typeof held === "number" ? held : 0)) || 1;
    for (const [hash, held] of rows)
      costs.set(hash, typeof held === "number" ? (bytesOnDisk * held) / total : held);
  }
  const kept = new Set<string>();
  function keep(hash: string): number {
    if (kept.has(hash)) return 0;
    kept.add(hash);
    const cost = costs.get(hash) ?? 0;
    return typeof cost === "number" ? cost : sum(cost, keep);
  }
  const met: Need[] = [];
  for (const need of needs) {
    const { size } = kept;
    room -= need.bytesOnDisk + sum(await need.hashes(), keep);
    if (room < 0 && met.length > 0) return { kept: new Set([...kept].slice(0, size)), met };
    met.push(need);
  }
  return { kept, met };
}

/** Writes what is kept of the small packs, and of those that lose something, into new ones. Only then do they go. */
async function repack(store: string, packs: Pack[], kept: Set<string>): Promise<void> {
  const fresh = openStore(store);
  const old = packs.filter(
    ({ rows, bytesOnDisk }) => bytesOnDisk < SMALL_PACK_BYTES || rows.some(([hash]) => !kept.has(hash)),
  );
  const emptied: string[] = [];
  for (const { name, rows } of old) {
    const staying = rows.filter(([hash]) => kept.has(hash));
    const contents =
      staying.length > 0 ? await unpack(packsIn(store), name).catch(() => undefined) : new Map();
    // It may only be unreadable for now.
    if (!contents) continue;
    for (const [hash, held] of staying) {
      if (typeof held === "number") fresh.add(contents.get(hash) as Buffer);
      else fresh.addChunked(hash, held);
    }
    emptied.push(name);
    await fresh.hasRoom();
  }
  await fresh.flush();
  for (const name of emptied) await rm(join(packsIn(store), name), { force: true });
}

/** Packs that a killed process was writing. */
async function removeUnfinished(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const stats = name.endsWith(PACK_ENDING)
      ? undefined
      : await stat(join(folder, name)).catch(unlessMissing);
    if (stats && Date.now() - stats.mtimeMs > ABANDONED_MS) await rm(join(folder, name), { force: true });
  }
}
