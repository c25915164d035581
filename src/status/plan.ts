import type { Evidence, LineValues } from "../block/lines";
import type { Room } from "../block/render";
import type { ChatFacts } from "../facts/facts";
import { isFinished } from "../facts/plan";
import { ageOf } from "../facts/task";
import { currentPhase } from "../planning/plan";
import type { Phase, Todo } from "../transcript/facts";
import { firstOf } from "./lists";

/** Evidence that leaves nothing to do about a completed todo. */
const SETTLED: (Evidence | undefined)[] = [
  "verified",
  "claimed",
  "claimed, as its verify has no test",
  "ticked by the user",
  "passed, later changes unknown",
];

export function planLine(facts: ChatFacts, { items }: Room): LineValues["plan"] | false {
  const plan = facts.plan.current();
  const { phases, goal = "" } = plan;
  const current = currentPhase(plan);
  const index = current ? phases.indexOf(current) : phases.length - 1;
  const done = phases.flatMap((each, at) => (each.done ? { phase: at + 1, ...proofOf(each, facts) } : []));
  return (
    phases.length > 0 && {
      phase: index + 1,
      phases: phases.length,
      current: current && { title: current.title, evidence: facts.plan.evidenceOf(current) },
      next: phases.slice(index + 1).find((each) => !each.done)?.title,
      goal,
      done: firstOf(done.reverse(), Math.min(items, 4)),
    }
  );
}

export function todosLine(facts: ChatFacts, { items }: Room): LineValues["todos"] | false {
  const { todos } = facts.plan.current();
  const current =
    todos.find(({ status }) => status === "in_progress") ?? todos.find((todo) => !isFinished(todo));
  const counted = new Map<Evidence | undefined, NonNullable<LineValues["todos"]["counted"]>[number]>();
  const listed: Todo[] = [];
  for (const todo of todos) {
    const proof = proofOf(todo, facts);
    const { evidence } = proof;
    // Each edit makes a todo stale, which matters only once nothing else is left to do.
    const isCounted = isFinished(todo) && (SETTLED.includes(evidence) || (evidence === "stale" && !!current));
    if (isCounted) counted.set(evidence, { count: (counted.get(evidence)?.count ?? 0) + 1, ...proof });
    else listed.push(todo);
  }
  const rank = (todo: Todo): number => (todo === current ? 0 : isFinished(todo) ? 2 : 1);
  const hidden = listed.toSorted((a, b) => rank(a) - rank(b)).slice(Math.max(items, 1));
  const rows = todos.flatMap((todo, index) => {
    const addedBy = todo.addedByUser ? ("the user" as const) : undefined;
    const row = {
      number: index + 1,
      status: todo.status,
      title: todo.title,
      ...proofOf(todo, facts),
      addedBy,
    };
    return listed.includes(todo) && !hidden.includes(todo) ? row : [];
  });
  const rest =
    hidden.length > 0 ? { count: hidden.length, completed: hidden.filter(isFinished).length } : undefined;
  return (
    todos.length > 0 && {
      completed: todos.filter(isFinished).length,
      total: todos.length,
      counted: counted.size > 0 ? [...counted.values()] : undefined,
      rows,
      rest,
    }
  );
}

/** Only a scan can show that a pass still holds, so "verified" is as old as the last one. */
function proofOf(
  item: Todo | Phase,
  { plan, readings }: ChatFacts,
): Pick<LineValues["todos"]["rows"][number], "evidence" | "ageMs"> {
  const evidence = plan.evidenceOf(item);
  return { evidence, ...(evidence === "verified" && ageOf(readings, "files")) };
}
