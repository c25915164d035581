import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import * as path from "node:path";
import ignore, { type Ignore } from "ignore";
import { readTypedFile } from "./files";
import { slashed } from "./workspace";

const NEVER_LISTED = new Set([".git", ".hg", ".svn", "node_modules"]);
const IGNORE_FILES = [".gitignore", ".ignore"];
/** Listing one folder at a time spends most of a walk waiting. */
const READ_AHEAD = 32;

/** Outermost first. */
type IgnoreStack = { folder: string; rules: Ignore }[];

interface Entry {
  file: string;
  /** Only a folder has these. */
  outer?: IgnoreStack;
  inside?: Promise<Entry[]>;
}

/** Every file under `folder` that no ignore file excludes, in name order. Links are listed, not followed. */
export async function* walkFiles(folder: string): AsyncGenerator<string> {
  // The next entry is last. Nested generators would hand each file up through every level.
  const ahead: Entry[] = [{ file: folder, outer: await rulesAbove(folder) }];
  for (let entry = ahead.pop(); entry; entry = ahead.pop()) {
    if (!entry.outer) {
      yield entry.file;
      continue;
    }
    const inside = entry.inside ?? list(entry.file, entry.outer);
    for (const next of ahead.slice(-READ_AHEAD)) if (next.outer) next.inside ??= list(next.file, next.outer);
    for (const each of (await inside).reverse()) ahead.push(each);
  }
}

async function list(folder: string, outer: IgnoreStack): Promise<Entry[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const hasRules = entries.some(({ name }) => name === ".git" || IGNORE_FILES.includes(name));
  const stack = hasRules ? [...outer, await rulesIn(folder)] : outer;
  return entries
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const file = path.join(folder, entry.name);
      if (excludes(stack, file, entry.isDirectory())) return [];
      if (entry.isDirectory()) return [{ file, outer: stack }];
      return entry.isFile() || entry.isSymbolicLink() ? [{ file }] : [];
    });
}

/** Whether walking `root` would leave out `file`. */
export async function isIgnored(root: string, file: string): Promise<boolean> {
  const stack = await rulesAbove(root);
  let current = root;
  for (const name of path.relative(root, file).split(path.sep)) {
    stack.push(await rulesIn(current));
    current = path.join(current, name);
    if (excludes(stack, current, current !== file)) return true;
  }
  return false;
}

export function repositoryOf(folder: string): string | undefined {
  if (existsSync(path.join(folder, ".git"))) return folder;
  const parent = path.dirname(folder);
  return parent === folder ? undefined : repositoryOf(parent);
}

async function rulesAbove(folder: string): Promise<IgnoreStack> {
  const repository = repositoryOf(folder) ?? folder;
  const stack: IgnoreStack = [];
  for (let current = folder; current !== repository;) {
    current = path.dirname(current);
    stack.unshift(await rulesIn(current));
  }
  // Someone who opens an ignored folder wants to see what is in it.
  return stack.filter((level) => !level.rules.ignores(`${slashed(path.relative(level.folder, folder))}/`));
}

async function rulesIn(folder: string): Promise<IgnoreStack[number]> {
  const rules = ignore({ allowRelativePaths: true, ignorecase: process.platform !== "linux" });
  for (const name of [".git/info/exclude", ...IGNORE_FILES]) {
    rules.add(await readTypedFile(path.join(folder, name), 1024 * 1024).catch(() => ""));
  }
  return { folder, rules };
}

function excludes(stack: IgnoreStack, file: string, isFolder: boolean): boolean {
  if (NEVER_LISTED.has(path.basename(file))) return true;
  for (const { folder, rules } of stack.toReversed()) {
    const relative = slashed(file.slice(folder.length)).replace(/^\//, "");
    const { ignored, unignored } = rules.test(isFolder ? `${relative}/` : relative);
    if (ignored || unignored) return ignored;
  }
  return false;
}
