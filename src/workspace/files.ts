import { randomBytes } from "node:crypto";
import {
  closeSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  readdirSync,
  readFileSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import { decodeText } from "./encoding";
import { outputOf } from "./processes/launch";

/** The largest file that is loaded whole, to be edited, searched or paged by lines. */
export const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** From a folder that takes no new file, or a file that is mounted by itself, as in a container. */
const BARS_RENAMING = ["EACCES", "EPERM", "EROFS", "EBUSY"];

/** Node has no call for ACLs or extended attributes. With these flags, `cp` copies them with the mode and the owner. */
const ATTRIBUTE_FLAGS: Partial<Record<NodeJS.Platform, string[]>> = {
  linux: ["--attributes-only", "--preserve=mode,ownership,xattr"],
  darwin: ["-p"],
};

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

/** Empty for a folder that cannot be read. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/**
 * The entry of `folder` with the first of these names that it has, in any letter case if there is no exact one. It is
 * synchronous because every turn calls it, and a trip through the thread pool costs more than the listing.
 */
export function findEntry(folder: string, ...names: string[]): string | undefined {
  const entries = namesIn(folder);
  const [found] = names.flatMap((name) =>
    entries.includes(name) ? name : entries.filter((each) => each.toLowerCase() === name.toLowerCase()),
  );
  return found && path.join(folder, found);
}

/** Empty for a file that cannot be read. */
export function textIn(file: string): string {
  try {
    // A pipe or a device would never end.
    return isFile(file) ? new TextDecoder().decode(readFileSync(file)) : "";
  } catch {
    return "";
  }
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
 * Replaces the content in one step, so that a crash leaves the old file or the new. Where a new file could not have
 * the old one's other names, owner, ACL or attributes, or the system bars it, the file is written in place.
 */
export async function writeAtomically(file: string, bytes: Buffer): Promise<void> {
  const old = await fs.lstat(file).catch(() => undefined);
  if (old?.isSymbolicLink()) throw new Error("The path is a link to a file that does not exist.");
  // A rename would succeed on a read-only file.
  if (old) await fs.access(file, fs.constants.W_OK);
  else await fs.mkdir(path.dirname(file), { recursive: true });
  if (!(await renameOver(file, bytes, old))) writeInPlace(file, bytes);
}

/** A name for what is about to be renamed to `file`. The record of the workspace leaves such names out. */
export function temporaryBeside(file: string): string {
  return path.join(path.dirname(file), `.tally-${randomBytes(6).toString("hex")}.tmp`);
}

/** Returns whether it did. Even where it does not, writing the copy finds a full disk before the file is touched. */
async function renameOver(file: string, bytes: Buffer, old: Stats | undefined): Promise<boolean> {
  const temporary = temporaryBeside(file);
  let handle: fs.FileHandle | undefined;
  try {
    handle = await fs.open(temporary, "wx", old && 0o600);
    const isFit = !old || (old.nlink === 1 && (await copyAttributes(file, temporary, old)));
    // macOS's cp copies the content too.
    await handle.truncate();
    await handle.writeFile(bytes);
    await handle.sync();
    if (!isFit) return false;
    // Writing clears the set-user-ID bit.
    if (old) await handle.chmod(old.mode);
    await handle.close();
    await fs.rename(temporary, file);
    return true;
  } catch (error) {
    if (old && BARS_RENAMING.includes(errorCode(error) ?? "")) return false;
    throw error;
  } finally {
    await handle?.close();
    await fs.unlink(temporary).catch(() => undefined);
  }
}

/** Returns whether all were copied. */
async function copyAttributes(from: string, to: string, old: Stats): Promise<boolean> {
  const flags = ATTRIBUTE_FLAGS[process.platform];
  const copied =
    flags &&
    (await outputOf("/bin/cp", [...flags, "--", from, to], { env: {} }).then(
      () => true,
      () => false,
    ));
  // cp does not fail for an owner that it may not set.
  const { uid, gid } = await fs.stat(to);
  if (copied && uid === old.uid && gid === old.gid) return true;
  await fs.chmod(to, 0o600);
  return false;
}

/** Puts the old bytes back if it fails. It is synchronous, to keep short the moment in which a crash leaves a mix. */
export function writeInPlace(file: string, bytes: Buffer): void {
  const old = readFileSync(file);
  try {
    overwrite(file, bytes);
  } catch (error) {
    // The old bytes still have their room on the disk. A size limit may stop this too, but only past the damage.
    try {
      overwrite(file, old);
    } catch {
      if (!readFileSync(file).equals(old))
        throw new Error(`The file is now partly written (${(error as Error).message}).`, { cause: error });
    }
    throw error;
  }
}

/** Never empties the file first, which would give up its room on the disk. */
function overwrite(file: string, bytes: Buffer): void {
  const descriptor = openSync(file, "r+");
  try {
    writeFileSync(descriptor, bytes);
    ftruncateSync(descriptor, bytes.length);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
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
