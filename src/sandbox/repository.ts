import { existsSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isFile, textIn } from "../workspace/files";
import { repositoryOf } from "../workspace/walk";
import { throughLinks } from "../workspace/workspace";

/** Where git keeps a work tree's state. In a linked worktree, `own` and `common` lie elsewhere. */
export interface Repository {
  top: string;
  own: string;
  common: string;
}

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
