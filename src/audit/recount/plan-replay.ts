import { bestOf, sharedWords } from "../../text/closest";
import { restoreTags } from "../../text/tags";
import type { EventOf, ToolCall } from "../../transcript/events";
import { checkKey, type CheckRun } from "../../transcript/facts";
import type { Exchange, Posting } from "./ledger";

/** A todo or a phase, as the calls and the user's edits describe it. */
export interface Item {
  title: string;
  id?: string;
  state: string;
  verify?: string;
  proof?: { passed: boolean; checks: string[]; hasTest?: boolean };
  usersOwn?: boolean;
  usersTick?: boolean;
  /** How much work had been done when it was opened, and when it was completed. */
  workAtOpening: number;
  workAtClosing?: number;
}

/** The plan, worked out again from the model's calls, the exit codes of verify commands, and the user's edits. */
interface Replay {
  goal: string;
  phases: Item[];
  todos: Item[];
  /** Todos that stayed behind in earlier phases. */
  archive: Item[];
  dropped: { title: string; verify: string; checks: string[] }[];
  sources: number[];
  work: number;
  workAtTaskStart: number;
  /** The list that the running call writes. It is read as the call begins, as the user may edit meanwhile. */
  writing: Written[];
  /** The plan as it was just before each event that a rewind can lead back to. */
  earlier: Map<number, Omit<Replay, "sources" | "writing" | "earlier" | "runOf">>;
  /** The run that stands for a check now. */
  runOf(key: string): CheckRun | undefined;
}

interface Written {
  title: string;
  formerTitle?: string;
  id?: string;
  verify?: string;
  state: string;
}

const PLANNING_TOOLS = new Map(Object.entries({ write_todos: writeList, plan: writePlan, advance }));

export const isDone = ({ state }: Item): boolean => state === "completed";

export function emptyReplay(runOf: Replay["runOf"]): Replay {
  return {
    runOf,
    goal: "",
    phases: [],
    todos: [],
    archive: [],
    dropped: [],
    sources: [],
    work: 0,
    workAtTaskStart: 0,
    writing: [],
    earlier: new Map(),
  };
}

export function replay(plan: Replay, { event, started, exchange }: Posting): void {
  if (event.type === "user" || event.type === "rewind") {
    const { goal, phases, todos, archive, dropped, work, workAtTaskStart } = plan;
    plan.earlier.set(
      event.seq,
      structuredClone({ goal, phases, todos, archive, dropped, work, workAtTaskStart }),
    );
  }
  if (event.type === "rewind") {
    Object.assign(plan, structuredClone(plan.earlier.get(event.to)));
    plan.sources.push(event.seq);
  }
  if (event.type === "user") startTask(plan, !!event.keepsPlan);
  if (event.type === "todo_edit") applyUserEdit(plan, event);
  if (started && event.type === "tool_start" && event.verify === undefined)
    plan.writing = readTodos(plan, started);
  if (!exchange) return;
  const { call, failure, exit, seq } = exchange;
  const apply = PLANNING_TOOLS.get(call.name);
  if (!apply) {
    if (!failure || exit !== undefined) plan.work++;
  } else if (!failure || failure === "verify_failed") {
    apply(plan, exchange);
    plan.sources.push(seq);
  }
}

function startTask(plan: Replay, keepsPlan: boolean): void {
  plan.workAtTaskStart = plan.work;
  if (keepsPlan || !plan.phases.every(isDone)) return;
  Object.assign(plan, { goal: "", phases: [], archive: [] });
  if (plan.todos.every(isDone)) Object.assign(plan, { todos: [], dropped: [], sources: [] });
}

function setState(plan: Replay, item: Item, state: string): void {
  if (isDone(item) && state !== "completed") item.workAtOpening = plan.work;
  if (state === "completed") item.workAtClosing ??= plan.work;
  else item.workAtClosing = undefined;
  item.state = state;
}

/** An input as the tool took it. */
function asWritten(value: unknown): string | undefined {
  return typeof value === "string" ? restoreTags(value).trim() : undefined;
}

function readItems(list: unknown, titleField: string): Written[] {
  return (Array.isArray(list) ? (list as (Record<string, unknown> | null)[]) : []).map((raw) => ({
    title: asWritten(raw?.[titleField]) ?? "",
    id: ["number", "string"].includes(typeof raw?.id) ? restoreTags(String(raw?.id)) : undefined,
    verify: asWritten(raw?.verify),
    state: asWritten(raw?.status) ?? "pending",
  }));
}

/** For each written item, the old one that it names by title or by id. */
function match(old: Item[], written: Written[]): (Item | undefined)[] {
  const unnamed = old.filter(
    (item) =>
      !isDone(item) &&
      !item.usersOwn &&
      !written.some(({ title, formerTitle }) => (formerTitle ?? title) === item.title),
  );
  return written.map(
    ({ title, formerTitle, id }) =>
      old.find((item) => item.title === (formerTitle ?? title)) ??
      unnamed.find((item) => (item.id ?? String(old.indexOf(item) + 1)) === id),
  );
}

/** An open todo with a verify command may live on under the new title that is closest to its own. */
function readTodos({ todos }: Replay, { input }: ToolCall): Written[] {
  const written = readItems(input.todos, "content");
  const found = match(todos, written);
  for (const todo of todos.filter(
    (each) => each.verify && !isDone(each) && !each.usersOwn && !found.includes(each),
  )) {
    const free = written.filter(
      (each, at) => !found[at] && each.formerTitle === undefined && each.verify === undefined,
    );
    const heir = bestOf(free, ({ title }) => sharedWords(title, todo.title));
    if (heir) heir.formerTitle = todo.title;
  }
  return written;
}

