/** The skills of one chat. */
export interface SkillShelf {
  /** The folders of the skills on offer, whose files may be read wherever they lie. */
  readableFolders(): string[];
  /** The folders in which skills are looked for. Writing there steers the agent. */
  homes(): string[];
}
