import type { ChatEvent, EventOf } from "../transcript/events";
import { isFromUser } from "../transcript/messages";

/** What is in view or out of it as a whole: a user's message, a notice, or a reply with the results of its calls. */
export interface ChatRecord {
  /** Its place among the records. */
  index: number;
  event: EventOf<"user" | "steer" | "notice" | "reply">;
  results: EventOf<"tool_result">[];
  /** The turn that it is the reply of, or was first sent with. Missing until then. */
  turn?: number;
}

export interface Records {
  /** In time order. */
  all: readonly ChatRecord[];
  /** The user's messages among them. */
  messages: readonly ChatRecord[];
  /** The message that began the last task, and those that steered it. */
  request(): ChatRecord[];
  at(seq: number): ChatRecord | undefined;
  lastReply(): ChatRecord | undefined;
  fold(event: ChatEvent): void;
}

export function createRecords(): Records {
  const all: ChatRecord[] = [];
  const messages: ChatRecord[] = [];
  const bySeq = new Map<number, ChatRecord>();
  let lastReply: ChatRecord | undefined;
  let unsent: ChatRecord[] = [];

  function add(event: ChatRecord["event"]): void {
    const record: ChatRecord = { index: all.length, event, results: [] };
    all.push(record);
    bySeq.set(event.seq, record);
    if (isFromUser(event)) messages.push(record);
    if (event.type === "reply") lastReply = Object.assign(record, { turn: event.turn });
    else unsent.push(record);
  }

  return {
    all,
    messages,
    request: () => messages.slice(messages.findLastIndex(({ event }) => event.type === "user")),
    at: (seq) => bySeq.get(seq),
    lastReply: () => lastReply,
    fold(event) {
      if (event.type === "tool_result") lastReply?.results.push(event);
      if (event.type === "request") {
        for (const record of unsent) record.turn = event.turn;
        unsent = [];
      }
      const begins =
        isFromUser(event) || event.type === "notice" || (event.type === "reply" && !event.discarded);
      if (begins) add(event);
    },
  };
}

/** The user's words in the current request, as they were sent. */
export function requestText(records: Records): string {
  return records
    .request()
    .flatMap(({ event }) => (isFromUser(event) ? event.text : []))
    .join("\n\nThen, while you worked:\n");
}

/** The first and last turn whose replies lie among `all[from]` to `all[to]`. */
export function turnsAmong(
  all: readonly ChatRecord[],
  from: number,
  to: number,
): [number, number] | undefined {
  while (from <= to && all[from]?.event.type !== "reply") from++;
  while (to > from && all[to]?.event.type !== "reply") to--;
  return from > to ? undefined : [all[from]?.turn ?? 0, all[to]?.turn ?? 0];
}
