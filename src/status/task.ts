import type { ChatEvent, ToolCall } from "../transcript/events";
import { callsOf } from "../transcript/replies";

/** Where the chat stands. Every gauge may read it, with the event already applied. */
export interface TaskState {
  /** The last turn requested. */
  turn: number;
  /** Tasks are numbered from 1. */
  number: number;
  running: boolean;
  /** When the task would have begun had it never been paused. */
  startedAt: number;
  /** When it last showed a sign of life. */
  activeAt: number;
  budgetMs?: number;
  maxTurns: number;
  lastAllowedTurn: number;
  lastReplyAt?: number;
  /** The calls of the last reply. */
  round: Map<string, { call: ToolCall; started: boolean; answered: boolean }>;
}

/** The events that only a running task writes. */
const SIGNS_OF_LIFE = new Set<ChatEvent["type"]>(["user", "resume", "request", "reply", "tool_start"]);

export function initialTask(): TaskState {
  return {
    turn: 0,
    number: 0,
    running: false,
    startedAt: 0,
    activeAt: 0,
    maxTurns: 0,
    lastAllowedTurn: 0,
    round: new Map(),
  };
}

export function foldTask(task: TaskState, event: ChatEvent): void {
  switch (event.type) {
    case "user":
    case "resume":
      if (event.type === "user") {
        task.number++;
        task.budgetMs = event.timeBudgetMs;
      }
      task.startedAt = event.type === "user" ? event.at : task.startedAt + event.at - task.activeAt;
      task.running = true;
      task.maxTurns = event.maxTurns;
      task.lastAllowedTurn = task.turn + event.maxTurns;
      break;
    case "request":
      task.turn = event.turn;
      break;
    case "reply":
      task.lastReplyAt = event.at;
      task.round = new Map(
        callsOf(event).map((call) => [call.id, { call, started: false, answered: false }]),
      );
      break;
    case "tool_start":
    case "tool_result": {
      const entry = task.round.get(event.callId);
      if (entry) entry[event.type === "tool_start" ? "started" : "answered"] = true;
      break;
    }
    case "task_end":
      task.running = false;
      // A crashed task is closed when the chat is next opened, which may be days later.
      if (event.reason !== "interrupted") task.activeAt = event.at;
      break;
    default:
  }
  if (SIGNS_OF_LIFE.has(event.type)) task.activeAt = event.at;
}

/** The model has answered, or the user has moved on, so readings about the last calls have had their turn. */
export function endsRound(event: ChatEvent): boolean {
  return event.type === "user" || (event.type === "reply" && !event.discarded);
}

/** A call in a few words: a command by itself, or a tool with its main input. */
export function describeCall({ name, input }: ToolCall, quote: (text: string) => string): string {
  if (name === "run_command" && typeof input.command === "string") return quote(input.command);
  const subject = [input.pattern, input.path, input.name].find((value) => typeof value === "string");
  return `${/^[a-z_]{1,20}$/.test(name) ? name : quote(name)}${subject === undefined ? "" : ` ${quote(subject)}`}`;
}
