import { readdir } from "node:fs/promises";
import * as path from "node:path";
import { findEntry, readTypedFile } from "../workspace/files";
import { throughLinks, type Workspace } from "../workspace/workspace";
import type { SkillText } from "./parse";

export interface Skill extends SkillText {
  name: string;
  file: string;
}

export interface Discovery {
  skills: Skill[];
  problems: { file: string; message: string }[];
}

const MAX_BYTES = 1024 * 1024;
const MAX_FOLDERS = 2000;

/** The first of a name wins. A skill that cannot load is reported and does not stop the others. */
export async function discoverSkills({ roots, trusted }: Workspace): Promise<Discovery> {
  const found: Discovery = { skills: [], problems: [] };
  const seen = new Set<string>();
  for (const root of trusted ? roots : []) {
    const home = await findEntry(root, ".skills");
    if (!home) continue;
    const folders = (await readdir(home).catch(() => [])).sort();
    if (folders.length > MAX_FOLDERS) {
      found.problems.push({ file: home, message: `Only the first ${MAX_FOLDERS} folders are read.` });
    }
    for (const folder of folders.slice(0, MAX_FOLDERS)) {
      const file = await findEntry(path.join(home, folder), "SKILL.md");
      if (!file || seen.has(throughLinks(file))) continue;
      seen.add(throughLinks(file));
      try {
        const { parseSkill } = await import("./parse");
        const parsed = parseSkill(await readTypedFile(file, MAX_BYTES));
        const name = parsed.name ?? folder;
        if (found.skills.some((skill) => skill.name === name))
          throw new Error(`Another skill is named "${name}".`);
        found.skills.push({ ...parsed, name, file });
      } catch (error) {
        found.problems.push({ file, message: (error as Error).message.split("\n")[0] ?? "" });
      }
    }
  }
  return found;
}
