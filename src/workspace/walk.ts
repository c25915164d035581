import { type Dirent, existsSync, readFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import * as path from "node:path";
import ignore, { type Ignore } from "ignore";
import { isFile, readTypedFile } from "./files";
import { slashed } from "./workspace";

export const NEVER_LISTED = new Set([".git", ".hg", ".svn", "node_modules"]);
const EXCLUDE_FILE = ".git/info/exclude";
export const GIT_IGNORE_FILES = [EXCLUDE_FILE, ".gitignore"];
const IGNORE_FILES = [...GIT_IGNORE_FILES, ".ignore", ".rgignore"];
/** Listing one folder at a time spends most of a walk waiting. */
const READ_AHEAD = 32;

/** The ignore files of one folder, of which a later one overrules an earlier. */
interface IgnoreLevel {
  folder: string;
  files: string[];
  rules: Ignore;
}

/** Outermost first. */
export type IgnoreStack = IgnoreLevel[];

interface FolderEntry {
  file: string;
  /** Only a folder has these. */
  outer?: IgnoreStack;
  inside?: Promise<FolderEntry[]>;
}

type Kind = "file" | "link";

/**
 * Every file under `folder` that no ignore file excludes, in name order. Links are never followed. `top` is as for
 * `rulesAbove`.
 */
export async function* walkFiles(
  folder: string,
  kinds: Kind[] = ["file", "link"],
  signal?: AbortSignal,
  top?: string,
): AsyncGenerator<string> {
  // The next entry is last. Nested generators would hand each file up through every level.
  const ahead: FolderEntry[] = [{ file: folder, outer: await rulesAbove(folder, top) }];
  for (let entry = ahead.pop(); entry; entry = ahead.pop()) {
    if (!entry.outer) {
      yield entry.file;
      continue;
    }
    signal?.throwIfAborted();
    const inside = entry.inside ?? list(entry.file, entry.outer, kinds);
    for (const next of ahead.slice(-READ_AHEAD))
      if (next.outer) next.inside ??= list(next.file, next.outer, kinds);
    for (const each of (await inside).reverse()) ahead.push(each);
  }
}

async function list(folder: string, outer: IgnoreStack, kinds: Kind[]): Promise<FolderEntry[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const hasRules = entries.some(({ name }) => name === ".git" || IGNORE_FILES.includes(name));
  const stack = hasRules ? [...outer, ...(await rulesIn(folder))] : outer;
  const isWanted = (entry: Dirent): boolean =>
    entry.isDirectory() || kinds.some((kind) => (kind === "file" ? entry.isFile() : entry.isSymbolicLink()));
  return entries
    .filter(isWanted)
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry): FolderEntry[] => {
      const file = path.join(folder, entry.name);
      if (excludes(stack, file, entry.isDirectory())) return [];
      return [entry.isDirectory() ? { file, outer: stack } : { file }];
    });
}

/** Returns the test of whether walking `root` would leave out a file. It reads each folder's rules once. */
export function ignoreTest(root: string, top?: string): (file: string) => Promise<boolean> {
  /** An ignored folder has no stack. */
  const stacks = new Map<string, Promise<IgnoreStack | undefined>>();
  async function load(folder: string): Promise<IgnoreStack | undefined> {
    const isTop = folder.length <= root.length;
    const outer = await (isTop ? rulesAbove(root, top) : stackOf(path.dirname(folder)));
    if (!outer || (!isTop && excludes(outer, folder, true))) return undefined;
    return [...outer, ...(await rulesIn(folder))];
  }
  function stackOf(folder: string): Promise<IgnoreStack | undefined> {
    if (!stacks.has(folder)) stacks.set(folder, load(folder));
    return Promise.resolve(stacks.get(folder));
  }
  return async (file) => {
    const stack = await stackOf(path.dirname(file));
    return !stack || excludes(stack, file, false);
  };
}

export function repositoryOf(folder: string): string | undefined {
  if (existsSync(path.join(folder, ".git"))) return folder;
  const parent = path.dirname(folder);
  return parent === folder ? undefined : repositoryOf(parent);
}

/** Up to the repository. Outside one, up to `top`, the workspace's folder that holds `folder`. */
export async function rulesAbove(folder: string, top = folder, names = IGNORE_FILES): Promise<IgnoreStack> {
  const outermost = repositoryOf(folder) ?? top;
  const stack: IgnoreStack = [];
  for (let current = folder; current.length > outermost.length;) {
    current = path.dirname(current);
    stack.unshift(...(await rulesIn(current, names)));
  }
  // Someone who opens an ignored folder wants to see what is in it.
  return stack.filter((level) => !level.rules.ignores(`${slashed(path.relative(level.folder, folder))}/`));
}

/** Where the folder's ignore files would be. */
export function ignoreFilesOf(folder: string, names: string[]): string[] {
  return names.map((name) =>
    name === EXCLUDE_FILE ? path.join(gitFolderOf(folder), "info", "exclude") : path.join(folder, name),
  );
}

/** In a submodule or a linked worktree, `.git` is a file that names the folder. Worktrees then share a common one. */
function gitFolderOf(folder: string): string {
  const dotGit = path.join(folder, ".git");
  const named = /^gitdir: (.+)/.exec(pointerIn(dotGit))?.[1];
  if (!named) return dotGit;
  const own = path.resolve(folder, named);
  return path.resolve(own, pointerIn(path.join(own, "commondir")));
}

function pointerIn(file: string): string {
  try {
    return isFile(file) ? readFileSync(file, "utf8").trim() : "";
  } catch {
    return "";
  }
}

/** One level, or none if the folder has no rules. */
export async function rulesIn(folder: string, names = IGNORE_FILES): Promise<IgnoreStack> {
  const files = ignoreFilesOf(folder, names).filter((file) => existsSync(file));
  if (files.length === 0) return [];
  const rules = ignore({ allowRelativePaths: true, ignorecase: process.platform !== "linux" });
  for (const file of files) rules.add(await readTypedFile(file, 1024 * 1024).catch(() => ""));
  return [{ folder, files, rules }];
}

export function excludes(stack: IgnoreStack, file: string, isFolder: boolean): boolean {
  if (NEVER_LISTED.has(path.basename(file))) return true;
  for (const { folder, rules } of stack.toReversed()) {
    const relative = slashed(file.slice(folder.length)).replace(/^\//, "");
    const { ignored, unignored } = rules.test(isFolder ? `${relative}/` : relative);
    if (ignored || unignored) return ignored;
  }
  return false;
}
