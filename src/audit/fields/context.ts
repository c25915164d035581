import { createRecords, turnsAmong } from "../../context/records";
import { plural } from "../../text/plural";
import { followBranch } from "../../transcript/branch";
import type { ChatEvent, EventOf } from "../../transcript/events";
import { isFromUser } from "../../transcript/user-messages";
import { type Field, joined, these } from "../field";

/** Works out what is out of view from the records that requests are encoded from. */
export function contextField(): Field {
  const branch = followBranch(() => ({
    records: createRecords(),
    compaction: undefined as { epoch: EventOf<"epoch">; records: number; messages: number } | undefined,
    fold(event: ChatEvent) {
      this.records.fold(event);
      if (event.type === "epoch" && event.view)
        this.compaction = {
          epoch: event,
          records: this.records.all.length,
          messages: this.records.messages.length,
        };
    },
  }));
  let last: { epoch: EventOf<"epoch">; gaps: string[]; rest: string } | undefined;

  function recount(): typeof last {
    const { records, compaction } = branch.current();
    if (!compaction || last?.epoch === compaction.epoch) return compaction && last;
    const shown = compaction.epoch.view?.decisions.filter((each) => each.shown !== "no") ?? [];
    const kept = shown.flatMap(({ seq }) => records.at(seq) ?? []);
    const places = kept
      .flatMap(({ event, index }) => (event.type === "reply" ? index : []))
      .sort((a, b) => a - b);
    const gaps: string[] = [];
    let from = 0;
    for (const place of [...places, compaction.records]) {
      const [first, final] = turnsAmong(records.all, from, place - 1) ?? [];
      if (first !== undefined) gaps.push(first === final ? String(first) : `${first}-${final}`);
      from = place + 1;
    }
    const messages = compaction.messages - kept.filter(({ event }) => isFromUser(event)).length;
    const stubs = shown.filter((each) => each.shown === "stub").length;
    const rest = joined(
      messages > 0 && `${plural(messages, "message")} of the user's out of view`,
      stubs > 0 && `results cut to stubs in ${plural(stubs, "turn")}`,
    );
    return (last = { epoch: compaction.epoch, gaps, rest });
  }

  return {
    fold: ({ event }) => branch.fold(event),
    expect(block) {
      const { epoch, gaps = [], rest } = recount() ?? {};
      const text = joined(
        gaps.length > 0 && `turns out of view: ${block.list("context", gaps.slice(0, 6), gaps.length)}`,
        rest,
      );
      return [{ field: "context", basis: "recounted", key: "context", text, sources: these(epoch?.seq) }];
    },
  };
}
