import { readdir, readFile, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

/** Where a compiled file's header gives the time and the size of its source. */
const [TIME_AT, SIZE_AT] = [8, 12];

/**
 * Python trusts its compiled copy of a source that has the same size and the same time in whole seconds. After two quick
 * edits, the tests would then run the code of the first. Python makes a copy again when it is missing.
 */
export async function dropDoubtfulBytecode(changed: string[]): Promise<void> {
  const listings = new Map<string, string[]>();
  for (const source of changed.filter((file) => file.endsWith(".py"))) {
    const folder = join(dirname(source), "__pycache__");
    const names = listings.get(folder) ?? (await readdir(folder).catch(() => []));
    listings.set(folder, names);
    for (const name of names.filter(
      (each) => each.startsWith(basename(source, "py")) && each.endsWith(".pyc"),
    ))
      await dropIfTrusted(join(folder, name), source).catch(() => undefined);
  }
}

async function dropIfTrusted(copy: string, source: string): Promise<void> {
  const [header, { mtimeMs, size }] = await Promise.all([readFile(copy), stat(source)]);
  if (header.readUInt32LE(TIME_AT) === Math.floor(mtimeMs / 1000) && header.readUInt32LE(SIZE_AT) === size)
    await rm(copy);
}
