import { plural } from "../../text/plural";
import { followBranch } from "../../transcript/branch";
import type { ChatEvent } from "../../transcript/events";
import { isFromUser } from "../../transcript/user-messages";
import type { View as ContextView } from "../../transcript/view";
import { clauses, type Gauge, listOf } from "../gauge";

interface Absent {
  /** Ranges of turns, the oldest first. */
  turns: string[];
  messages: number;
  stubs: number;
}

const POLICY =
  "counts here cover the whole chat; for anything else from those turns use recall, and do not guess";

/** Says what the model cannot see, so that the block does not pass for the full record. It has no switch. */
export function contextGauge(): Gauge {
  const branch = followBranch(trackAbsent);
  return {
    fold: (event) => branch.fold(event),
    lines(view) {
      const { turns, messages, stubs } = branch.current().absent();
      const text = clauses(
        turns.length > 0 && `turns out of view: ${listOf(turns, Math.min(view.items, 6), String)}`,
        messages > 0 && `${plural(messages, "message")} of the user's out of view`,
        stubs > 0 && `results cut to stubs in ${plural(stubs, "turn")}`,
      );
      return text ? [{ key: "context", text: `${text} -> ${POLICY}`, vital: true }] : [];
    },
  };
}

function trackAbsent(): { absent(): Absent; fold(event: ChatEvent): void } {
  const turns: number[] = [];
  const placeOfReply = new Map<number, number>();
  const messages = new Set<number>();

  function absentFrom({ decisions }: ContextView, replyCount: number, messageCount: number): Absent {
    const shown = decisions.filter((decision) => decision.shown !== "no");
    const kept = shown.flatMap(({ seq }) => placeOfReply.get(seq) ?? []).sort((a, b) => a - b);
    const ranges = [...kept, replyCount].flatMap((end, index) => {
      const start = (kept[index - 1] ?? -1) + 1;
      return start === end ? [] : [[...new Set([turns[start], turns[end - 1]])].join("-")];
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
      const asOfNow = [event.view, turns.length, messages.size] as const;
      let known: Absent | undefined;
      this.absent = () => (known ??= absentFrom(...asOfNow));
    },
  };
}
