import type { Attachment } from "./attachments";
import type { ChatEvent, EventOf, ReplyBlock, ToolCall } from "./events";

export function callsOf(reply: { content: ReplyBlock[]; discarded: boolean }): ToolCall[] {
  return reply.discarded ? [] : reply.content.filter((block) => block.type === "tool_use");
}

export function textOf(reply: { content: ReplyBlock[] }): string {
  return reply.content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");
}

/** A message of the user's: one that begins a task, or one that steers it. */
export type UserEvent = EventOf<"user" | "steer">;

export function isFromUser(event: ChatEvent | undefined): event is UserEvent {
  return event?.type === "user" || event?.type === "steer";
}

export function attachmentsOf(event: ChatEvent): Attachment[] {
  return (isFromUser(event) && event.attachments) || [];
}

/** For code to which it is all the same whose call an event is about. */
export function unwrapped(event: ChatEvent): ChatEvent {
  return event.type === "relayed" ? { ...event.event, seq: event.seq, at: event.at } : event;
}
