import { type Dirent, readdir as readdirThen } from "node:fs";
import * as path from "node:path";
import { promisify } from "node:util";
import { errorCode, findEntry, isMissing } from "../workspace/files";
import { isWithin, slashed, throughLinks } from "../workspace/workspace";
import { type Home, skillHomes, type SkillScope } from "./homes";
import type { Problem } from "./problem";
import { explain, readSkill } from "./read";
import { type Skill, type SkillState, unreadFile } from "./skill";

const readdir = promisify(readdirThen);

const MAX_FOLDERS = 2000;
/** A longer name cannot be typed or listed. */
const MAX_NAME_LENGTH = 128;
/** How many folders are read before other work gets a turn. */
const BATCH = 50;
const NOT_SEARCHED = /^(\.git|node_modules|\.?venv|__pycache__)$/;

type Found = Omit<Skill, "source" | "foundIn">;

/**
 * Every skill, in order of precedence. The first of a name wins. One that cannot load is listed with the
 * reason and takes no name from the others. Never rejects.
 */
export async function discoverSkills(scope: SkillScope): Promise<Skill[]> {
  const skills: Skill[] = [];
  const seen = new Set<string>();
  const winners = new Map<string, string>();
  const disabled = new Set(scope.settings.disabled);

  function stateOf({ name, file, state }: Found, isTrusted: boolean): SkillState {
    if (state.kind === "failed") return state;
    if (!isTrusted) return { kind: "untrusted" };
    if (disabled.has(name)) return { kind: "disabled" };
    const by = winners.get(name);
    if (by) return { kind: "shadowed", by };
    winners.set(name, file);
    return state;
  }

  for (const home of skillHomes(scope)) {
    const isTrusted = scope.workspace.trusted || home.source !== "workspace";
    for (const found of await scanHome(home)) {
      // An untrusted link to one of the user's own skills must not hide it.
      const identity = `${isTrusted} ${!found.text} ${found.realFile}`;
      if (seen.has(identity)) continue;
      seen.add(identity);
      skills.push({ ...found, source: home.source, foundIn: home.entry, state: stateOf(found, isTrusted) });
    }
  }
  // What lies too deep for one place may be found in another.
  const read = new Set(skills.filter(({ text }) => text).map(({ realFile }) => realFile));
  return skills.filter(({ text, realFile }) => text || !read.has(realFile));
}

async function scanHome(home: Home): Promise<Found[]> {
  const folder = locate(home.path, home.base);
  if (!folder) return [];
  let entries: Dirent[];
  try {
    entries = await readdir(folder, { withFileTypes: true });
  } catch (error) {
    return isMissing(error) ? [] : [unloadable(folder, explain(error), "error")];
  }
  // Links come last, so that a skill with a second way to it is listed under its own folder.
  entries.sort((a, b) => +a.isSymbolicLink() - +b.isSymbolicLink() || (a.name < b.name ? -1 : 1));
  const folders = entries.filter((entry) => !entry.isFile());
  const loose = entries.filter((entry) => entry.isFile() && /\.md$/i.test(entry.name));
  const wanted = [...folders.slice(0, MAX_FOLDERS), ...loose.slice(0, BATCH)];
  const real = throughLinks(folder);
  const found: Found[] = [];
  for (let index = 0; index < wanted.length; index += BATCH) {
    const batch = wanted.slice(index, index + BATCH).map((entry) => {
      const place = path.join(folder, entry.name);
      if (entry.isFile()) return looseSkill(place);
      return scanFolder(
        place,
        entry.isSymbolicLink() ? throughLinks(place) : path.join(real, entry.name),
        home.source === "workspace" ? home.base : undefined,
      );
    });
    found.push(...(await Promise.all(batch)).flat());
  }
  if (folders.length > MAX_FOLDERS) {
    const message = `It has ${folders.length} folders, and only the first ${MAX_FOLDERS} are read. Remove some.`;
    found.push(unloadable(folder, message, "error"));
  }
  return found;
}

/** The folder in whatever letter case it has below `base`. */
function locate(folder: string, base: string): string | undefined {
  if (!folder.startsWith(base) || folder.length <= base.length) return folder;
  const parent = locate(path.dirname(folder), base);
  return parent && findEntry(parent, path.basename(folder));
}

