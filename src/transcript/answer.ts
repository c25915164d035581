import type { ChatEvent } from "./events";
import { callsOf, textOf } from "./messages";
import { traitsOf } from "./tool-traits";

/**
 * An answer comes in parts when a reply is cut off, when the model is sent back, or when it sums up as it ticks
 * off its todos. Only what it says on the way to more work is left out.
 */
export function answerIn(events: readonly ChatEvent[]): string {
  const replies = events.filter((event) => event.type === "reply").filter(({ discarded }) => !discarded);
  let answer = "";
  let leadsToWork = false;
  for (const reply of replies.toReversed()) {
    const calls = callsOf(reply);
    const isCutOff = ["max_tokens", "model_context_window_exceeded"].includes(reply.stopReason);
    if (calls.length === 0 || reply === replies.at(-1)) leadsToWork = false;
    else leadsToWork ||= !isCutOff && calls.some(({ name }) => !traitsOf(name).keepsNotes);
    if (!leadsToWork) answer = [textOf(reply), answer].filter(Boolean).join(isCutOff ? "\n" : "\n\n");
  }
  return answer;
}
