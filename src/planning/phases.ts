import type { Phase, Plan } from "../transcript/facts";
import {
  abandonedAfter,
  type ItemInput,
  matchItems,
  requireDistinct,
  rewriteItem,
  type VerifyResult,
  withResult,
} from "./items";
import { currentPhase, openTodos, PlanError } from "./plan";

/** Plans, or plans again: a phase that keeps its title stays done. After a completed plan, all is new. */
export function writePhases(plan: Plan, goal: string, inputs: ItemInput[]): Plan {
  requireDistinct(inputs, "phases");
  const wasCompleted = plan.phases.length > 0 && !currentPhase(plan);
  const old = wasCompleted && goal !== plan.goal ? [] : plan.phases;
  let { nextKey } = plan;
  const matches = matchItems(inputs, old);
  const phases = inputs.map((input, index): Phase => {
    const match = matches[index];
    return {
      ...rewriteItem(plan, input, match, match?.key ?? nextKey++),
      done: match?.done ?? false,
      todos: match?.todos ?? [],
    };
  });
  if (phases.every(({ done }) => done))
    throw new PlanError("All of these phases are done. Add one that is not.");
  const next = { ...plan, goal, phases, nextKey, abandoned: abandonedAfter(plan, old, phases) };
  const left = currentPhase(plan) ?? plan.phases.at(-1);
  return left && left.key !== currentPhase(next)?.key ? leavePhase(next, left.key) : next;
}

export function phaseToEnd(plan: Plan): Phase {
  const phase = currentPhase(plan);
  if (phase) return phase;
  throw new PlanError(
    plan.phases.length > 0 ? "The plan is completed already." : "There is no plan. Call plan first.",
  );
}

/** Ends the current phase, unless its verify command did not pass. */
export function advancePhase(plan: Plan, result: VerifyResult | undefined): Plan {
  const ending = phaseToEnd(plan);
  const done = !result || result.verdict === "passed";
  const ended = { ...(result ? withResult(ending, result) : ending), done };
  const next = { ...plan, phases: plan.phases.map((phase) => (phase === ending ? ended : phase)) };
  return done && currentPhase(next) ? leavePhase(next, ending.key) : next;
}

/** Completed todos stay with the phase that they were written in, and open ones go on. */
function leavePhase(plan: Plan, key: number): Plan {
  const completed = plan.todos.filter(({ status }) => status === "completed");
  return {
    ...plan,
    todos: openTodos(plan),
    phases: plan.phases.map((phase) =>
      phase.key === key ? { ...phase, todos: [...phase.todos, ...completed] } : phase,
    ),
  };
}
