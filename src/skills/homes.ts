import { homedir } from "node:os";
import * as path from "node:path";
import { BUNDLED, type SkillSettings } from "./settings";
import type { Source } from "./skill";

export interface SkillScope {
  /** Empty when no folder is open. */
  workspace: { roots: readonly string[]; trusted: boolean };
  settings: SkillSettings;
  /** Without it there are no bundled skills. */
  installFolder?: string;
}

/** A folder in which skills are looked for. It need not exist. */
export interface Home {
  path: string;
  /** The workspace root, home folder or install folder that `path` starts from; else `path` itself. */
  base: string;
  source: Source;
  /** The entry of the `folders` setting that gave this folder. */
  entry: string;
}

/** In order of precedence: each entry of the setting in every root, before the next entry in any. */
export function skillHomes({ workspace, settings, installFolder }: SkillScope): Home[] {
  return settings.folders.flatMap((typed) => {
    const entry = typed.trim().replace(/(?<=[^\\/:])[\\/]+$/, "");
    const under = (base: string, rest: string, source: Source): Home => ({
      path: path.join(base, rest),
      base,
      source,
      entry,
    });
    if (entry === BUNDLED) return installFolder ? [under(installFolder, "skills", "bundled")] : [];
    if (/^~($|[\\/])/.test(entry)) return [under(homedir(), entry.slice(1), "personal")];
    if (path.isAbsolute(entry)) return [under(entry, "", "personal")];
    return entry ? workspace.roots.map((root) => under(root, entry, "workspace")) : [];
  });
}
