/** Something that a message can start with, as `/name`. */
export interface SlashCommand {
  name: string;
  description: string;
  argumentHint?: string;
}

/** The skills that can be started, and the chat's own commands. */
export interface SlashOffer {
  type: "slashOffer";
  commands: SlashCommand[];
}

/** Asks for an offer now, and whenever it changes. */
export interface SlashRequest {
  type: "slashRequest";
}
