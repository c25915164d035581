import { constants, existsSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import * as fs from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { textIn } from "../checks/discovery";
import { isLikelySecret } from "../permissions/paths";
import { shortHash } from "../text/hash";
import { isFile } from "../workspace/files";
import { runGit } from "../workspace/git";
import { makeTallyHome } from "../workspace/home";
import { repositoryOf } from "../workspace/walk";
import { throughLinks } from "../workspace/workspace";

/** Where git keeps a work tree's state. In a linked worktree, `own` and `common` lie elsewhere. */
export interface Repository {
  top: string;
  own: string;
  common: string;
}

const KEPT_MS = 30 * 24 * 60 * 60_000;
const MOST_OBJECT_BYTES = 256 * 1024 * 1024;
const MOST_IGNORED_BYTES = 64 * 1024 * 1024;
const MOST_IGNORED_FILES = 2000;
/** A command can make these again. */
export const REMADE = /^(__pycache__|\.[\w-]*cache|\.tox|.*\.(pyc|tsbuildinfo|egg-info)|\.coverage)$/;
const NOT_WORTH_COPYING = /^(node_modules|\.?venv|target|dist|build|out|coverage|\.next|\.git)$/;

export function repositoryAt(root: string): Repository | undefined {
  const top = repositoryOf(root);
  if (!top) return undefined;
  const link = join(top, ".git");
  const own = throughLinks(resolve(top, /^gitdir: (.*)/.exec(textIn(link))?.[1]?.trim() ?? link));
  const common = throughLinks(resolve(own, textIn(join(own, "commondir")).trim()));
  return isFile(join(own, "HEAD")) && isFile(join(common, "config")) ? { top, own, common } : undefined;
}

/**
 * What git needs to write to commit, less what would make the user's git run a program, and less the packs, which hold most
 * of the history. `absent` are such files that there is nothing to mount on.
 */
export function placesIn({
  top,
  own,
  common,
}: Repository): Record<"writable" | "readOnly" | "pinned" | "absent", string[]> {
  for (const name of ["hooks", "modules", "worktrees", "objects/pack"])
    mkdirSync(join(common, name), { recursive: true });
  const hooksPath = /^\s*hooksPath\s*=\s*"?([^"\r\n]+)/im.exec(textIn(join(common, "config")))?.[1];
  const guarded = [
    ...["config", "hooks", "modules", "worktrees", "objects/pack", "objects/info/alternates"].map((name) =>
      join(common, name),
    ),
    ...[own, common].flatMap((folder) =>
      ["commondir", "gitdir", "config.worktree"].map((name) => join(folder, name)),
    ),
    ...(hooksPath ? [resolve(top, hooksPath.trim())] : []),
  ];
  return {
    writable: [common, own],
    readOnly: guarded.filter((path) => existsSync(path)),
    pinned: [join(common, "objects")],
    absent: guarded.filter((path) => !existsSync(path) && !/\/(alternates|gitdir)$/.test(path)),
  };
}

/** What `git init` and `git clone` write. */
const PLAIN_SETTING =
  /^\s*(\[(core|user|extensions|(remote|branch) "[^"\]]*")\]|(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|objectformat|name|email|fetch|merge|tagopt|(url|remote)(?!.*::))\s*=[^\\]*)?\s*$/i;

/** What in a new `.git` could make the user's git run a program. The rest is history, and stays. */
export function activePartsOf(path: string): string[] {
  const isFolder = (each: string): boolean | undefined =>
    lstatSync(each, { throwIfNoEntry: false })?.isDirectory();
  if (!isFolder(path)) {
    // A linked worktree. No sandboxed command can write in the folder that it names.
    const named = /^gitdir: (.*)\n$/.exec(lstatSync(path).isFile() ? textIn(path) : "")?.[1];
    const known = repositoryAt(dirname(dirname(path)));
    return named && known && dirname(resolve(named)) === join(known.common, "worktrees") ? [] : [path];
  }
  const [config, hooks] = [join(path, "config"), join(path, "hooks")];
  const parts = [
    ...(textIn(config)
      .split("\n")
      .every((line) => PLAIN_SETTING.test(line)) &&
    !lstatSync(config, { throwIfNoEntry: false })?.isSymbolicLink()
      ? []
      : [config]),
    ...(isFolder(hooks)
      ? readdirSync(hooks).flatMap((name) => (name.endsWith(".sample") ? [] : join(hooks, name)))
      : [hooks]),
    join(path, "commondir"),
  ];
  return parts.filter((part) => lstatSync(part, { throwIfNoEntry: false }));
}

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

  const listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const ignored = (await runGit(top, listing, signal).catch(() => "")).split("\0").filter(Boolean);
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
