import type { SkillSettings } from "./settings";
import type { Skill } from "./skill";

/** A skill's instructions as the model has them. */
export interface InView {
  hash: string;
  /** The texts of the message that loaded the skill, and of its latest use. */
  texts: string[];
}

/** The skills of one chat. */
export interface SkillShelf {
  /** The folders of the skills on offer, whose files may be read wherever they lie. */
  readableFolders(): string[];
  /** The folders in which skills are looked for, and where their links lead. A write there changes the agent's instructions. */
  homes(): string[];
  /** Reads the folders again, with these settings or else the last ones. */
  scan(settings?: SkillSettings): Promise<readonly Skill[]>;
  /** The same array as the last scan returned, or a new scan if a skill may have changed. */
  latest(settings: SkillSettings): Promise<readonly Skill[]>;
  inView(name: string): InView | undefined;
  /** Whether it was loaded, and a compaction had no room for it. */
  wasDropped(name: string): boolean;
}
