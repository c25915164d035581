import { readdir } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import { isWithin, throughLinks } from "../workspace/workspace";
import type { Skill } from "./skill";

const MAX_FOLDERS = 50;
const UNLISTED = /^(\..*|node_modules|__pycache__)$/;
const OWN_FILES = /^(skill\.md|routing\.ya?ml)$/i;

/**
 * Whether the folder can be taken to hold only the skill, so that its files are read unasked. A link may lead to
 * one that merely has a `SKILL.md` lying in it: the home folder, `~/Downloads`, or one around the workspace.
 */
export function hasOwnFolder({ realFolder, declaredName }: Skill, roots: readonly string[]): boolean {
  const home = throughLinks(homedir());
  if ([home, ...roots].some((folder) => isWithin(realFolder, folder))) return false;
  return path.dirname(realFolder) !== home || path.basename(realFolder) === declaredName;
}

/** Paths from the skill's folder, the shallow ones first. A link that leads out of the folder is left out. */
export async function listSideFiles({ realFolder }: Skill): Promise<string[]> {
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    const entries = await readdir(path.join(realFolder, folder), { withFileTypes: true }).catch(() => []);
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const name = folder + entry.name;
      if (UNLISTED.test(entry.name) || OWN_FILES.test(name)) continue;
      if (entry.isSymbolicLink() && !isWithin(realFolder, throughLinks(path.join(realFolder, name))))
        continue;
      if (!entry.isDirectory()) files.push(name);
      else if (folders.length < MAX_FOLDERS) folders.push(`${name}/`);
    }
  }
  return files;
}
