import { countedAs, hitsOf } from "../../rules/hits";
import type { ChatEvent, EventOf, ToolCall } from "../../transcript/events";
import { callsOf, unwrapped } from "../../transcript/messages";
import type { Session } from "../session";

// Each transcript is complete in itself, so that each can be recounted. What one agent's block must know of another's
// work is therefore copied across as it happens.

/** As much as a receipt shows of a check's output, and as a label is given. */
const MOST_TEXT = 16_000;

/** Copies into the chat's transcript what a subagent has done or spent. */
export function passUp(event: ChatEvent, { log, state, parent }: Session): void {
  if (!parent) return;
  const { session: main, callId: subagent } = parent;
  const { task } = state.facts;
  // A request that was stopped may have cost something, and the meter says that it does not know how much.
  const isAbandoned =
    event.type === "task_end" &&
    event.reason === "stopped" &&
    log.events.findLast(({ type }) => type === "request" || type === "reply")?.type === "request";
  const usage = event.type === "reply" || event.type === "epoch" ? event.usage : undefined;
  if ((event.type === "reply" || usage || isAbandoned) && state.lastEpoch) {
    const { endpoint, model, price } = state.lastEpoch;
    main.log.append({
      type: "subagent_turn",
      subagent,
      turn: task.turn,
      by: { endpoint, model, price },
      usage,
    });
  }
  if (event.type === "part_start") main.log.append({ type: "relayed", subagent, event });
  if (event.type !== "tool_start" && event.type !== "tool_result") return;
  const { call, started } = task.round.get(event.callId) ?? {};
  main.log.append(
    event.type === "tool_start"
      ? { type: "relayed", subagent, call, event }
      : { type: "relayed", subagent, call: started ? undefined : call, event: observedPart(event, main) },
  );
}

/** Leaves out what only the subagent has seen or noted, such as the files that it read and its own todos. */
function observedPart(result: EventOf<"tool_result">, { state }: Session): EventOf<"tool_result"> {
  const { signature, fingerprint, exit, wrote, didWork, checks, jobChecks, jobs, blocked } = result.facts;
  const { text, tool } = result;
  const isLabelled = state.facts.counters
    .rules()
    .counters.some((rule) => rule.question !== undefined && rule.tool === tool);
  const [firstLine = ""] = text.split("\n", 1);
  const kept =
    text.length > MOST_TEXT ? `${text.slice(0, MOST_TEXT / 2)}\n…\n${text.slice(-MOST_TEXT / 2)}` : text;
  return {
    ...result,
    text: isLabelled || checks?.length || jobChecks?.length ? kept : `${firstLine}\n`,
    facts: { signature, fingerprint, exit, wrote, didWork, checks, jobChecks, jobs, blocked },
    diff: undefined,
    image: undefined,
  };
}

/** Copies into a running subagent's transcript what the chat's record found, and the others' calls that count. */
export function passDown(event: ChatEvent, subagent: Session): void {
  const { log, state, parent } = subagent;
  const { task, jobs } = state.facts;
  if (event.type === "relayed" && event.subagent !== parent?.callId) {
    passCounted(event, event.call, subagent);
    // A commit, for one, changes no file.
    subagent.observer.invalidate();
  }
  const concernsIt =
    event.type === "snapshot"
      ? task.round.has(event.callId ?? "")
      : event.type === "observation" &&
        (event.reading.kind === "files" ||
          (event.reading.kind === "job_end" && jobs.running.has(event.reading.id)));
  if (concernsIt) log.append(event);
}

/** Copies the counted starts among these events of the chat, which came before the subagent. */
export function passEarlier(events: readonly ChatEvent[], subagent: Session): void {
  let calls: ToolCall[] = [];
  for (const event of events) {
    if (event.type === "reply") calls = callsOf(event);
    const own = event.type === "tool_start" ? calls.find(({ id }) => id === event.callId) : undefined;
    passCounted(event, event.type === "relayed" ? event.call : own, subagent);
  }
}

function passCounted(given: ChatEvent, call: ToolCall | undefined, { log, parent }: Session): void {
  const event = unwrapped(given);
  if (event.type !== "tool_start" && event.type !== "part_start") return;
  const rules = parent?.session.state.facts.counters.rules().counters ?? [];
  // A part is only logged for a line that counts.
  const counts =
    event.type === "part_start" ||
    (call && (event.held || rules.some((rule) => hitsOf(rule, countedAs(call, event.verify)).length > 0)));
  const subagent = given.type === "relayed" ? given.subagent : undefined;
  if (counts) log.append({ type: "relayed", subagent, call, event });
}
