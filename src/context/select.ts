import { isFromUser } from "../transcript/messages";
import type { Decision } from "../transcript/view";
import { assemble, type Candidate } from "./assemble";
import type { Conversation } from "./conversation";
import { hasBulk } from "./messages";
import type { ChatRecord } from "./records";
import { recordTokens } from "./size";
import type { Window } from "./window";

export interface SelectionInput {
  conversation: Conversation;
  mode: "recent" | "retrieve";
  window: Window;
  /** The size to come down to, if the required parts allow it. */
  target: number;
  /** The cost of the required parts that are not records. */
  fixed: number;
  /** The server's tokens for each estimated one. */
  scale: number;
  hits: ChatRecord[];
  /** The last resort. */
  stubsLatest: boolean;
}

export interface Selection {
  budget: number;
  required: number;
  used: number;
  decisions: Decision[];
}

/** The marker that a record may need before it. */
const GAP_TOKENS = 24;
/** A message that was skipped may fit the next time. Older ones come back by retrieval, which keeps the log linear. */
const MESSAGES_RECONSIDERED = 50;
/** The shares of the window for the user's messages when nothing else has room, and for results that stay whole. */
const MESSAGES_SHARE = 1 / 8;
const FRESH_RESULTS_SHARE = 1 / 10;
/** The most that a compaction leaves for the sake of a long opening message. */
const WITH_OPENING_SHARE = 0.7;

/** The records that every request holds: the current request, the latest round, and notices since. */
export function requiredRecords(conversation: Conversation): Map<ChatRecord, Decision["why"]> {
  const records = conversation.records();
  const [request, reply] = [records.request(), records.lastReply()];
  const required = new Map<ChatRecord, Decision["why"]>(request.map((record) => [record, "request"]));
  if (reply && reply.index > (request[0]?.index ?? -1)) required.set(reply, "latest");
  for (const record of conversation.inView().keys()) {
    const isUnanswered = record.event.type === "notice" && record.index > (reply?.index ?? -1);
    if (isUnanswered && !isSentAfresh(record)) required.set(record, "unanswered");
  }
  return required;
}

/** Whether a required record has stubs after any compaction: large attachments would leave a long task no room. */
export function givesWay(record: ChatRecord, conversation: Conversation, window: Window): boolean {
  if (conversation.inView().get(record)) return true;
  const isAnswered = record.index < (conversation.records().lastReply()?.index ?? -1);
  return (
    isFromUser(record.event) &&
    isAnswered &&
    recordTokens(record, { images: true }) > window.tokens * FRESH_RESULTS_SHARE
  );
}

/** A compaction brings the catalog and the hits up to date, so the old ones would only take room. */
function isSentAfresh({ event }: ChatRecord): boolean {
  return event.type === "notice" && (event.kind === "skills" || event.kind === "recalled");
}

/** A notice that asked for one reply would mislead once the turns around it are gone. A skill is carried by itself. */
function isSpent({ event }: ChatRecord): boolean {
  return event.type === "notice" && !["todo_edit", "revert", "rewind"].includes(event.kind);
}

/** Prices the records and has the assembler choose. Returns the window that is needed if the required parts do not fit. */
export function selectRecords(input: SelectionInput): Selection | { needed: number } {
  const { conversation, mode, window, scale } = input;
  const records = conversation.records();
  const inView = conversation.inView();
  const epoch = conversation.epoch();
  const style = { images: epoch?.images, reasoning: epoch };
  const stubbed = new Set<ChatRecord>();
  const costOf = (record: ChatRecord): number =>
    Math.ceil(
      scale *
        (recordTokens(record, { ...style, stubbedAt: stubbed.has(record) ? record.turn : undefined }) +
          GAP_TOKENS),
    );
  const stub = (record: ChatRecord): unknown => hasBulk(record) && stubbed.add(record);

  const musts = requiredRecords(conversation);
  for (const record of musts.keys())
    if (givesWay(record, conversation, window) || (input.stubsLatest && record.turn !== undefined))
      stub(record);
  const required = [...musts.keys()].reduce(
    (sum, record) => sum + costOf(record),
    input.fixed + window.reply,
  );

  const [opening] = records.messages;
  const isOptional = (record: ChatRecord): boolean => !musts.has(record) && !isSpent(record);
  const pool = new Set(
    [
      ...inView.keys(),
      ...records.messages.slice(0, 1),
      ...records.messages.slice(-MESSAGES_RECONSIDERED),
    ].filter(isOptional),
  );
  // What the user said outlasts what they attached.
  for (const record of [...pool, ...input.hits])
    if (isFromUser(record.event) && !musts.has(record)) stub(record);
  const messagesCost = [...pool].reduce(
    (sum, record) => sum + (isFromUser(record.event) ? costOf(record) : 0),
    0,
  );
  // The opening message tends to hold the task and its rules, so even a long one is worth a smaller drop.
  const openingCost = opening && pool.has(opening) ? costOf(opening) : 0;
  const isAffordable =
    openingCost <= window.round &&
    required + openingCost <= window.tokens * WITH_OPENING_SHARE + window.reply;
  const roomy =
    required +
    Math.max(Math.min(messagesCost, window.tokens * MESSAGES_SHARE), isAffordable ? openingCost : 0);
  const budget = Math.floor(Math.min(Math.max(input.target + window.reply, roomy), window.tokens));

  // Hits lead the queue, so they are only offered room that the user's messages do not need. A hit that is such a
  // message may displace the others, but not the opening one.
  let hitRoom = Math.min(window.hits, (budget - required - messagesCost) / 2);
  let spare = budget - required - (openingCost <= budget - required ? openingCost : 0);
  const hits = input.hits.filter((record) => {
    const cost = record === opening ? 0 : costOf(record);
    const isMessage = isFromUser(record.event);
    if (!isOptional(record) || cost > (isMessage ? spare : Math.min(spare, hitRoom))) return false;
    spare -= cost;
    if (!isMessage) hitRoom -= cost;
    return pool.add(record);
  });

  const newestFirst = [...pool].sort((a, b) => b.index - a.index);
  let freshRoom = Math.min(window.tokens * FRESH_RESULTS_SHARE, (budget - required - messagesCost) / 2);
  for (const record of newestFirst.filter((each) => each.results.length > 0 && !hits.includes(each))) {
    const mustStub = inView.get(record) || record.results.some(({ facts }) => facts.skill);
    if (mustStub || (freshRoom -= costOf(record)) < 0) stub(record);
  }

  const assembly = assemble({
    mode,
    budget,
    required,
    hits: hits.map(({ event }) => event.seq),
    records: newestFirst.toReversed().map((record): Candidate => ({
      id: record.event.seq,
      cost: costOf(record),
      fromUser: !isFromUser(record.event) ? undefined : record === opening ? "opening" : "later",
    })),
  });
  if ("error" in assembly) return { needed: assembly.needed };

  const shownAs = (record?: ChatRecord): Decision["shown"] =>
    !record || !stubbed.has(record) ? "whole" : isFromUser(record.event) ? "bare" : "stub";
  const left = budget - required;
  const decisions: Decision[] = [
    ...[...musts].map(([record, why]) => ({
      seq: record.event.seq,
      why,
      shown: shownAs(record),
      cost: costOf(record),
      left,
    })),
    ...assembly.choices.map(({ id, why, taken, cost, left }) => ({
      seq: id,
      why,
      shown: taken ? shownAs(records.at(id)) : ("no" as const),
      cost,
      left,
    })),
  ];
  return { budget, required, used: assembly.used, decisions };
}
