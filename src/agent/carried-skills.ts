import { requiredRecords } from "../context/select";
import { quote } from "../text/quote";
import { asNotice, restoreTags } from "../text/tags";
import { estimateTokens } from "../text/tokens";
import type { CarriedSkill } from "../transcript/view";
import type { Session } from "./session";

/** The loaded skills go through a compaction word for word, the most recent first, as far as `maxTokens` allows. */
export function carrySkills(
  { log, state }: Session,
  maxTokens: number,
  stubsLatest: boolean,
): CarriedSkill[] {
  const { conversation } = state;
  const staying = [...requiredRecords(conversation).keys()].flatMap((record) =>
    stubsLatest || conversation.inView().get(record) ? [record.event] : [record.event, ...record.results],
  );
  let room = maxTokens;
  return [...state.status.skills.loaded()].reverse().map(([name, { seq }]): CarriedSkill => {
    const event = log.events[seq];
    if (staying.some((each) => each === event)) return { name, state: "kept" };
    const body = event?.type === "tool_result" && restoreTags(event.text.slice(event.text.indexOf("\n") + 1));
    const text = event?.type === "notice" ? event.text : asNotice(`You loaded this skill earlier.\n${body}`);
    const cost = estimateTokens(text);
    if (cost > room) {
      const reload = `The instructions of the skill ${quote(name)} are out of view. Load it again with use_skill if you need it.`;
      return { name, state: "dropped", text: asNotice(reload) };
    }
    room -= cost;
    return { name, state: "attached", text };
  });
}
