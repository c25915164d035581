import { createHash } from "node:crypto";
import type { ChatEvent } from "./events";

const MESSAGES: ChatEvent["type"][] = ["user", "steer", "reply", "tool_result", "notice"];

/**
 * A hash of the messages since the last request, which no request's own hash covers yet.
 * Returns nothing if `events` does not reach back to a request or to the end of a task.
 */
export function sealOf(events: readonly ChatEvent[]): string | undefined {
  const start = events.findLastIndex(({ type }) => type === "request" || type === "task_end");
  if (start === -1) return undefined;
  const messages = events.slice(start).filter(({ type }) => MESSAGES.includes(type));
  return createHash("sha256").update(JSON.stringify(messages)).digest("hex");
}
