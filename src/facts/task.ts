import { EVENT_TRAITS } from "../transcript/event-traits";
import type { ChatEvent, ToolCall } from "../transcript/events";
import { callsOf } from "../transcript/messages";
import type { ProbeName, Reading, ReadingOf } from "../transcript/readings";

/** Where the chat stands. Every other fold may read it, with the event already applied. */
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
  /** In plan mode, until the user has approved a plan or sends a message without it. */
  isPlanning: boolean;
  /** The calls of the last reply. */
  round: Map<string, { call: ToolCall; started: boolean; answered: boolean; isApprovedPlan?: boolean }>;
}

export function initialTask(): TaskState {
  return {
    turn: 0,
    number: 0,
    running: false,
    startedAt: 0,
    activeAt: 0,
    maxTurns: 0,
    lastAllowedTurn: 0,
    isPlanning: false,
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
        task.isPlanning = !!event.plansFirst;
      }
      task.startedAt = event.type === "user" ? event.at : task.startedAt + event.at - task.activeAt;
      task.running = true;
      task.maxTurns = event.maxTurns;
      task.lastAllowedTurn = task.turn + event.maxTurns;
      break;
    case "steer":
      task.isPlanning ||= !!event.plansFirst;
      break;
    case "answer":
      Object.assign(task.round.get(event.callId) ?? {}, { isApprovedPlan: !!event.plan });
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
      if (entry?.isApprovedPlan && event.type === "tool_result" && !event.failure) task.isPlanning = false;
      break;
    }
    case "task_end":
      task.running = false;
      // A crashed task is closed when the chat is next opened, which may be days later.
      if (event.reason !== "interrupted") task.activeAt = event.at;
      break;
    default:
  }
  if (EVENT_TRAITS[event.type].signOfLife) task.activeAt = event.at;
}

/** The model has answered, or the user has moved on, so remarks on the last calls are out of date. */
export function endsRound(event: ChatEvent): boolean {
  return event.type === "user" || (event.type === "reply" && !event.discarded);
}

/** The latest observation of each kind. */
export type Readings = { [Kind in Reading["kind"]]?: ReadingOf<Kind> };

/** `ageMs` is set when the probe missed this turn. There is no age at all when it has no reading to go by. */
export type Age = { ageMs?: number } | undefined;

/** A reading from before `notBefore` is of no use. */
export function ageOf({ clock }: Readings, probe: ProbeName, notBefore = 0): Age {
  const late = clock?.late.find((entry) => entry.probe === probe);
  if (!clock || !late) return {};
  return late.readAt === undefined || late.readAt < notBefore
    ? undefined
    : { ageMs: clock.now - late.readAt };
}
