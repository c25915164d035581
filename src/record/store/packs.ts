import { randomBytes } from "node:crypto";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { open, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { constants, gunzip, gzip } from "node:zlib";

// A pack is one file that holds many contents, compressed together: a file for each would take a disk block for each.
// It is the length of its table in four bytes, the table as JSON, and the contents end to end as gzip.

/** A content's SHA-256 with its length, or for a large one with the SHA-256 of each of its chunks. */
export type Row = [hash: string, held: number | string[]];

export interface Pack {
  name: string;
  rows: Row[];
  bytesOnDisk: number;
}

export const PACK_ENDING = ".pack";
const BLOCK_BYTES = 4096;

export async function writePack(folder: string, rows: Row[], contents: Buffer): Promise<Pack> {
  const table = Buffer.from(JSON.stringify(rows));
  const length = Buffer.alloc(4);
  length.writeUInt32LE(table.length);
  const body = await promisify(gzip)(contents, { level: constants.Z_BEST_SPEED });
  const bytes = Buffer.concat([length, table, body]);
  const name = randomBytes(12).toString("hex") + PACK_ENDING;
  const unfinished = join(folder, `${name}.tmp`);
  try {
    await writeFile(unfinished, bytes, { mode: 0o600, flush: true });
    await rename(unfinished, join(folder, name));
  } catch (error) {
    await rm(unfinished, { force: true });
    throw error;
  }
  await flushFolder(folder);
  return { name, rows, bytesOnDisk: inBlocks(bytes.length) };
}

/** Reads the table alone. Returns nothing for a pack that is gone or damaged. */
export function describePack(folder: string, name: string): Pack | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(join(folder, name), "r");
    const { size } = fstatSync(descriptor);
    const length = Buffer.alloc(4);
    readSync(descriptor, length);
    const table = Buffer.alloc(Math.min(length.readUInt32LE(), size));
    readSync(descriptor, table);
    return { name, rows: JSON.parse(table.toString()) as Row[], bytesOnDisk: inBlocks(size) };
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** The contents by their hashes. Rejects if the pack is gone or damaged. */
export async function unpack(folder: string, name: string): Promise<Map<string, Buffer>> {
  const bytes = await readFile(join(folder, name));
  const tableEnd = 4 + bytes.readUInt32LE();
  const body = await promisify(gunzip)(bytes.subarray(tableEnd));
  const contents = new Map<string, Buffer>();
  let start = 0;
  for (const [hash, held] of JSON.parse(bytes.toString("utf8", 4, tableEnd)) as Row[])
    if (typeof held === "number") contents.set(hash, body.subarray(start, (start += held)));
  return contents;
}

function inBlocks(size: number): number {
  return Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;
}

/** A new file's name survives a power cut only once its folder is flushed. Not every system can do that. */
async function flushFolder(folder: string): Promise<void> {
  const handle = await open(folder).catch(() => undefined);
  await handle?.sync().catch(() => undefined);
  await handle?.close();
}
