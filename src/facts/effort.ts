import { currentPhase } from "../planning/plan";
import type { ChatEvent } from "../transcript/events";
import type { Plan } from "../transcript/facts";
import { traitsOf } from "../transcript/tool-traits";

interface CallMade {
  callId: string;
  tool: string;
  turn: number;
  failed: boolean;
}

/** The work behind one todo or phase. */
export interface Effort {
  /** The last turn that changed the item. */
  turn: number;
  /** Time as the current item while a task ran. */
  ms: number;
  calls: CallMade[];
  /** Completed with no tool call since it was listed, planning aside. */
  noWork: boolean;
}

export interface EffortLog {
  /** `plan` is the plan with the event applied. */
  fold(event: ChatEvent, plan: Plan): void;
  of(key: number): Effort | undefined;
}

export function createEffortLog(): EffortLog {
  const efforts = new Map<number, Effort & { state: string; workWhenOpened: number }>();
  let seen: Plan | undefined;
  let current: Effort[] = [];
  let runningSince: number | undefined;
  let turn = 0;
  let work = 0;
  let workAtTaskStart = 0;

  function track(key: number, state: string, finished: boolean): void {
    // One that is first listed as completed may describe anything done earlier in the task.
    const effort = efforts.get(key) ?? {
      ...{ turn, ms: 0, calls: [], noWork: false, state: "" },
      workWhenOpened: finished ? workAtTaskStart : work,
    };
    efforts.set(key, effort);
    if (effort.state === state) return;
    if (effort.state === "completed") effort.workWhenOpened = work;
    Object.assign(effort, { state, turn, noWork: finished && work === effort.workWhenOpened });
  }

  return {
    of: (key) => efforts.get(key),

    fold(event, plan) {
      // After a crash, the events that close the task are written long after the work stopped.
      const afterCrash =
        (event.type === "task_end" && event.reason === "interrupted") ||
        (event.type === "tool_result" && event.durationMs === 0 && event.failure !== undefined);
      if (runningSince !== undefined && !afterCrash) {
        for (const effort of current) effort.ms += event.at - runningSince;
        runningSince = event.at;
      }
      if (event.type === "user") workAtTaskStart = work;
      if (event.type === "user" || event.type === "resume") runningSince = event.at;
      if (event.type === "task_end") runningSince = undefined;
      if (event.type === "request") turn = event.turn;
      if (event.type === "tool_result" && !traitsOf(event.tool).plans) {
        if (!event.failure || event.facts.exit !== undefined) work++;
        current[0]?.calls.push({ callId: event.callId, tool: event.tool, turn, failed: !!event.failure });
      }
      if (plan === seen) return;
      seen = plan;
      const phase = currentPhase(plan);
      for (const todo of plan.todos) track(todo.key, todo.status, todo.status === "completed");
      for (const each of plan.phases)
        track(each.key, each.done ? "completed" : String(each === phase), each.done);
      const todo = plan.todos.find(({ status }) => status === "in_progress");
      current = [todo, phase].flatMap((item) => (item && efforts.get(item.key)) ?? []);
    },
  };
}
