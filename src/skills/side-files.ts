import { readdir } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import { isWithin, throughLinks } from "../workspace/workspace";
import type { Skill } from "./skill";

const MAX_FOLDERS = 50;
const UNLISTED = /^(\..*|node_modules|__pycache__)$/;
const OWN_FILES = /^(skill\.md|routing\.ya?ml)$/i;

/**
 * Whether the skill's folder holds only the skill, so that its files can be read unasked. A link to the home
 * folder or above does not. Nor does a workspace's link to some other folder that has a `SKILL.md` lying in it.
 */
export function hasOwnFolder(
  { file, realFolder, source, declaredName }: Skill,
  roots: readonly string[],
): boolean {
  const isLinked = realFolder !== path.dirname(file);
  if (!isLinked) return source === "workspace" || !isWithin(realFolder, homedir());
  if (isWithin(realFolder, throughLinks(homedir()))) return false;
  if (source !== "workspace") return true;
  return declaredName === path.basename(realFolder) || roots.some((root) => isWithin(root, realFolder));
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
