import { followBranch } from "../transcript/branch";
import type { ChatEvent, Image } from "../transcript/events";
import { attachmentsOf } from "../transcript/messages";
import { createEncoder, type Encoder } from "./encoder";
import { hasBulk } from "./messages";
import { type ChatRecord, createRecords, type Records } from "./records";

export interface Conversation extends Encoder {
  /** All that was said on the active branch. */
  records(): Records;
}

/** After a rewind there is no epoch until a new one is logged: the old one's thinking and cache marks are void. */
export function createConversation(): Conversation {
  const branch = followBranch(encodeOnDemand);
  const encoder = (): Encoder => branch.current().encoder();
  let isRewound = false;
  return {
    fold(event) {
      if (event.type === "rewind" || event.type === "epoch") isRewound = event.type === "rewind";
      branch.fold(event);
    },
    records: () => branch.current().records,
    epoch: () => (isRewound ? undefined : encoder().epoch()),
    endsWithReply: () => encoder().endsWithReply(),
    awaitsAnswer: () => encoder().awaitsAnswer(),
    inView: () => encoder().inView(),
    view: () => encoder().view(),
    body: (params) => encoder().body(params),
    sha256: (params) => encoder().sha256(params),
    estimate: () => encoder().estimate(),
    firstMessage: () => encoder().firstMessage(),
    answered: () => (isRewound ? undefined : encoder().answered()),
  };
}

/** Those that the next request will carry. */
export function imagesInView(conversation: Conversation): Image[] {
  return [...conversation.inView()]
    .flatMap(([{ event, results }, isStubbed]) => (isStubbed ? [] : [...attachmentsOf(event), ...results]))
    .flatMap(({ image }) => image ?? []);
}

/** The records, by their first event, that a notice in the next request brings back. */
export function recalledIn(conversation: Conversation): Set<number> {
  return new Set(
    [...conversation.inView().keys()].flatMap(
      ({ event }) => (event.type === "notice" && event.records) || [],
    ),
  );
}

/** The records that the model has before it with nothing left out, in time order. */
export function wholeInView(conversation: Conversation): ChatRecord[] {
  const kept = [...conversation.inView()].flatMap(([record, isStubbed]) =>
    isStubbed && hasBulk(record) ? [] : record,
  );
  const recalled = [...recalledIn(conversation)].flatMap((seq) => conversation.records().at(seq) ?? []);
  return [...new Set([...kept, ...recalled])].sort((a, b) => a.index - b.index);
}

/** A compaction does not build on earlier messages, so opening a long chat only encodes from its last one. */
function encodeOnDemand(): { records: Records; encoder(): Encoder; fold(event: ChatEvent): void } {
  const records = createRecords();
  let encoder = createEncoder(records, 0);
  let waiting: ChatEvent[] = [];
  return {
    records,
    fold(event) {
      records.fold(event);
      if (event.type === "epoch" && event.view)
        [encoder, waiting] = [createEncoder(records, records.all.length), []];
      waiting.push(event);
    },
    encoder() {
      for (const event of waiting.splice(0)) encoder.fold(event);
      return encoder;
    },
  };
}
