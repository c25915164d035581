import type { ChatFrame, Draft, ToChat } from "../protocol";
import type { Row } from "../rows";

export interface LogState {
  rows: Row[];
  draft: Draft;
  frame?: ChatFrame;
  /** Goes up when the rows are those of another chat. */
  chatId: number;
  /** Goes up with each message of the user's. */
  sent: number;
  /** The index of the latest end of a task that this page saw happen. */
  ended?: number;
}

const NO_DRAFT: Draft = { text: "", thinking: "" };
export const EMPTY_LOG: LogState = { rows: [], draft: NO_DRAFT, chatId: 0, sent: 0 };

export function reduceLog(state: LogState, message: ToChat): LogState {
  switch (message.type) {
    case "reset":
      return {
        ...state,
        rows: message.rows,
        draft: message.draft,
        chatId: state.chatId + 1,
        ended: undefined,
      };
    case "rows": {
      const next = { ...state, rows: [...state.rows] };
      for (const [index, row] of message.rows) {
        next.rows[index] = row;
        // A turn that is new, retried or answered starts its streamed text afresh.
        if (row.kind === "turn") next.draft = NO_DRAFT;
        if (row.kind === "user" && index >= state.rows.length) next.sent++;
        if (row.kind === "end" && index >= state.rows.length) next.ended = index;
      }
      return next;
    }
    case "delta":
      return {
        ...state,
        draft: { ...state.draft, [message.kind]: state.draft[message.kind] + message.text },
      };
    case "frame":
      return { ...state, frame: message.frame };
    default:
      // It is for one part of the page.
      return state;
  }
}

/**
 * Passes messages on in their order, but holds streamed text until the next frame. Were each token drawn by itself,
 * a slow machine would fall ever further behind a fast model.
 */
export function deltasByFrame(dispatch: (message: ToChat) => void): (message: ToChat) => void {
  const held: ToChat[] = [];
  const release = (): void => held.splice(0).forEach((message) => dispatch(message));
  return (message) => {
    held.push(message);
    if (message.type !== "delta") release();
    else if (held.length === 1) requestAnimationFrame(release);
  };
}
