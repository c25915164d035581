import { TranscriptBusyError } from "../transcript/lock";
import { InputError } from "./input-error";
import type { Session } from "./session";
import { catchUp } from "./state";
import { recover } from "./turn/task-end";

/** Keeps a chat to one piece of work in this process, and its transcript to one writer among all processes. */
export interface Access {
  isBusy: () => boolean;
  /** Settles when the work has ended. */
  stop: () => Promise<unknown>;
  /** Each runs `action` with the transcript's lock, and first closes a task that a crash left open. */
  holding: (action: () => void) => void;
  whileHeld: <Result>(action: () => Promise<Result>) => Promise<Result>;
  unlessBusy: (action: () => void) => void;
  exclusively: <Result>(action: (signal: AbortSignal) => Promise<Result>) => Promise<Result>;
}

export function createAccess(session: Session): Access {
  const { log, state } = session;
  let running: { controller: AbortController; ended: Promise<unknown> } | undefined;

  function holding(action: () => void): void {
    const release = log.hold();
    try {
      if (!running) recover(session);
      action();
    } finally {
      release();
    }
  }

  /** For upkeep that can be left to whoever is working in the chat. */
  function unlessBusy(action: () => void): void {
    try {
      holding(action);
    } catch (error) {
      if (!(error instanceof TranscriptBusyError)) throw error;
    }
  }

  async function exclusively<Result>(action: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    if (running) throw new InputError("A task is running. Stop it first.");
    catchUp(state);
    const controller = new AbortController();
    const work = action(controller.signal).finally(() => {
      // Ends the labelling that may still be going on.
      controller.abort();
      running = undefined;
    });
    running = { controller, ended: work.catch(() => undefined) };
    return work;
  }

  async function whileHeld<Result>(action: () => Promise<Result>): Promise<Result> {
    const release = log.hold();
    try {
      recover(session);
      return await action();
    } finally {
      release();
    }
  }

  async function stop(): Promise<void> {
    running?.controller.abort();
    await running?.ended;
  }

  return { isBusy: () => running !== undefined, stop, holding, whileHeld, unlessBusy, exclusively };
}
