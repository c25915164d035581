import type { Mention } from "../../../transcript/attachments";

/** An attachment as the page shows it, without its bulk. */
export interface Chip extends Pick<Mention, "kind" | "path" | "lines"> {
  id: string;
  hasImage?: boolean;
  /** The model got only a part of it. */
  isCut?: boolean;
}

/** Something that `@` can attach. */
export interface MentionOption {
  kind: Exclude<Mention["kind"], "image">;
  path?: string;
  label: string;
  detail?: string;
}

/** Something that a message can start with, as `/name`. */
export interface SlashCommand {
  name: string;
  description: string;
  argumentHint?: string;
}

/** One of `EDITOR_COMMANDS`, with the text that follows its name. */
export interface EditorCommand {
  name: string;
  given: string;
}

/** A message that waits for the next turn, for the task's end, or for the user. */
export interface Waiting {
  id: string;
  due: "turn" | "end" | "held";
  preview: string;
  attachments: number;
}

/** All of the composer but its text, which the page keeps while it lives. */
export interface ComposerState {
  chips: Chip[];
  waiting: Waiting[];
  isEditing: boolean;
  plansFirst: boolean;
  problem?: string;
  maxImageBytes: number;
}

export type FromComposer =
  | { type: "composerReady" }
  | { type: "typed"; text: string }
  /** `due` counts only while a task is running. `command` is set if `text` is one, with words after it. */
  | { type: "send"; text: string; due: "turn" | "end"; timeBudgetMs?: number; command?: EditorCommand }
  | { type: "setPlansFirst"; isOn: boolean }
  | { type: "runCommand"; name: string }
  /** `isNew` is set for the first query after an `@`. */
  | { type: "findMentions"; query: string; isNew: boolean }
  | { type: "attach"; option: MentionOption }
  | { type: "attachImage"; data: string }
  | { type: "detach"; id: string }
  | { type: "needImage"; id: string }
  | { type: "dismissProblem" }
  | { type: "reschedule"; id: string; due: Waiting["due"] }
  | { type: "takeBack"; id: string }
  | { type: "discard"; id: string }
  | { type: "editMessage"; seq: number }
  | { type: "cancelEdit" }
  /** Puts a message that has left the chat in the box. */
  | { type: "reuseMessage"; seq: number }
  /** Asks for an offer now, and whenever it changes. */
  | { type: "slashRequest" };

export interface MentionOffer {
  type: "mentionOffer";
  query: string;
  options: MentionOption[];
  /** Another offer for this query will follow. */
  isSearching: boolean;
}

export type ToComposer =
  | ({ type: "composerState" } & ComposerState)
  | { type: "addText"; text: string }
  /** The text is kept elsewhere, so it may leave the box. */
  | { type: "accepted"; text: string }
  /** Follows every `send`, accepted or not. */
  | { type: "sendEnded" }
  /** A task has begun with the time budget, which holds for no other. */
  | { type: "budgetTaken" }
  | { type: "focusBox" }
  | { type: "imageData"; id: string; data: string }
  /** The skills that can be started, and the chat's own commands. */
  | { type: "slashOffer"; commands: SlashCommand[] }
  | MentionOffer;
