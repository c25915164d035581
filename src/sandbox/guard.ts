import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { makeTallyHome } from "../workspace/home";
import { outermost } from "./survey";

// A mount can keep a file from being changed, and nothing can keep one name from being created. So a protected file that a
// command has made is taken away again.

/** For each protected path, where it leads if it is a link. A link is no mount point, so a command could replace it. */
export type Baseline = Map<string, string | undefined>;

export interface TakenAway {
  path: string;
  movedTo: string;
}

function linkAt(path: string): string | undefined {
  return fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? fs.readlinkSync(path) : undefined;
}

export function baselineOf(paths: string[]): Baseline {
  return new Map(paths.map((path) => [path, linkAt(path)]));
}

/** Moves away what is new among `present`, and puts back the links. `isUsers` spares what is known not to be a command's. */
export function takeAway(
  baseline: Baseline,
  present: string[],
  isUsers: (path: string) => boolean,
): TakenAway[] {
  const replaced = [...baseline]
    .filter(([path, link]) => link !== undefined && linkAt(path) !== link)
    .map(([path]) => path);
  const made = outermost([...present.filter((path) => !baseline.has(path)), ...replaced]).filter(
    (path) => !isUsers(path),
  );
  if (made.length === 0) return [];
  const folder = join(makeTallyHome(), "taken-away", new Date().toISOString().replaceAll(":", "-"));
  return made.map((path) => {
    const [movedTo, link] = [join(folder, path), baseline.get(path)];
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

/** How many commands of this process need each of the folders below. */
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
    try {
      fs.rmdirSync(folder);
    } catch {
      // The user has put something in it.
    }
  };
}

/** Git would take its settings from wherever this file points, at the editor's next `git status`. Nothing honest creates it here. */
export function watchForRedirect(gitFolder: string, onMade: () => void): () => void {
  const file = join(gitFolder, "commondir");
  if (fs.existsSync(file)) return () => undefined;
  const watcher = fs.watch(gitFolder, (_, name) => name === "commondir" && fs.existsSync(file) && onMade());
  watcher.on("error", () => undefined).unref();
  return () => watcher.close();
}
