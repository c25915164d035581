import { type Dirent, readdirSync, type Stats } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import {
  excludes,
  GIT_IGNORE_FILES,
  ignoreFilesOf,
  type IgnoreStack,
  NEVER_LISTED,
  repositoryOf,
  rulesAbove,
  rulesIn,
} from "../workspace/walk";
import { throughLinks } from "../workspace/workspace";
import { isSettled, look, newEntry, stampOfAll } from "./entries";
import { isPythonEnvironment, sitePackagesOf } from "./packages";
import { type Folder, folderIn, include, inside, type Listing, type Pace, type Tree } from "./tree";

/** What one walk found besides the files. */
export interface Walk {
  /** The folders that it went through. */
  reached: Set<Folder>;
  made: Set<string>;
  /** Whether a name has come into or left any of them. */
  hasChanged: boolean;
}

export interface Lister {
  /** Gives every file that git would not ignore an entry. Only a folder that has changed is read again. */
  walk(pace: Pace): Promise<Walk>;
  /** The repositories that hold a root or lie within one. */
  repositories: Set<string>;
  /** Those that hold a root, which are known without a walk. */
  enclosing(): string[];
}

/** `.tmp` is a file that an edit or a restore is about to rename. */
const NEVER_RECORDED = /^(__pycache__|\.DS_Store|\.tally-[0-9a-f]{12}\.tmp)$/;
/** In a home folder these are programs' settings, caches and keys. */
const NOT_WORK = /^(\..*|Library|AppData)$/;
/** What a Python virtual environment puts in its folder. */
const ENVIRONMENT =
  /^(bin|scripts|lib(64)?|include|share|etc|pyvenv\.cfg|\.gitignore|\.lock|CACHEDIR\.TAG)$/i;

export function createLister(tree: Tree, roots: string[], isOwn: (file: string) => boolean): Lister {
  const repositories = new Set<string>();
  const above = new Map<string, { stamp: string; stack: IgnoreStack }>();
  const home = throughLinks(homedir());

  function includePackages(environment: string): void {
    for (const site of sitePackagesOf(environment)) include(tree, site, "packages");
  }

  async function rulesAround(root: string): Promise<IgnoreStack> {
    const top = repositoryOf(root);
    if (top) repositories.add(top);
    const outer: string[] = [];
    for (let folder = root; top && folder !== top;) outer.push((folder = dirname(folder)));
    for (const folder of outer) include(tree, join(folder, "node_modules"), "packages");
    const stamp = stampOfAll(outer.flatMap((folder) => ignoreFilesOf(folder, GIT_IGNORE_FILES)));
    let known = above.get(root);
    if (known?.stamp !== stamp)
      above.set(root, (known = { stamp, stack: await rulesAbove(root, root, GIT_IGNORE_FILES) }));
    return known.stack;
  }

  /** `wasIgnored` is set below a folder that the last walk left out, whose files may be old. */
  async function list(path: string, stats: Stats, outer: IgnoreStack, wasIgnored: boolean): Promise<Listing> {
    const folder = folderIn(tree, path);
    const old = folder.listing;
    const stamp = { changedAt: stats.ctimeMs, isUnsettled: !isSettled(stats, Date.now()), mode: stats.mode };
    const found = readFolder(path);
    const isRepository = found.some(({ name }) => name === ".git");
    if (isRepository) repositories.add(path);
    const hasRules = isRepository || found.some(({ name }) => name === ".gitignore");
    const ruleFiles = hasRules ? ignoreFilesOf(path, GIT_IGNORE_FILES) : [];
    const rulesStamp = stampOfAll(ruleFiles);
    const own = async (): Promise<IgnoreStack> => [
      ...(isRepository ? [] : outer),
      ...(await rulesIn(path, GIT_IGNORE_FILES)),
    ];
    const hasSameRules = old?.outer === outer && old.rulesStamp === rulesStamp;
    const stack = hasSameRules ? old.stack : hasRules ? await own() : outer;

    const hasEnvironment = found.some(({ name }) => name === "pyvenv.cfg");
    if (hasEnvironment) includePackages(path);
    // In a root, folders with these names are more likely the project's own.
    const isEnvironment = hasEnvironment && !roots.includes(path);
    const subfolders: string[] = [];
    for (const each of found) {
      const { name } = each;
      const file = inside(path, name);
      if (name === "node_modules") include(tree, file, "packages");
      if (NEVER_LISTED.has(name) || NEVER_RECORDED.test(name) || isOwn(file)) continue;
      const isUnwanted = (path === home && NOT_WORK.test(name)) || (isEnvironment && ENVIRONMENT.test(name));
      if (each.isDirectory()) {
        if (isPythonEnvironment(file)) includePackages(file);
        if (!isUnwanted && !excludes(stack, file, true)) subfolders.push(name);
        continue;
      }
      const entry = folder.entries.get(name);
      const isDecided = entry?.reason === "listed" ? hasSameRules : entry && entry.reason !== "watched";
      if (isUnwanted || isDecided) continue;
      const isIgnored = excludes(stack, file, false);
      if (entry && !isIgnored) entry.reason = "listed";
      else if (entry?.reason === "listed") entry.reason = "hidden";
      if (entry || isIgnored) continue;
      const mayBeOld = wasIgnored || (old && !hasSameRules && excludes(old.stack, file, false));
      folder.entries.set(name, newEntry("listed", mayBeOld ? "ignored" : undefined));
    }
    return (folder.listing = { ...stamp, subfolders, outer, ruleFiles, rulesStamp, stack });
  }

  async function walk(pace: Pace): Promise<Walk> {
    const result: Walk = { reached: new Set(), made: new Set(), hasChanged: false };
    const ahead: { path: string; outer: IgnoreStack; wasIgnored: boolean }[] = [];
    for (const path of roots) ahead.push({ path, outer: await rulesAround(path), wasIgnored: false });
    for (let next = ahead.pop(); next; next = ahead.pop()) {
      if (pace.isDue()) await pace.pause();
      const { path, outer, wasIgnored } = next;
      const stats = look(path);
      if (typeof stats !== "object" || !stats.isDirectory()) continue;
      const folder = folderIn(tree, path);
      // One root may lie within another.
      if (result.reached.has(folder)) continue;
      result.reached.add(folder);
      const old = folder.listing;
      result.hasChanged ||= old?.changedAt !== stats.ctimeMs;
      const holds =
        old?.changedAt === stats.ctimeMs &&
        !old.isUnsettled &&
        old.outer === outer &&
        old.rulesStamp === stampOfAll(old.ruleFiles);
      const { subfolders, stack } = holds ? old : await list(path, stats, outer, wasIgnored);
      if (!old && !wasIgnored) result.made.add(path);
      for (const name of subfolders) {
        const subfolder = inside(path, name);
        const isUncovered = !!old && old.stack !== stack && excludes(old.stack, subfolder, true);
        ahead.push({ path: subfolder, outer: stack, wasIgnored: wasIgnored || isUncovered });
      }
    }
    return result;
  }

  return { walk, repositories, enclosing: () => roots.flatMap((root) => repositoryOf(root) ?? []) };
}

function readFolder(path: string): Dirent[] {
  try {
    return readdirSync(path, { withFileTypes: true });
  } catch {
    return [];
  }
}
