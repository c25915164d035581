import { MAX_TITLE } from "../transcript/access";
import { bestOf, sharedWords } from "../text/closest";
import type { EventOf } from "../transcript/events";
import type { Plan, Todo } from "../transcript/facts";
import {
  abandonedAfter,
  type ItemInput,
  matchItems,
  requireDistinct,
  rewriteItem,
  type VerifyResult,
  withResult,
} from "./items";
import { MAX_TODOS, openTodos, PlanError } from "./plan";

export interface TodoInput extends ItemInput {
  status: Todo["status"];
}

/** Models reword their lists freely and give no ids, which must not shed a verify command that has yet to pass. */
export function traceRewording(plan: Plan, inputs: TodoInput[]): TodoInput[] {
  const matches = matchItems(inputs, plan.todos);
  const traced = [...inputs];
  for (const old of openTodos(plan)) {
    if (!old.verify || old.addedByUser || matches.includes(old)) continue;
    const free = traced.filter(
      (input, index) => !matches[index] && input.was === undefined && input.verify === undefined,
    );
    const heir = bestOf(free, ({ title }) => sharedWords(title, old.title));
    if (heir) traced[traced.indexOf(heir)] = { ...heir, was: old.title };
  }
  return traced;
}

/** The list as the model wrote it, with what it left out of the user's own put back. Nothing is verified yet. */
export function writeTodos(plan: Plan, inputs: TodoInput[]): Plan {
  requireDistinct(inputs, "todos");
  if (inputs.filter(({ status }) => status === "in_progress").length > 1) {
    throw new PlanError("Only one todo can be in_progress. Mark the others pending.");
  }
  let { nextKey } = plan;
  const matches = matchItems(inputs, plan.todos);
  const written = inputs.map((input, index): Todo => {
    const old = matches[index];
    const status = old?.tickedByUser ? "completed" : input.status;
    const item = rewriteItem(plan, input, old, old?.key ?? nextKey++);
    const todo = { ...item, status, addedByUser: old?.addedByUser, tickedByUser: old?.tickedByUser };
    return status === "completed" ? todo : reopened(todo, status);
  });
  const hasCurrent = written.some(({ status }) => status === "in_progress");
  const usersOwn = plan.todos
    .filter((todo) => todo.addedByUser && !matches.includes(todo))
    .map((todo): Todo =>
      hasCurrent && todo.status === "in_progress" ? { ...todo, status: "pending" } : todo,
    );
  const todos = [...written, ...usersOwn];
  return { ...plan, todos, nextKey, abandoned: abandonedAfter(plan, plan.todos, todos) };
}

/** A pass is spent when the item is opened again; a failure stays in view. */
function reopened(todo: Todo, status: Todo["status"]): Todo {
  const spent =
    todo.verdict === "passed" ? { verdict: undefined, check: undefined, untested: undefined } : {};
  return { ...todo, ...spent, status, tickedByUser: undefined };
}

export function needsVerifying(todo: Todo): todo is Todo & { verify: string } {
  return todo.status === "completed" && !!todo.verify && todo.verdict !== "passed" && !todo.tickedByUser;
}

/** Items whose command did not pass stay open, and the first of them is the current one. */
export function settleTodos(plan: Plan, results: ReadonlyMap<string, VerifyResult>): Plan {
  const resultOf = (todo: Todo): VerifyResult | undefined =>
    needsVerifying(todo) ? (results.get(todo.verify) ?? { verdict: "not_run" }) : undefined;
  const held = plan.todos.filter((todo) => (resultOf(todo)?.verdict ?? "passed") !== "passed");
  const todos = plan.todos.map((todo): Todo => {
    const result = resultOf(todo);
    const settled = result ? withResult(todo, result) : todo;
    if (todo === held[0]) return { ...settled, status: "in_progress" };
    const yields = held.includes(todo) || (held.length > 0 && todo.status === "in_progress");
    return yields ? { ...settled, status: "pending" } : settled;
  });
  return { ...plan, todos };
}

export type TodoEdit =
  { action: "add"; title: string } | { action: "tick" | "reopen" | "remove"; key: number };

type Edited = Pick<EventOf<"todo_edit">, "title" | "fromEarlierPhase" | "plan">;

/** The user's own change. */
export function editTodos(plan: Plan, edit: TodoEdit): Edited {
  if (edit.action === "add") {
    const title = edit.title.trim();
    if (!title || title.length > MAX_TITLE) throw new PlanError(`A todo needs 1 to ${MAX_TITLE} characters.`);
    if (plan.todos.some((todo) => todo.title === title))
      throw new PlanError("That todo is on the list already.");
    if (plan.todos.length >= MAX_TODOS)
      throw new PlanError(`The list is full at ${MAX_TODOS}. Remove one first.`);
    const added: Todo = { key: plan.nextKey, title, status: "pending", addedByUser: true };
    return {
      plan: { ...plan, todos: [...plan.todos, added], nextKey: plan.nextKey + 1 },
      title,
      fromEarlierPhase: false,
    };
  }
  const target = [...plan.todos, ...plan.phases.flatMap((phase) => phase.todos)].find(
    ({ key }) => key === edit.key,
  );
  if (!target) throw new PlanError("That todo is no longer on the list.");
  const inList = plan.todos.includes(target);
  if (!inList && edit.action === "tick") throw new PlanError("That todo is completed already.");
  if (!inList && edit.action === "reopen" && plan.todos.some(({ title }) => title === target.title)) {
    throw new PlanError("That todo is on the current list already.");
  }
  const changed: Todo[] = {
    tick: [{ ...target, status: "completed" as const, tickedByUser: true }],
    reopen: [reopened(target, "pending")],
    remove: [],
  }[edit.action];
  return {
    plan: {
      ...plan,
      // One reopened in an earlier phase joins the current list, like any other open todo.
      todos: inList
        ? plan.todos.flatMap((todo) => (todo === target ? changed : [todo]))
        : [...plan.todos, ...changed],
      phases: plan.phases.map((phase) => ({
        ...phase,
        todos: phase.todos.filter((todo) => todo !== target),
      })),
    },
    title: target.title,
    fromEarlierPhase: !inList,
  };
}
