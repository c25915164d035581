/** Something that a message can start with, as `/name`. */
export interface SlashCommand {
  name: string;
  description: string;
  argumentHint?: string;
}

/** All the commands of one source, such as the skills. They replace what that source offered before. */
export interface SlashOffer {
  type: "slashOffer";
  source: string;
  commands: SlashCommand[];
}

/** Asks every source for its offer. */
export interface SlashRequest {
  type: "slashRequest";
}
