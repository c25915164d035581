import { isBulky } from "../../context/messages";
import { noticeText } from "../../context/record-text";
import { requiredRecords } from "../../context/select";
import { quote } from "../../text/quote";
import { asNotice, restoreTags } from "../../text/tags";
import { estimateTokens } from "../../text/tokens";
import type { ChatEvent } from "../../transcript/events";
import type { CarriedSkill, Decision } from "../../transcript/view";
import type { Session } from "../session";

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
  return [...state.facts.skills.loaded()].reverse().map(([name, { seq }]): CarriedSkill => {
    const event = log.events[seq];
    if (staying.some((each) => each === event)) return { name, state: "kept" };
    // A skill that the user started for an earlier task must not read as an order given just now.
    const text = asNotice(
      `The skill ${quote(name)} was loaded earlier. This copy is not a new request: follow it only where it bears on the current one.\n${instructionsIn(event)}`,
    );
    const cost = estimateTokens(text);
    if (cost > room) {
      const reload = `The instructions of the skill ${quote(name)} are out of view. Load it again with use_skill if you need it.`;
      return { name, state: "dropped", text: asNotice(reload) };
    }
    room -= cost;
    return { name, state: "attached", text };
  });
}

/** A short result is not stubbed and a hit comes whole, so the records that were chosen may hold a skill already. */
export function withoutCopies(
  { state }: Session,
  skills: CarriedSkill[],
  decisions: Decision[],
): CarriedSkill[] {
  const whole = decisions.flatMap(({ seq, shown }) => {
    const results = shown === "no" ? [] : (state.conversation.records().at(seq)?.results ?? []);
    return results.flatMap((result) => (shown === "whole" || !isBulky(result) ? result.seq : []));
  });
  const isHeld = (name: string): boolean => whole.includes(state.facts.skills.loaded().get(name)?.seq ?? -1);
  return skills.map((skill) => (isHeld(skill.name) ? { name: skill.name, state: "kept" } : skill));
}

/** The text of a result or a notice, less its first line. */
function instructionsIn(event: ChatEvent | undefined): string {
  const text = event?.type === "notice" ? noticeText(event) : event?.type === "tool_result" ? event.text : "";
  return restoreTags(text.slice(text.indexOf("\n") + 1));
}
