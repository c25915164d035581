import type { ChatEvent, EventOf } from "../../transcript/events";

type Ask = EventOf<"ask">;

/** Whether the user is waited for no longer. A question that is taken away has no answer. */
export function settles(event: ChatEvent, { callId, subagent }: Ask): boolean {
  switch (event.type) {
    case "answer":
      return event.callId === callId && event.subagent === subagent;
    case "relayed":
      return (
        event.event.type === "tool_result" && event.event.callId === callId && event.subagent === subagent
      );
    case "tool_result":
      return event.callId === (subagent ?? callId);
    default:
      return event.type === "task_end";
  }
}

/** What the user is waited for after the event, given what they were before it. */
export function askAfter(event: ChatEvent, waiting: Ask | undefined): Ask | undefined {
  if (event.type === "ask") return event;
  return waiting && settles(event, waiting) ? undefined : waiting;
}

/** What the user is asked to do. */
export function kindOfAsk({ access: { effect } }: Ask): "question" | "plan" | "approval" {
  return effect === "question" || effect === "plan" ? effect : "approval";
}
