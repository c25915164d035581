import { randomBytes } from "node:crypto";
import { readdirSync, type Stats, statSync } from "node:fs";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import { decodeText } from "./encoding";

/** The largest file that is loaded whole, to be edited, searched or paged by lines. */
export const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** From a folder that takes no new file, or a file that is mounted by itself, as in a container. */
const BARS_RENAMING = ["EACCES", "EPERM", "EROFS", "EBUSY"];

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function isMissing(error: unknown): boolean {
  return errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR";
}

/** For `catch`: a missing file gives nothing, and any other error is thrown on. */
export function unlessMissing(error: unknown): undefined {
  if (!isMissing(error)) throw error;
}

/**
 * The entry of `folder` with the first of these names that it has, in any letter case if there is no exact one. Every
 * turn asks three times, and a trip through the thread pool costs more than the listing.
 */
export function findEntry(folder: string, ...names: string[]): string | undefined {
  let entries: string[];
  try {
    entries = readdirSync(folder);
  } catch {
    return undefined;
  }
  const [found] = names.flatMap((name) =>
    entries.includes(name) ? name : entries.filter((each) => each.toLowerCase() === name.toLowerCase()),
  );
  return found && path.join(folder, found);
}

/** A file that people type by hand, with `\n` line ends whatever way it was saved. */
export async function readTypedFile(file: string, maxBytes: number): Promise<string> {
  const stats = await fs.stat(file);
  if (!stats.isFile()) throw new Error("It is not a regular file.");
  if (stats.size > maxBytes) throw new Error(`It is larger than the limit of ${maxBytes / 1024} KB.`);
  const decoded = await decodeText(await fs.readFile(file));
  if (!decoded) throw new Error("It is not a text file. Save it as UTF-8.");
  return decoded.text.replace(/\r\n?/g, "\n");
}

/**
 * Replaces the content in one step, so that a crash leaves the old file or the new, with its mode. Where that would
 * part the file from its other names or its owner, or the system bars it, the file is written in place.
 */
export async function writeAtomically(file: string, bytes: Buffer): Promise<void> {
  const old = await fs.lstat(file).catch(() => undefined);
  if (old?.isSymbolicLink()) throw new Error("The path is a link to a file that does not exist.");
  // A rename would succeed on a read-only file.
  if (old) await fs.access(file, fs.constants.W_OK);
  else await fs.mkdir(path.dirname(file), { recursive: true });
  if ((old && old.nlink > 1) || !(await renameOver(file, bytes, old)))
    await fs.writeFile(file, bytes, { flush: true });
}

/** Returns whether it did. */
async function renameOver(file: string, bytes: Buffer, old: Stats | undefined): Promise<boolean> {
  const temporary = path.join(path.dirname(file), `.tally-${randomBytes(6).toString("hex")}.tmp`);
  try {
    await fs.writeFile(temporary, bytes, { flag: "wx", flush: true, mode: old?.mode });
    if (old) {
      await fs.chown(temporary, old.uid, old.gid).catch(() => undefined);
      const { uid, gid } = await fs.stat(temporary);
      if (uid !== old.uid || gid !== old.gid) return false;
      await fs.chmod(temporary, old.mode);
    }
    await fs.rename(temporary, file);
    return true;
  } catch (error) {
    if (old && BARS_RENAMING.includes(errorCode(error) ?? "")) return false;
    throw error;
  } finally {
    await fs.unlink(temporary).catch(() => undefined);
  }
}

/** Differs once the file has been written, replaced or removed. */
export function stampOf(file: string): string | undefined {
  const stats = statOf(file);
  return stats && `${stats.mtimeMs} ${stats.size}`;
}

/** False also for a path that cannot be looked at. */
export function isFolder(file: string): boolean {
  return !!statOf(file)?.isDirectory();
}

export function isFile(file: string): boolean {
  return !!statOf(file)?.isFile();
}

function statOf(file: string): Stats | undefined {
  try {
    return statSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
