import type { SkillSettings } from "./settings";
import type { Skill } from "./skill";

/** A skill's instructions as the model has them. */
export interface InView {
  hash: string;
  /** The message that holds them, and that of the latest use. */
  texts: string[];
}

/** The skills of one chat. */
export interface SkillShelf {
  /** The folders of the skills on offer, whose files may be read wherever they lie. */
  readableFolders(): string[];
  /** The folders in which skills are looked for, and where their links lead. Writing there steers the agent. */
  homes(): string[];
  /** Looks afresh, with these settings or else the last ones. */
  scan(settings?: SkillSettings): Promise<readonly Skill[]>;
  /** The last scan's very array, unless there is a sign of a change. */
  latest(settings: SkillSettings): Promise<readonly Skill[]>;
  inView(name: string): InView | undefined;
  /** Whether it was loaded, and a compaction had no room for it. */
  wasDropped(name: string): boolean;
}
