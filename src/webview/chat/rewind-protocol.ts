export type FromRewind =
  /** `to` is a user's message, or a rewind to undo. */
  | { type: "rewind"; to: number }
  | { type: "undoRevert"; review: number }
  /** Asks for the text of a message that has left the chat. */
  | { type: "reuseMessage"; seq: number };

/** Unless the user `asked` for it, the text goes only into an empty box. */
export interface ToRewind {
  type: "rewoundText";
  text: string;
  asked: boolean;
}
