import { followBranch } from "../transcript/branch";
import type { ChatEvent } from "../transcript/events";
import { isFromUser } from "../transcript/messages";
import type { Pinned } from "../transcript/view";

export interface Pins {
  fold(event: ChatEvent): void;
  /** The files first, and then messages and notes in the order in which they were pinned. */
  all(): Pinned[];
  /** Whether this event is a message or a note on the active branch. */
  canPin(seq: number): boolean;
}

/** A pin lasts as long as what it is on: a rewind to a later message does not take it off. */
export function createPins(): Pins {
  const pinnable = followBranch(() => {
    const bySeq = new Map<number, Pinned>();
    return {
      bySeq,
      fold(event: ChatEvent) {
        if (isFromUser(event)) bySeq.set(event.seq, { source: "message", text: event.text });
        if (event.type === "tool_result" && event.facts.note)
          bySeq.set(event.seq, { source: "note", text: event.facts.note });
      },
    };
  });
  const pinned = new Set<number>();
  let files: Pinned[] = [];
  return {
    canPin: (seq) => pinnable.current().bySeq.has(seq),
    all: () => [...files, ...[...pinned].flatMap((seq) => pinnable.current().bySeq.get(seq) ?? [])],
    fold(event) {
      pinnable.fold(event);
      if (event.type === "observation" && event.reading.kind === "instructions") files = event.reading.files;
      if (event.type === "tool_result" && event.facts.note) pinned.add(event.seq);
      if (event.type === "pin") pinned[event.pinned ? "add" : "delete"](event.target);
    },
  };
}
