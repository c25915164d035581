import type { ChatEvent } from "./events";

/** The events that stand after all rewinds, from `events[0]` up to but not including `events[end]`. */
export function activeBranch(events: readonly ChatEvent[], end = events.length): ChatEvent[] {
  const branch: ChatEvent[] = [];
  for (let seq = end - 1; seq >= 0; seq--) {
    const event = events[seq];
    if (!event) continue;
    branch.push(event);
    if (event.type === "rewind") seq = Math.min(event.to, seq);
  }
  return branch.reverse();
}

export interface Branch<State> {
  current(): State;
  fold(event: ChatEvent): void;
}

/** Keeps a fold on the active branch: a rewind starts it afresh, on the events that still stand. */
export function followBranch<State extends { fold(event: ChatEvent): unknown }>(
  create: () => State,
): Branch<State> {
  const events: ChatEvent[] = [];
  let state = create();
  return {
    current: () => state,
    fold(event) {
      events.push(event);
      if (event.type !== "rewind") return void state.fold(event);
      state = create();
      for (const each of activeBranch(events)) state.fold(each);
    },
  };
}
