export type FromRewind =
  /** `to` is a user's message, or a rewind to undo. */
  | { type: "rewind"; to: number }
  | { type: "undoRevert"; review: number }
  /** Puts a message that has left the chat in the box. */
  | { type: "reuseMessage"; seq: number };
