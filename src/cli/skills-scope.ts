import * as path from "node:path";
import { discoverSkills } from "../skills/discover";
import { skillHomes, type SkillScope } from "../skills/homes";
import type { Range } from "../skills/problem";
import { DEFAULT_SKILL_SETTINGS } from "../skills/settings";
import type { Skill } from "../skills/skill";
import { abbreviateHome, displayPath } from "../workspace/workspace";
import { requireFolder, rootNamed, WORKSPACE_FLAGS } from "./flags";
import { INSTALL_FOLDER } from "./install-folder";

export const SCOPE_FLAGS = { ...WORKSPACE_FLAGS, folder: { type: "string", multiple: true } } as const;

export async function findSkills(values: {
  workspace?: string;
  folder?: string[];
}): Promise<{ root: string; all: Skill[] }> {
  const root = requireFolder("workspace", rootNamed(values.workspace));
  const scope: SkillScope = {
    workspace: { roots: [root], trusted: true },
    settings: { ...DEFAULT_SKILL_SETTINGS, folders: values.folder ?? DEFAULT_SKILL_SETTINGS.folders },
    installFolder: INSTALL_FOLDER,
  };
  // A mistyped folder would have no errors, and pass.
  if (values.folder) for (const home of skillHomes(scope)) requireFolder("folder", home.path);
  return { root, all: await discoverSkills(scope) };
}

/** `path:line:column`, which terminals turn into a link. */
export function locationOf(root: string, file: string, range?: Range): string {
  const shown = displayPath({ roots: [root], trusted: true }, file);
  const place = range ? `:${range.start.line + 1}:${range.start.character + 1}` : "";
  return (path.isAbsolute(shown) ? abbreviateHome(shown) : shown) + place;
}
