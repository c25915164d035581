import type { ChatEvent } from "../transcript/events";
import type { Phase, Plan, Todo } from "../transcript/facts";

/** A change that is refused. The message says why. */
export class PlanError extends Error {}

export const MAX_TODOS = 50;

export const NO_PLAN: Plan = { phases: [], todos: [], abandoned: [], nextKey: 1 };

export function currentPhase(plan: Plan): Phase | undefined {
  return plan.phases.find((phase) => !phase.done);
}

export function openTodos(plan: Plan): Todo[] {
  return plan.todos.filter((todo) => todo.status !== "completed");
}

/** The current phase, and then the open todos. */
export function unfinishedTitles(plan: Plan): string[] {
  return [currentPhase(plan) ?? [], openTodos(plan)].flat().map(({ title }) => title);
}

export function foldPlan(plan: Plan, event: ChatEvent): Plan {
  if (event.type === "tool_result") return event.facts.plan ?? plan;
  if (event.type === "todo_edit") return event.plan;
  if (event.type !== "user" || event.keepsPlan || currentPhase(plan)) return plan;
  // A new task does not need what is finished.
  const fresh = { ...NO_PLAN, nextKey: plan.nextKey };
  return openTodos(plan).length > 0 ? { ...fresh, todos: plan.todos, abandoned: plan.abandoned } : fresh;
}