async function scanFolder(folder: string, realFolder: string, root?: string): Promise<Found[]> {
  let entries: Dirent[];
  try {
    entries = await readdir(folder, { withFileTypes: true });
  } catch (error) {
    if (errorCode(error) === "ENOTDIR") return [];
    return [unloadable(folder, explain(error), errorCode(error) === "EACCES" ? "error" : "warning")];
  }
  const entry =
    entries.find(({ name }) => name === "SKILL.md") ?? entries.find(({ name }) => /^skill\.md$/i.test(name));
  if (!entry) return nearMiss(folder, realFolder, entries, root);
  const file = path.join(folder, entry.name);
  const realFile = entry.isSymbolicLink() ? throughLinks(file) : path.join(realFolder, entry.name);
  const parsed = await readSkill(file);
  const declared = parsed.declaredName?.replace(/\s+/g, " ") ?? "";
  const name = declared && declared.length <= MAX_NAME_LENGTH ? declared : path.basename(folder);
  const error = parsed.problems.find(({ severity }) => severity === "error");
  const state: SkillState = error ? { kind: "failed", reason: error.message } : { kind: "offered" };
  return [{ ...parsed, name: name.toWellFormed(), file, realFile, realFolder, state }];
}

/** A folder with no `SKILL.md` is no skill, and is listed only if it looks meant as one, or holds some. */
async function nearMiss(
  folder: string,
  realFolder: string,
  entries: Dirent[],
  root?: string,
): Promise<Found[]> {
  for (const { name } of entries.filter((entry) => /^skills?\s*\.(md|markdown|txt)/i.test(entry.name))) {
    const file = path.join(folder, name);
    if (/^skills/i.test(name) && !(await hasSkillHeader(file))) continue;
    return [{ ...unloadable(file, `Rename ${name} to SKILL.md.`), name: path.basename(folder) }];
  }
  // A link back up the tree holds skills that are listed already.
  const isLinkUp = isWithin(realFolder, throughLinks(path.dirname(folder)));
  return isLinkUp || !entries.some((entry) => entry.isDirectory()) ? [] : skillsBelow(folder, root);
}

/** Names the skills at any depth below the folder, the shallow ones first. Links are not followed. */
async function skillsBelow(top: string, root?: string): Promise<Found[]> {
  const found: Found[] = [];
  const folders = [top];
  for (const [index, folder] of folders.entries()) {
    if (index === MAX_FOLDERS)
      return [...found, unloadable(top, `Only its first ${MAX_FOLDERS} folders were searched for skills.`)];
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    const name = entries.find((entry) => /^skill\.md$/i.test(entry.name))?.name;
    if (name && (name === "SKILL.md" || (await hasSkillHeader(path.join(folder, name))))) {
      const parent = root ? slashed(path.relative(root, path.dirname(folder))) : path.dirname(folder);
      const message = `It lies too deep. Move it up, or make ${parent} a skill folder, with tally.skills.folders or --folder.`;
      found.push({ ...unloadable(path.join(folder, name), message), name: path.basename(folder) });
    } else if (!NOT_SEARCHED.test(path.basename(folder))) {
      for (const entry of entries) if (entry.isDirectory()) folders.push(path.join(folder, entry.name));
    }
  }
  return found;
}

async function looseSkill(file: string): Promise<Found[]> {
  if (!(await hasSkillHeader(file))) return [];
  const name = (await readSkill(file)).declaredName ?? "NAME";
  const message =
    name === path.basename(path.dirname(file))
      ? "This folder is itself a skill. Name the folder above it as the skill folder."
      : `A skill needs a folder of its own. Move it to ${name}/SKILL.md.`;
  return [unloadable(file, message)];
}

/** A page of documentation may have a description too, but beside a title and with no name. */
async function hasSkillHeader(file: string): Promise<boolean> {
  const { declaredName, description, fields } = await readSkill(file);
  return description !== "" && (declaredName !== undefined || !fields.some(({ key }) => key === "title"));
}

function unloadable(file: string, reason: string, severity: Problem["severity"] = "warning"): Found {
  const realFile = throughLinks(file);
  return {
    ...unreadFile(reason, severity),
    name: path.basename(file),
    file,
    realFile,
    realFolder: path.dirname(realFile),
    state: { kind: "failed", reason },
  };
}
