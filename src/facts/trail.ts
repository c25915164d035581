import type { ChatEvent, ToolCall } from "../transcript/events";
import type { Failure } from "../transcript/facts";
import { callsOf, unwrapped } from "../transcript/messages";

export interface Setback {
  call: ToolCall;
  failure: Failure;
  exit?: number;
  /** Since the call last succeeded. */
  times: number;
  turn: number;
}

/** The files that the agent edited and the calls that still fail, for a compaction's summary. Both lists have the most recent last. */
export interface Trail {
  edited: Set<string>;
  /** By the call's signature. */
  setbacks: Map<string, Setback>;
  fold(event: ChatEvent): void;
}

export function foldTrail(): Trail {
  const edited = new Set<string>();
  const setbacks = new Map<string, Setback>();
  let round = { turn: 0, calls: [] as ToolCall[] };

  function addEdited(path: string): void {
    edited.delete(path);
    edited.add(path);
  }

  return {
    edited,
    setbacks,
    fold(given) {
      const event = unwrapped(given);
      if (event.type === "reply") round = { turn: event.turn, calls: callsOf(event) };
      if (event.type === "snapshot" && event.observed && !event.doubt && !event.output) addEdited(event.path);
      if (event.type !== "tool_result") return;
      const { failure, facts } = event;
      if (facts.wrote) addEdited(facts.wrote.path);
      const call = round.calls.find(({ id }) => id === event.callId);
      if (!call || failure === "not_run" || failure === "interrupted") return;
      const times = (setbacks.get(facts.signature)?.times ?? 0) + 1;
      setbacks.delete(facts.signature);
      if (failure)
        setbacks.set(facts.signature, { call, failure, exit: facts.exit, times, turn: round.turn });
    },
  };
}
