import type { RequestBody } from "../models/model";
import { wireBody } from "../models/wire";
import { sha256 } from "../text/hash";
import type { ChatEvent, EventOf } from "../transcript/events";
import { TranscriptError } from "../transcript/read";
import { createConversation } from "./conversation";
import { ENCODER_VERSION } from "./encoder";

export interface RebuiltRequest {
  /** Tally's own encoding, which the hash is of. */
  body: RequestBody;
  /** What the provider was sent. */
  json: string;
  matchesHash: boolean;
}

export function rebuildRequest(events: readonly ChatEvent[], request: EventOf<"request">): RebuiltRequest {
  if (request.encoder !== ENCODER_VERSION) {
    throw new TranscriptError(`Turn ${request.turn} was sent by a newer Tally. Update to rebuild it.`);
  }
  const conversation = createConversation();
  for (const event of events.slice(0, request.last + 1)) conversation.fold(event);
  const [body, epoch] = [conversation.body(request.params), conversation.epoch()];
  return {
    body,
    json: JSON.stringify(epoch ? wireBody(body, { ...epoch, url: epoch.endpoint }) : body),
    matchesHash: sha256(JSON.stringify(body)) === request.sha256,
  };
}

/**
 * The first request that the events no longer give, if the history that would be sent next was edited.
 * The events before `validEvents` are vouched for by an earlier request.
 */
export function findEdit(
  events: readonly ChatEvent[],
): { request: EventOf<"request">; validEvents: number } | undefined {
  const last = events.findLast((event) => event.type === "request");
  // The last request covers the whole history, so an untouched chat costs one encoding.
  if (!last || !firstMismatch(events, last.seq)) return undefined;
  const request = firstMismatch(events, 0) ?? last;
  const earlier = events.findLast(({ type, seq }) => type === "request" && seq < request.seq);
  return { request, validEvents: (earlier?.seq ?? 0) + 1 };
}

function firstMismatch(events: readonly ChatEvent[], fromSeq: number): EventOf<"request"> | undefined {
  const conversation = createConversation();
  for (const event of events) {
    if (event.type === "request" && event.seq >= fromSeq && event.encoder === ENCODER_VERSION) {
      if (!conversation.epoch() || conversation.sha256(event.params) !== event.sha256) return event;
    }
    conversation.fold(event);
  }
  return undefined;
}
