import type { ChatEvent } from "../transcript/events";

export type LogEntry = [level: "debug" | "info" | "warn" | "error", text: string];

/** What the log says of an event: names and figures, and nothing that the user, the model or a file said. */
export function logEntryOf(event: ChatEvent): LogEntry | undefined {
  switch (event.type) {
    case "user":
      return ["info", event.plansFirst ? "Task started in plan mode." : "Task started."];
    case "resume":
      return ["info", "Task continued."];
    case "epoch": {
      const { model, endpoint, provider, tools, view } = event;
      const what = view ? "Compacted" : "New epoch";
      return ["info", `${what}: ${model} at ${endpoint} (${provider}), ${tools.length} tools.`];
    }
    case "request":
      return ["info", `Turn ${event.turn}: request of about ${event.estimate ?? "?"} tokens.`];
    case "retry": {
      const { turn, attempt, waitMs, reason } = event;
      return ["warn", `Turn ${turn}: attempt ${attempt} failed, next in ${waitMs} ms. ${ownWords(reason)}`];
    }
    case "reply": {
      const { turn, latencyMs, stopReason, usage } = event;
      const tokens = usage ? JSON.stringify(usage) : "not reported";
      return ["info", `Turn ${turn}: reply after ${latencyMs} ms (${stopReason}), tokens ${tokens}.`];
    }
    case "status": {
      const keys = event.withheld.length;
      return keys > 0
        ? ["warn", `Turn ${event.turn}: ${keys} of its status values failed the recount.`]
        : undefined;
    }
    case "ask":
      return [
        "debug",
        event.access.effect === "question"
          ? "Waiting for an answer."
          : `Waiting for approval (${event.access.effect}).`,
      ];
    case "subagent_start":
      return ["info", `Subagent ${event.subagent} started, on ${event.model}.`];
    case "subagent_turn": {
      const tokens = event.usage ? JSON.stringify(event.usage) : "not reported";
      return ["info", `Subagent ${event.subagent}: turn ${event.turn}, tokens ${tokens}.`];
    }
    case "relayed": {
      const entry = logEntryOf(event.event);
      return entry && [entry[0], `Subagent ${event.subagent}: ${entry[1]}`];
    }
    case "tool_result": {
      const { tool, failure, durationMs } = event;
      return [failure ? "info" : "debug", `${tool}: ${failure ?? "ok"} after ${durationMs} ms.`];
    }
    case "task_end":
      return event.reason === "error"
        ? ["error", `Task ended: error. ${ownWords(event.message ?? "")}`]
        : ["info", `Task ended: ${event.reason}.`];
    default:
      return undefined;
  }
}

/**
 * A message less what it quotes: text in quotation marks, and all after a colon but an HTTP status. A server's
 * words, which follow one, may repeat the request.
 */
export function ownWords(message: string): string {
  return message
    .replace(/"(?:[^"\\]|\\.)*"/gs, '"…"')
    .replace(/“.*”/s, "“…”")
    .replace(/:( \d{3}\b)?(\s.*|$)|：.*/s, ":$1 […]");
}
