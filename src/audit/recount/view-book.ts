import type { LineValues } from "../../block/lines";
import { createRecords, turnsAmong } from "../../context/records";
import { followBranch } from "../../transcript/branch";
import type { ChatEvent, EventOf } from "../../transcript/events";
import { isFromUser } from "../../transcript/messages";
import { type Book, these, whole } from "./expected";
import type { Ledger } from "./ledger";

/** What the model has in view, from the records that requests are encoded from: its turns, and its skills. */
export function createViewBook(ledger: Ledger): Book {
  const branch = followBranch(() => ({
    records: createRecords(),
    compaction: undefined as { epoch: EventOf<"epoch">; records: number; messages: number } | undefined,
    lastUse: new Map<string, number>(),
    lastDrop: new Map<string, number>(),
    fold(event: ChatEvent) {
      this.records.fold(event);
      const skill = event.type === "tool_result" ? event.facts.skill : event.type === "notice" && event.skill;
      if (skill) this.lastUse.set(skill.name, event.seq);
      if (event.type !== "epoch" || !event.view) return;
      this.compaction = {
        epoch: event,
        records: this.records.all.length,
        messages: this.records.messages.length,
      };
      for (const { name, state } of event.view.skills)
        if (state === "dropped") this.lastDrop.set(name, event.seq);
    },
  }));
  const known = new WeakMap<object, LineValues["context"]>();

  function absent(): LineValues["context"] | undefined {
    const { records, compaction } = branch.current();
    if (!compaction || known.has(compaction)) return compaction && known.get(compaction);
    const shown = compaction.epoch.view?.decisions.filter((each) => each.shown !== "no") ?? [];
    const kept = shown.flatMap(({ seq }) => records.at(seq) ?? []);
    const places = kept
      .flatMap(({ event, index }) => (event.type === "reply" ? index : []))
      .sort((a, b) => a - b);
    const gaps = [...places, compaction.records].flatMap((place, index) => {
      const [from, to] = turnsAmong(records.all, (places[index - 1] ?? -1) + 1, place - 1) ?? [];
      return from === undefined ? [] : { from, to: to === from ? undefined : to };
    });
    const value = {
      turns: whole(gaps),
      messages: compaction.messages - kept.filter(({ event }) => isFromUser(event)).length || undefined,
      stubs: shown.filter((each) => each.shown === "stub").length || undefined,
    };
    known.set(compaction, value);
    return value;
  }

  return {
    fold: ({ event }) => branch.fold(event),
    lines: {
      context() {
        const value = absent();
        return [
          [Object.values(value ?? {}).some(Boolean) && value, these(branch.current().compaction?.epoch.seq)],
        ];
      },
      skills() {
        const { lastUse, lastDrop } = branch.current();
        const uses = [...lastUse].sort(([, a], [, b]) => b - a);
        const inView = uses.filter(([name, seq]) => seq > (lastDrop.get(name) ?? -1)).map(([name]) => name);
        const { changed = [], seq } = ledger.observed.skills ?? {};
        const value = {
          loaded: whole(inView),
          changed: whole(inView.filter((name) => changed.includes(name))),
          dropped: whole([...lastUse.keys()].filter((name) => !inView.includes(name)).sort()),
        };
        return [[uses.length > 0 && value, these(...lastUse.values(), ...lastDrop.values(), seq)]];
      },
    },
  };
}
