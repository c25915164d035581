import { constants } from "node:fs";
import * as fs from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { isLikelySecret } from "../permissions/paths";
import { shortHash } from "../text/hash";
import { runGit } from "../workspace/git";
import { makeTallyHome } from "../workspace/home";
import type { Repository } from "./repository";

const KEPT_MS = 30 * 24 * 60 * 60_000;
const MOST_OBJECT_BYTES = 256 * 1024 * 1024;
const MOST_IGNORED_BYTES = 64 * 1024 * 1024;
const MOST_IGNORED_FILES = 2000;
/** A command can make these again. */
export const REMADE = /^(__pycache__|\.[\w-]*cache|\.tox|.*\.(pyc|tsbuildinfo|egg-info)|\.coverage)$/;
/** Git's arguments for listing what it ignores. Without the last, it names each file of an ignored folder. */
export const LIST_IGNORED = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
const NOT_WORTH_COPYING = /^(node_modules|\.?venv|target|dist|build|out|coverage|\.next|\.git)$/;

/**
 * Copies what a script could destroy and undo could not bring back: git's refs and loose objects, and the smaller ignored
 * files. It is `git` and `ignored` in a folder for this moment, beside one folder of `objects` for all moments.
 */
export async function keepRescueCopy({ top, common }: Repository, signal: AbortSignal): Promise<void> {
  const folder = join(makeTallyHome(), "rescue", `${basename(top)}-${shortHash(top)}`);
  const now = join(folder, new Date().toISOString().replaceAll(":", "-"));
  await dropOld(dirname(folder));
  const copy = (from: string, to: string, filter?: (path: string) => Promise<boolean>): Promise<void> =>
    fs
      .cp(from, to, {
        recursive: true,
        force: false,
        verbatimSymlinks: true,
        mode: constants.COPYFILE_FICLONE,
        filter,
      })
      .catch(() => undefined);
  for (const name of ["HEAD", "refs", "packed-refs", "logs"])
    await copy(join(common, name), join(now, "git", name));
  await copyLooseObjects(join(common, "objects"), join(folder, "objects"));

  const ignored = (await runGit(top, LIST_IGNORED, signal).catch(() => "")).split("\0").filter(Boolean);
  const fits = budget(MOST_IGNORED_BYTES, MOST_IGNORED_FILES);
  const isWanted = async (path: string): Promise<boolean> =>
    ![REMADE, NOT_WORTH_COPYING].some((names) => names.test(basename(path))) &&
    !isLikelySecret(path) &&
    (await fits(path));
  // Single files first, as they are the likeliest to be the user's own notes and settings.
  for (const name of ignored.toSorted((a, b) => Number(a.endsWith("/")) - Number(b.endsWith("/"))))
    await copy(join(top, name), join(now, "ignored", name), isWanted);
}

/** An object never changes, so one that is there already is left. */
async function copyLooseObjects(from: string, to: string): Promise<void> {
  const fits = budget(MOST_OBJECT_BYTES, Infinity);
  async function copyFolder(folder: string): Promise<void> {
    await fs.mkdir(join(to, folder), { recursive: true });
    const known = new Set(await fs.readdir(join(to, folder)));
    for (const entry of await fs.readdir(join(from, folder), { withFileTypes: true })) {
      const name = join(folder, entry.name);
      if (entry.isFile() && !known.has(entry.name) && (await fits(join(from, name))))
        await fs.copyFile(join(from, name), join(to, name), constants.COPYFILE_FICLONE);
    }
  }
  const folders = (await fs.readdir(from, { withFileTypes: true })).filter(
    (each) => each.isDirectory() && each.name.length === 2,
  );
  // Git may be packing them meanwhile.
  await Promise.allSettled(folders.map(({ name }) => copyFolder(name)));
}

function budget(bytes: number, files: number): (path: string) => Promise<boolean> {
  return async (path) => {
    const stats = files > 0 && (await fs.lstat(path));
    if (!stats || stats.size > bytes || stats.isSocket() || stats.isFIFO()) return false;
    [bytes, files] = [bytes - stats.size, files - 1];
    return true;
  };
}

/** A repository's objects go with its last moment. */
async function dropOld(rescue: string): Promise<void> {
  for (const repository of await fs.readdir(rescue).catch(() => [])) {
    const moments = (await fs.readdir(join(rescue, repository)).catch(() => [])).filter(
      (name) => name !== "objects",
    );
    const old = moments.filter((name) => Date.parse(name.slice(0, 10)) < Date.now() - KEPT_MS);
    for (const name of old.length > 0 && old.length === moments.length ? [""] : old)
      await fs.rm(join(rescue, repository, name), { recursive: true, force: true });
  }
}
