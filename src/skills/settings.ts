export interface SkillSettings {
  /** Where to look, in order: relative to each workspace root, from `~`, absolute, or `BUNDLED`. */
  folders: string[];
  /** By name. */
  disabled: string[];
}

export const BUNDLED = "${tally}/skills";

export const DEFAULT_SKILL_SETTINGS: SkillSettings = {
  folders: [
    ".skills",
    ".agents/skills",
    ".claude/skills",
    ".github/skills",
    "~/.agents/skills",
    "~/.claude/skills",
    BUNDLED,
  ],
  disabled: [],
};
