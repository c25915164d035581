import { useEffect, useRef } from "preact/hooks";
import { post } from "../host";

export interface Note {
  /** For the field that it is typed in. */
  field: { defaultValue: string; onInput: (event: { currentTarget: { value: string } }) => void };
  /** Returns it, for an answer that holds it. */
  take: () => string;
  /** Sends it at the next turn, for an answer that has no room for it. */
  passOn: () => void;
}

/** What the user types on a card that waits for them. None of it is lost, however the card goes. */
export function useNote(): Note {
  const note = useRef("");
  function take(): string {
    const text = note.current.trim();
    note.current = "";
    return text;
  }
  function passOn(due: "turn" | "held"): void {
    const text = take();
    if (text) post({ type: "note", text, due });
  }
  // Stop takes the question away unanswered.
  useEffect(() => () => passOn("held"), []);
  return {
    field: {
      defaultValue: note.current,
      onInput: ({ currentTarget }) => (note.current = currentTarget.value),
    },
    take,
    passOn: () => passOn("turn"),
  };
}
