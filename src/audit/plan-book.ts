import { restoreTags } from "../text/tags";
import type { EventOf } from "../transcript/events";
import { checkKey } from "../transcript/facts";
import { runsIn } from "./check-book";
import type { Entry, Exchange } from "./ledger";

/** A todo or a phase, as the calls and the user's edits describe it. */
export interface Item {
  title: string;
  id?: string;
  state: string;
  verify?: string;
  proof?: { passed: boolean; check: string };
  usersOwn?: boolean;
  usersTick?: boolean;
  /** How much work had been done when it was opened, and when it was completed. */
  workAtOpening: number;
  workAtClosing?: number;
}

interface PlanBook {
  goal: string;
  phases: Item[];
  todos: Item[];
  /** Todos that stayed behind in earlier phases. */
  archive: Item[];
  dropped: { title: string; verify: string; check: string }[];
  sources: number[];
  work: number;
  workAtTaskStart: number;
  /** The book as it was just before each event that a rewind can lead back to. */
  earlier: Map<number, Omit<PlanBook, "sources" | "earlier">>;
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

export function emptyPlanBook(): PlanBook {
  return {
    goal: "",
    phases: [],
    todos: [],
    archive: [],
    dropped: [],
    sources: [],
    work: 0,
    workAtTaskStart: 0,
    earlier: new Map(),
  };
}

export function foldPlanBook(book: PlanBook, { event, exchange }: Entry): void {
  if (event.type === "user" || event.type === "rewind") {
    const { goal, phases, todos, archive, dropped, work, workAtTaskStart } = book;
    book.earlier.set(
      event.seq,
      structuredClone({ goal, phases, todos, archive, dropped, work, workAtTaskStart }),
    );
  }
  if (event.type === "rewind") {
    Object.assign(book, structuredClone(book.earlier.get(event.to)));
    book.sources.push(event.seq);
  }
  if (event.type === "user") startTask(book);
  if (event.type === "todo_edit") applyUserEdit(book, event);
  if (!exchange) return;
  const { call, header, seq } = exchange;
  const apply = PLANNING_TOOLS.get(call.name);
  if (!apply) {
    if (header.outcome === "ok" || header.exit !== undefined) book.work++;
  } else if (header.outcome === "ok" || header.outcome === "verify_failed") {
    apply(book, exchange);
    book.sources.push(seq);
  }
}

function startTask(book: PlanBook): void {
  book.workAtTaskStart = book.work;
  if (!book.phases.every(isDone)) return;
  Object.assign(book, { goal: "", phases: [], archive: [] });
  if (book.todos.every(isDone)) Object.assign(book, { todos: [], dropped: [], sources: [] });
}

function setState(book: PlanBook, item: Item, state: string): void {
  if (isDone(item) && state !== "completed") item.workAtOpening = book.work;
  if (state === "completed") item.workAtClosing ??= book.work;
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

/** Turns the written items into items, reusing the old ones that they name. A new one has no state yet. */
function rewrite(book: PlanBook, old: Item[], written: Written[]): Item[] {
  const failing = old.flatMap((item) =>
    item.proof?.passed === false ? [{ item, ...item, ...item.proof }] : [],
  );
  const unnamed = old.filter(
    (item) =>
      !isDone(item) &&
      !item.usersOwn &&
      !written.some(({ title, formerTitle }) => (formerTitle ?? title) === item.title),
  );
  const found = written.map(
    ({ title, formerTitle, id }) =>
      old.find((item) => item.title === (formerTitle ?? title)) ??
      unnamed.find((item) => (item.id ?? String(old.indexOf(item) + 1)) === id),
  );
  const items = written.map(({ title, id, verify }, index): Item => {
    const item: Item = found[index] ?? { title, state: "", workAtOpening: book.work };
    const command = verify === undefined ? item.verify : verify || undefined;
    const failure = book.dropped.findLast((each) => each.title === title && each.verify === command);
    return Object.assign(item, {
      title,
      id: id ?? item.id,
      verify: command,
      proof: (command === item.verify && item.proof) || (failure && { passed: false, check: failure.check }),
    });
  });
  items.push(...old.filter((item) => item.usersOwn && !items.includes(item)));
  for (const { item, title, verify = "", check } of failing) {
    if (item.verify !== verify || !items.includes(item)) book.dropped.push({ title, verify, check });
  }
  book.dropped = book.dropped
    .filter(({ title, verify }) => !items.some((item) => item.title === title && item.verify === verify))
    .slice(-20);
  return items;
}

/** Records on the item what the result's first line says of its verify command, and says whether it passed. */
function prove(item: Item, exchange: Exchange): boolean {
  const run = runsIn(exchange).findLast(({ verify }) => verify === item.verify);
  const note = exchange.header.notes.find(
    ({ shape, names }) => shape.startsWith("verify §") && names[0] === item.verify,
  );
  if (!run || !note) return false;
  item.proof = { passed: note.shape === "verify § passed", check: checkKey(run) };
  return item.proof.passed;
}

function writeList(book: PlanBook, exchange: Exchange): void {
  const written = readItems(exchange.call.input.todos, "content").map((item, index) => ({
    ...item,
    formerTitle: exchange.header.notes.find(({ shape }) => shape === `todo ${index + 1} was §`)?.names[0],
  }));
  book.todos = rewrite(book, book.todos, written);
  const held: Item[] = [];
  const hasCurrent = written.some(
    ({ state }, index) => state === "in_progress" && !book.todos[index]?.usersTick,
  );
  const wanted = book.todos.map((todo, index) => {
    const unwritten = hasCurrent && todo.state === "in_progress" ? "pending" : todo.state;
    const state = todo.usersTick ? "completed" : (written[index]?.state ?? unwritten);
    if (state !== "completed" && todo.proof?.passed) todo.proof = undefined;
    const isUnproven = state === "completed" && todo.verify && !todo.usersTick && !todo.proof?.passed;
    if (isUnproven && !prove(todo, exchange)) held.push(todo);
    return state;
  });
  book.todos.forEach((todo, index) => {
    let state = wanted[index] ?? "";
    if (held.length > 0 && (state === "in_progress" || held.includes(todo)))
      state = todo === held[0] ? "in_progress" : "pending";
    if (todo.state === "" && state === "completed") todo.workAtOpening = book.workAtTaskStart;
    setState(book, todo, state);
  });
}

function writePlan(book: PlanBook, { call: { input } }: Exchange): void {
  const goal = asWritten(input.goal) ?? "";
  const before = book.phases.find((phase) => !isDone(phase)) ?? book.phases.at(-1);
  const startsAnew = goal !== book.goal && book.phases.every(isDone);
  book.phases = rewrite(book, startsAnew ? [] : book.phases, readItems(input.phases, "title"));
  book.goal = goal;
  if (before && before !== book.phases.find((phase) => !isDone(phase))) leaveBehind(book);
}

function advance(book: PlanBook, exchange: Exchange): void {
  const phase = book.phases.find((each) => !isDone(each));
  if (!phase || (phase.verify && !prove(phase, exchange))) return;
  setState(book, phase, "completed");
  if (!book.phases.every(isDone)) leaveBehind(book);
}

function leaveBehind(book: PlanBook): void {
  book.archive.push(...book.todos.filter(isDone));
  book.todos = book.todos.filter((todo) => !isDone(todo));
}

function applyUserEdit(book: PlanBook, edit: EventOf<"todo_edit">): void {
  const { action, title, fromEarlierPhase, seq } = edit;
  book.sources.push(seq);
  if (action === "add")
    return void book.todos.push({ title, state: "pending", usersOwn: true, workAtOpening: book.work });
  if (fromEarlierPhase && action === "remove") return;
  if (fromEarlierPhase) bringBack(book, edit);
  const todo = book.todos.findLast((each) => each.title === title);
  if (!todo) return;
  if (action === "remove") return void book.todos.splice(book.todos.indexOf(todo), 1);
  todo.usersTick = action === "tick";
  if (action === "reopen" && todo.proof?.passed) todo.proof = undefined;
  setState(book, todo, action === "tick" ? "completed" : "pending");
}

/** Several phases may have left a todo with this title. Only the user's edit can say which was picked. */
function bringBack(book: PlanBook, { title, plan }: EventOf<"todo_edit">): void {
  const picked = plan.todos.at(-1);
  const todo = book.archive.findLast(
    (each) =>
      each.title === title &&
      each.id === picked?.id &&
      each.verify === picked?.verify &&
      !each.usersOwn === !picked?.addedByUser &&
      (each.proof?.passed === false) === (picked?.verdict === "failed"),
  );
  if (todo) book.todos.push({ ...todo });
}
