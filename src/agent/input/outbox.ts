import { randomUUID } from "node:crypto";
import { type Chat, compactFocusOf } from "../chat";
import type { Steer, UserMessage } from "./user-message";

/** A message that has left the user's hands, and is not on record yet. */
export interface Unsent {
  id: string;
  message: UserMessage;
  timeBudgetMs?: number;
  /** It is being sent, or waits for the next turn, for the task's end, or for the user. */
  due: "now" | "turn" | "end" | "held";
}

export interface Outbox {
  all(): readonly Unsent[];
  /** Unless it is held, it starts a task at once if none is running. */
  add(message: UserMessage, due: Unsent["due"], timeBudgetMs?: number): void;
  reschedule(id: string, due: Unsent["due"]): void;
  /** Returns nothing if it is too late. */
  takeBack(id: string): Unsent | undefined;
  /** To be called whenever the chat may have become idle. */
  moveOn(): void;
  /** Returns what is left, for the next chat's outbox. */
  close(): Unsent[];
}

export interface OutboxOwner {
  /** Runs it on the chat that is open by then, and tells the user of a refusal. */
  run(task: (chat: Chat) => Promise<unknown>): Promise<unknown>;
  onChange(): void;
  /** It could not start a task, and is now held. */
  onRefused(entry: Unsent): void;
}

/** A message leaves it only by being logged or taken back. After Stop or a failure, none goes on by itself. */
export function createOutbox(chat: Chat, earlier: Unsent[], owner: OutboxOwner): Outbox {
  const entries = new Set(earlier.map((entry): Unsent => ({ ...entry, due: "held" })));
  const steers = new Map<Unsent, Steer>();
  let endedWell = false;
  let startedAt = 0;

  const focusOf = ({ message }: Unsent): string | undefined => compactFocusOf(message.text);
  const find = (id: string): Unsent | undefined =>
    [...entries].find((entry) => entry.id === id && entry.due !== "now");

  /** With no `due`, it leaves. */
  function place(entry: Unsent, due?: Unsent["due"]): void {
    const old = steers.get(entry);
    if (old) chat.steers.delete(old);
    steers.delete(entry);
    if (due) entry.due = due === "turn" && focusOf(entry) !== undefined ? "end" : due;
    else entries.delete(entry);
    if (due && entry.due === "turn") {
      const onSettled = (isRecorded: boolean): void => place(entry, isRecorded ? undefined : "held");
      const steer = { message: entry.message, onSettled };
      steers.set(entry, steer);
      chat.steers.add(steer);
    }
    owner.onChange();
  }

  async function start(entry: Unsent): Promise<void> {
    startedAt = Date.now();
    place(entry, "now");
    const focus = focusOf(entry);
    await owner.run(async (open) => {
      if (open !== chat) return undefined;
      return focus === undefined ? chat.send(entry.message, entry.timeBudgetMs) : chat.compact(focus);
    });
    if (!entries.has(entry)) return;
    place(entry, "held");
    owner.onRefused(entry);
  }

  function schedule(entry: Unsent, due: Unsent["due"]): void {
    if (due === "held" || chat.isBusy()) place(entry, due);
    else void start(entry);
  }

  const unsubscribe = chat.subscribe((event) => {
    const isCompaction = event.type === "epoch" && !!event.view && !chat.state.facts.task.running;
    if (event.type === "user" || event.type === "resume") endedWell = false;
    if (event.type === "task_end" || isCompaction)
      endedWell = isCompaction || chat.state.end?.reason === "done";
    // An earlier one is another window's, which the chat reads before it writes.
    if ((event.type !== "user" && !isCompaction) || event.at < startedAt) return;
    for (const entry of entries) if (entry.due === "now") place(entry);
  });

  return {
    all: () => [...entries],

    add(message, due, timeBudgetMs) {
      const entry = { id: randomUUID(), message, timeBudgetMs, due };
      entries.add(entry);
      schedule(entry, due);
    },

    reschedule(id, due) {
      const entry = find(id);
      if (entry) schedule(entry, due);
    },

    takeBack(id) {
      const entry = find(id);
      if (entry) place(entry);
      return entry;
    },

    moveOn() {
      if (chat.isBusy()) return;
      const waiting = [...entries].filter(({ due }) => due === "turn" || due === "end");
      const next = endedWell ? waiting[0] : undefined;
      endedWell = false;
      if (next) void start(next);
      else for (const entry of waiting) place(entry, "held");
    },

    close() {
      unsubscribe();
      chat.steers.clear();
      const left = [...entries];
      entries.clear();
      return left;
    },
  };
}
