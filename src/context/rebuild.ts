import type { ChatEvent, EventOf } from "../transcript/events";
import { TranscriptError } from "../transcript/read";
import { createConversation, ENCODER_VERSION } from "./conversation";

export interface RebuiltRequest {
  json: string;
  matchesHash: boolean;
}

export function rebuildRequest(events: readonly ChatEvent[], request: EventOf<"request">): RebuiltRequest {
  if (request.encoder !== ENCODER_VERSION) {
    throw new TranscriptError(`Turn ${request.turn} was sent by a newer Tally. Update to rebuild it.`);
  }
  const conversation = createConversation();
  for (const event of events.slice(0, request.last + 1)) conversation.fold(event);
  const { body, sha256 } = conversation.encode(request.params);
  return { json: JSON.stringify(body), matchesHash: sha256 === request.sha256 };
}
