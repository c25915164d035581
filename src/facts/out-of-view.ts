import type { ChatEvent } from "../transcript/events";
import { isFromUser } from "../transcript/messages";
import type { Decision } from "../transcript/view";

/** What the last compaction took out of the model's view. */
interface Absent {
  /** The oldest first. A single turn has no `to`. */
  turns: { from: number; to?: number }[];
  messages: number;
  stubs: number;
}

export function foldOutOfView(): { absent(): Absent; fold(event: ChatEvent): void } {
  const turns: number[] = [];
  const placeOfReply = new Map<number, number>();
  const messages = new Set<number>();

  function absentAfter(decisions: Decision[], replyCount: number, messageCount: number): Absent {
    const shown = decisions.filter((decision) => decision.shown !== "no");
    const kept = shown.flatMap(({ seq }) => placeOfReply.get(seq) ?? []).sort((a, b) => a - b);
    const ranges = [...kept, replyCount].flatMap((end, index) => {
      const start = (kept[index - 1] ?? -1) + 1;
      const [from = 0, to] = new Set([turns[start], turns[end - 1]]);
      return start === end ? [] : [{ from, to }];
    });
    return {
      turns: ranges,
      messages: messageCount - shown.filter(({ seq }) => messages.has(seq)).length,
      stubs: shown.filter((decision) => decision.shown === "stub").length,
    };
  }

  return {
    absent: () => ({ turns: [], messages: 0, stubs: 0 }),
    fold(event) {
      if (isFromUser(event)) messages.add(event.seq);
      if (event.type === "reply" && !event.discarded) placeOfReply.set(event.seq, turns.push(event.turn) - 1);
      if (event.type !== "epoch" || !event.view) return;
      // Opening a chat passes many compactions, and only the last is asked about.
      const asOfNow = [event.view.decisions, turns.length, messages.size] as const;
      let known: Absent | undefined;
      this.absent = () => (known ??= absentAfter(...asOfNow));
    },
  };
}
