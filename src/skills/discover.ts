import { type Dirent, readdir as readdirThen } from "node:fs";
import * as path from "node:path";
import { promisify } from "node:util";
import { errorCode, findEntry, isMissing } from "../workspace/files";
import { throughLinks } from "../workspace/workspace";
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
      const identity = `${isTrusted} ${found.realFile}`;
      if (seen.has(identity)) continue;
      seen.add(identity);
      skills.push({ ...found, source: home.source, foundIn: home.entry, state: stateOf(found, isTrusted) });
    }
  }
  return skills;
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
  const found: (Found | undefined)[] = [];
  for (let index = 0; index < wanted.length; index += BATCH) {
    const batch = wanted.slice(index, index + BATCH).map((entry) => {
      const place = path.join(folder, entry.name);
      if (entry.isFile()) return looseSkill(place);
      return scanFolder(place, entry.isSymbolicLink() ? throughLinks(place) : path.join(real, entry.name));
    });
    found.push(...(await Promise.all(batch)));
  }
  if (folders.length > MAX_FOLDERS) {
    const message = `It has ${folders.length} folders, and only the first ${MAX_FOLDERS} are read. Remove some.`;
    found.push(unloadable(folder, message, "error"));
  }
  return found.filter((each) => each !== undefined);
}

/** The folder in whatever letter case it has below `base`. */
function locate(folder: string, base: string): string | undefined {
  if (!folder.startsWith(base) || folder.length <= base.length) return folder;
  const parent = locate(path.dirname(folder), base);
  return parent && findEntry(parent, path.basename(folder));
}

async function scanFolder(folder: string, realFolder: string): Promise<Found | undefined> {
  let entries: Dirent[];
  try {
    entries = await readdir(folder, { withFileTypes: true });
  } catch (error) {
    if (errorCode(error) === "ENOTDIR") return undefined;
    return unloadable(folder, explain(error), errorCode(error) === "EACCES" ? "error" : "warning");
  }
  const entry =
    entries.find(({ name }) => name === "SKILL.md") ?? entries.find(({ name }) => /^skill\.md$/i.test(name));
  if (!entry) return nearMiss(folder, realFolder, entries);
  const file = path.join(folder, entry.name);
  const realFile = entry.isSymbolicLink() ? throughLinks(file) : path.join(realFolder, entry.name);
  const parsed = await readSkill(file);
  const declared = parsed.declaredName?.replace(/\s+/g, " ") ?? "";
  const name = declared && declared.length <= MAX_NAME_LENGTH ? declared : path.basename(folder);
  const error = parsed.problems.find(({ severity }) => severity === "error");
  const state: SkillState = error ? { kind: "failed", reason: error.message } : { kind: "offered" };
  return { ...parsed, name: name.toWellFormed(), file, realFile, realFolder, state };
}

/** A folder with no `SKILL.md` is no skill, and is listed only if it looks meant as one. */
function nearMiss(folder: string, realFolder: string, entries: Dirent[]): Found | undefined {
  const misnamed = entries.find(
    (entry) => entry.isFile() && /^skills?\s*\.(md|markdown|txt)/i.test(entry.name),
  );
  if (misnamed) {
    const message = `Rename ${misnamed.name} to SKILL.md.`;
    return { ...unloadable(path.join(folder, misnamed.name), message), name: path.basename(folder) };
  }
  // A link back up the tree holds skills that are listed already.
  if (realFolder !== path.join(throughLinks(path.dirname(folder)), path.basename(folder))) return undefined;
  for (const inner of entries.filter((entry) => entry.isDirectory()).slice(0, BATCH)) {
    if (!findEntry(path.join(folder, inner.name), "SKILL.md")) continue;
    return unloadable(
      folder,
      "Its skills lie one folder too deep. Move them up, or add it to the skill folders.",
    );
  }
  return undefined;
}

async function looseSkill(file: string): Promise<Found | undefined> {
  const { declaredName, description } = await readSkill(file);
  if (!description) return undefined;
  return unloadable(
    file,
    `A skill needs a folder of its own. Move it to ${declaredName ?? "NAME"}/SKILL.md.`,
  );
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
