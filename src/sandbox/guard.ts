import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { makeTallyHome } from "../workspace/home";
import { activePartsOf } from "./repository";
import type { StandIn } from "./secrets";
import { outermost } from "./survey";

// A mount can keep a file from being changed, and nothing can keep one name from being created. So a protected file that a
// command has made is taken away again.

/** A link is no mount point, so a command could replace it. The user may move a file, which keeps its inode. */
export type Baseline = { path: string; link?: string; inode: string }[];

export interface TakenAway {
  path: string;
  movedTo: string;
}

function linkAt(path: string): string | undefined {
  return fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? fs.readlinkSync(path) : undefined;
}

/** Inodes are given out again, but not with the same time of birth. */
function inodeOf(path: string): string {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  return stats ? `${stats.ino} ${stats.birthtimeMs}` : "";
}

export function baselineOf(paths: string[]): Baseline {
  return [...new Set(paths)]
    .map((path) => ({ path, link: linkAt(path), inode: inodeOf(path) }))
    .filter(({ inode }) => inode);
}

export function describeTaken({ path, movedTo }: TakenAway): string {
  return `${path} appeared while a sandboxed command ran, and such a command may not create it. It was moved to ${movedTo}.`;
}

/** Moves away what is new among `present`, and puts back the links. `isUsers` spares what is known not to be a command's. */
export function takeAway(
  baseline: Baseline,
  present: string[],
  isUsers: (path: string) => boolean,
): TakenAway[] {
  const known = new Set(baseline.flatMap(({ path, inode }) => [path, inode]));
  const links = new Map(baseline.map(({ path, link }) => [path, link]));
  const replaced = baseline.filter(
    ({ path, link }) => link !== undefined && linkAt(path) !== link && fs.existsSync(dirname(path)),
  );
  const added = present.filter((path) => !known.has(path) && !known.has(inodeOf(path)));
  const made = outermost([...added, ...replaced.map(({ path }) => path)])
    .filter((path) => !isUsers(path))
    .flatMap((path) => (basename(path) === ".git" && !links.has(path) ? activePartsOf(path) : path));
  if (made.length === 0) return [];
  const folder = join(makeTallyHome(), "taken-away", new Date().toISOString().replaceAll(":", "-"));
  return made.map((path) => {
    const [movedTo, link] = [join(folder, path), links.get(path)];
    if (fs.lstatSync(path, { throwIfNoEntry: false })) move(path, movedTo);
    if (link !== undefined) fs.symlinkSync(link, path);
    return { path, movedTo };
  });
}

function move(path: string, to: string): void {
  fs.mkdirSync(dirname(to), { recursive: true });
  // The command may have made either folder read-only.
  fs.chmodSync(dirname(path), fs.statSync(dirname(path)).mode | 0o700);
  if (fs.lstatSync(path).isDirectory()) fs.chmodSync(path, 0o700);
  // Under another name it does nothing, whatever becomes of the copying.
  const inert = `${path}.taken-away-${Date.now()}`;
  fs.renameSync(path, inert);
  try {
    fs.cpSync(inert, to, { recursive: true, verbatimSymlinks: true });
    fs.rmSync(inert, { recursive: true });
  } catch {
    // It stays where it is.
  }
}

/** For each `.vscode` folder that `holdEditorFolder` made, how many running commands need it. */
const users = new Map<string, number>();

/**
 * The editor acts on its settings the moment that they are written, which is too soon to take them away. So while a command
 * runs, an empty folder is there to be mounted. Git does not see it. Returns the function that removes it.
 */
export function holdEditorFolder(root: string): () => void {
  const folder = join(root, ".vscode");
  try {
    if (!users.has(folder)) fs.mkdirSync(folder);
  } catch {
    return () => undefined;
  }
  users.set(folder, (users.get(folder) ?? 0) + 1);
  return () => {
    const left = (users.get(folder) ?? 1) - 1;
    if (left > 0) return void users.set(folder, left);
    users.delete(folder);
    dropEditorFolder(root);
  };
}

export function dropEditorFolder(root: string): void {
  try {
    fs.rmdirSync(join(root, ".vscode"));
  } catch {
    // The user has put something in it.
  }
}

/** `git clean` and `git stash -u` would fail at an empty folder that they cannot remove. They leave one that holds an ignored file. */
export function standInForEditorFolder(root: string, scratch: string): StandIn[] {
  const [file, source] = [join(root, ".vscode"), join(scratch, "editor")];
  if (!fs.lstatSync(file, { throwIfNoEntry: false })?.isDirectory() || fs.readdirSync(file).length > 0)
    return [];
  fs.mkdirSync(source, { recursive: true });
  fs.writeFileSync(join(source, ".gitignore"), "*\n");
  return [{ file, source, isClosed: true }];
}

/** Git would take its settings from wherever this file points, at the editor's next `git status`. Nothing honest creates it here. */
export function watchForRedirect(gitFolder: string, onMade: () => void): () => void {
  const file = join(gitFolder, "commondir");
  if (fs.existsSync(file)) return () => undefined;
  const watcher = fs.watch(gitFolder, (_, name) => name === "commondir" && fs.existsSync(file) && onMade());
  watcher.on("error", () => undefined).unref();
  return () => watcher.close();
}
