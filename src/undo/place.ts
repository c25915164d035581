import type { Stats } from "node:fs";
import {
  chmod,
  lstat,
  mkdir,
  readdir,
  rename,
  rm,
  rmdir,
  symlink,
  unlink,
  writeFile,
} from "node:fs/promises";
import { dirname, join } from "node:path";
import { linkContent, linkTarget } from "../record/entries";
import { type Content as Loaded, isSame, loadContent, replaceContent } from "../workspace/content";
import { MAX_FILE_BYTES, temporaryBeside, unlessMissing } from "../workspace/files";
import { throughLinks, type Workspace } from "../workspace/workspace";

// What is at a path on the disk, and how a restore puts something else there.

export interface Place {
  loaded?: Loaded;
  stats?: Stats;
  isFolder?: boolean;
}

export interface Restoring {
  file: string;
  current: Buffer | undefined;
  target: Buffer | undefined;
  /** `current` is only in the editor. */
  unsaved: boolean;
  /** The permissions to give it, if it is gone or they were changed. */
  mode?: number;
  /** The folders above it that are to come back with other than the usual permissions. */
  folders: [string, number][];
}

export interface Expected {
  /** Whether the writes may have left a link there, or a folder that holds no file. */
  mayBeLink: boolean;
  mayBeFolder: boolean;
  /** The files that will have been removed by then: a command may have put a file where a folder was, or the reverse. */
  going?: ReadonlySet<string>;
}

/** Throws unless the path still names the same place, with nothing there or a file that can be replaced. */
export async function inspect(
  workspace: Workspace,
  file: string,
  { mayBeLink, mayBeFolder, going = new Set() }: Expected,
): Promise<Place> {
  for (let folder = dirname(file); going.size > 0 && folder !== dirname(folder); folder = dirname(folder))
    if (going.has(folder)) return {};
  const stats = await lstat(file).catch(unlessMissing);
  const isLink = !!stats?.isSymbolicLink();
  const unlinked = isLink && mayBeLink ? dirname(file) : file;
  if ((isLink && !mayBeLink) || throughLinks(unlinked) !== unlinked)
    throw new Error("its path leads somewhere else");
  if (isLink) return { loaded: { bytes: linkContent(file) }, stats };
  if (stats?.isDirectory() && mayBeFolder && (await isEmptiedBy(file, going))) return { isFolder: true };
  if (stats && !stats.isFile()) throw new Error("it is no longer a regular file");
  if (stats && stats.size > MAX_FILE_BYTES) throw new Error(`it is over ${MAX_FILE_BYTES / 2 ** 20} MB`);
  const loaded = await loadContent(workspace, file);
  if (loaded?.obstacle) throw new Error(`it has unsaved changes, and ${loaded.obstacle}`);
  return { loaded, stats };
}

async function isEmptiedBy(folder: string, going: ReadonlySet<string>): Promise<boolean> {
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (!(entry.isDirectory() ? await isEmptiedBy(path, going) : going.has(path))) return false;
  }
  return true;
}

export async function putBack(workspace: Workspace, restoring: Restoring): Promise<void> {
  const { file, current, target, unsaved, mode, folders } = restoring;
  const involvesLink = !!(linkTarget(current) ?? linkTarget(target));
  // The files before this one took time to write.
  const place = await inspect(workspace, file, { mayBeLink: involvesLink, mayBeFolder: true });
  if (!isSame(place.loaded?.bytes, current)) throw new Error("it changed while files were being restored");
  // An unsaved document would outlive its file, and bring it back with the next save.
  if (current && unsaved && (!target || involvesLink))
    await replaceContent(workspace, file, current, current);
  if (!target) return current && unlink(file);

  if (place.isFolder) await removeBareFolder(file);
  for (const [folder, folderMode] of folders.toReversed()) {
    // The owner has to be able to fill it.
    if (await mkdir(folder, { recursive: true })) await chmod(folder, folderMode | 0o700);
  }
  if (involvesLink || (!current && mode !== undefined)) return replaceWhole(file, target, mode);
  const needsContent = unsaved || !isSame(current, target);
  if (mode !== undefined && needsContent) await chmod(file, mode | 0o200);
  if (needsContent) await replaceContent(workspace, file, target, current);
  if (mode !== undefined) await chmod(file, mode);
}

/** Fails, with no file lost, if one has turned up in there. */
async function removeBareFolder(folder: string): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true }))
    if (entry.isDirectory()) await removeBareFolder(join(folder, entry.name));
  await rmdir(folder);
}

/** In one step, which follows no link, and never shows a private file to others. */
async function replaceWhole(file: string, content: Buffer, mode: number | undefined): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  const temporary = temporaryBeside(file);
  const target = linkTarget(content);
  try {
    if (target) await symlink(target, temporary);
    else await writeFile(temporary, content, { flag: "wx", mode, flush: true });
    // The mode that a file is created with loses the bits of the umask.
    if (!target && mode !== undefined) await chmod(temporary, mode);
    await rename(temporary, file);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
}

/** Removes the folders above a removed file, from the inside, for as long as they are empty and `isOurs`. */
export async function removeEmptyFolders(file: string, isOurs: (folder: string) => boolean): Promise<void> {
  try {
    for (let folder = dirname(file); isOurs(folder); folder = dirname(folder)) await rmdir(folder);
  } catch {
    // Something else is in there.
  }
}