/** Turns the written items into items, reusing the old ones that they name. A new one has no state yet. */
function rewrite(plan: Replay, old: Item[], written: Written[]): Item[] {
  const failing = old.flatMap((item) =>
    item.proof?.passed === false ? [{ item, ...item, ...item.proof }] : [],
  );
  const found = match(old, written);
  const items = written.map(({ title, id, verify }, index): Item => {
    const item: Item = found[index] ?? { title, state: "", workAtOpening: plan.work };
    const command = verify === undefined ? item.verify : verify || undefined;
    const failure = plan.dropped.findLast((each) => each.title === title && each.verify === command);
    return Object.assign(item, {
      title,
      id: id ?? item.id,
      verify: command,
      proof:
        (command === item.verify && item.proof) || (failure && { passed: false, checks: failure.checks }),
    });
  });
  items.push(...old.filter((item) => item.usersOwn && !items.includes(item)));
  for (const { item, title, verify = "", checks } of failing) {
    if (item.verify !== verify || !items.includes(item)) plan.dropped.push({ title, verify, checks });
  }
  plan.dropped = plan.dropped
    .filter(({ title, verify }) => !items.some((item) => item.title === title && item.verify === verify))
    .slice(-20);
  return items;
}

/** Records on the item how its verify command exited, and says whether it passed. */
function prove(plan: Replay, item: Item, { verifications }: Exchange): boolean {
  const found = verifications.find(({ command }) => command === item.verify);
  if (!found) return false;
  const runs = found.fresh?.map((key) => plan.runOf(key)) ?? found.runs;
  const unmet = runs.filter((run) => run?.result !== "passed");
  const passed = unmet.length === 0 && found.exits.every((exit) => exit === 0);
  const checks = found.fresh ?? (passed ? runs : unmet).flatMap((run) => (run ? checkKey(run) : []));
  item.proof = { passed, checks, hasTest: runs.some((run) => run?.kind !== "other") };
  return passed;
}

function writeList(plan: Replay, exchange: Exchange): void {
  const written = plan.writing;
  plan.todos = rewrite(plan, plan.todos, written);
  const held: Item[] = [];
  const hasCurrent = written.some(
    ({ state }, index) => state === "in_progress" && !plan.todos[index]?.usersTick,
  );
  const wanted = plan.todos.map((todo, index) => {
    const unwritten = hasCurrent && todo.state === "in_progress" ? "pending" : todo.state;
    const state = todo.usersTick ? "completed" : (written[index]?.state ?? unwritten);
    if (state !== "completed" && todo.proof?.passed) todo.proof = undefined;
    const isUnproven = state === "completed" && todo.verify && !todo.usersTick && !todo.proof?.passed;
    if (isUnproven && !prove(plan, todo, exchange)) held.push(todo);
    return state;
  });
  plan.todos.forEach((todo, index) => {
    let state = wanted[index] ?? "";
    if (held.length > 0 && (state === "in_progress" || held.includes(todo)))
      state = todo === held[0] ? "in_progress" : "pending";
    if (todo.state === "" && state === "completed") todo.workAtOpening = plan.workAtTaskStart;
    setState(plan, todo, state);
  });
}

function writePlan(plan: Replay, { call, approved }: Exchange): void {
  const input = approved
    ? { ...approved, phases: approved.phases.map((phase) => ({ verify: "", ...phase })) }
    : call.input;
  const goal = asWritten(input.goal) ?? "";
  const before = plan.phases.find((phase) => !isDone(phase)) ?? plan.phases.at(-1);
  const startsAnew = goal !== plan.goal && plan.phases.every(isDone);
  plan.phases = rewrite(plan, startsAnew ? [] : plan.phases, readItems(input.phases, "title"));
  plan.goal = goal;
  if (before && before !== plan.phases.find((phase) => !isDone(phase))) leaveBehind(plan);
}

function advance(plan: Replay, exchange: Exchange): void {
  const phase = plan.phases.find((each) => !isDone(each));
  if (!phase || (phase.verify && !prove(plan, phase, exchange))) return;
  setState(plan, phase, "completed");
  if (!plan.phases.every(isDone)) leaveBehind(plan);
}

function leaveBehind(plan: Replay): void {
  plan.archive.push(...plan.todos.filter(isDone));
  plan.todos = plan.todos.filter((todo) => !isDone(todo));
}

function applyUserEdit(plan: Replay, edit: EventOf<"todo_edit">): void {
  const { action, title, fromEarlierPhase, seq } = edit;
  plan.sources.push(seq);
  if (action === "add")
    return void plan.todos.push({ title, state: "pending", usersOwn: true, workAtOpening: plan.work });
  if (fromEarlierPhase && action === "remove") return;
  if (fromEarlierPhase) bringBack(plan, edit);
  const todo = plan.todos.findLast((each) => each.title === title);
  if (!todo) return;
  if (action === "remove") return void plan.todos.splice(plan.todos.indexOf(todo), 1);
  todo.usersTick = action === "tick";
  if (action === "reopen" && todo.proof?.passed) todo.proof = undefined;
  setState(plan, todo, action === "tick" ? "completed" : "pending");
}

/** Several phases may have left a todo with this title. Only the user's edit can say which was picked. */
function bringBack(plan: Replay, { title, plan: edited }: EventOf<"todo_edit">): void {
  const picked = edited.todos.at(-1);
  const todo = plan.archive.findLast(
    (each) =>
      each.title === title &&
      each.id === picked?.id &&
      each.verify === picked?.verify &&
      !each.usersOwn === !picked?.addedByUser &&
      (each.proof?.passed === false) === (picked?.verdict === "failed"),
  );
  if (todo) plan.todos.push({ ...todo });
}
