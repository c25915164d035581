import type { Attachment } from "./attachments";
import type { ChatEvent, EventOf } from "./events";

/** A message of the user's: one that begins a task, or one that steers it. */
export type UserEvent = EventOf<"user" | "steer">;

export function isFromUser(event: ChatEvent | undefined): event is UserEvent {
  return event?.type === "user" || event?.type === "steer";
}

export function attachmentsOf(event: ChatEvent): Attachment[] {
  return (isFromUser(event) && event.attachments) || [];
}
