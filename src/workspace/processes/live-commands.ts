/** One of the agent's commands, from its start until all of its processes have ended. */
export interface LiveCommand {
  line: string;
  /** As the user knows it: `.` for the working directory. */
  cwd: string;
  /** Set once it is a job. */
  jobId?: number;
  /** The call that is waiting for it. `endsAt` is its time limit by `performance.now()`, which may be put off. */
  waiter?: { callId: string; endsAt?: number };
  /** The end of its output. */
  recent: string;
}

export type LiveEvent = { command: LiveCommand } & (
  | { kind: "started" | "changed" }
  | { kind: "output"; text: string }
  /** The shell exited, or it went on as a job, or that job ended. */
  | { kind: "outcome"; outcome: string; failed: boolean }
);

/** What the user may watch. None of it is logged. */
export interface LiveCommands {
  running: Set<LiveCommand>;
  tell(event: LiveEvent): void;
  /** Returns the function that ends this. */
  subscribe(listener: (event: LiveEvent) => void): () => void;
}

const RECENT_LENGTH = 4000;

export function createLiveCommands(): LiveCommands {
  const listeners = new Set<(event: LiveEvent) => void>();
  return {
    running: new Set(),
    tell(event) {
      const { command } = event;
      if (event.kind === "output")
        command.recent = (command.recent + event.text.slice(-RECENT_LENGTH)).slice(-RECENT_LENGTH);
      for (const listener of listeners) listener(event);
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}

/** Puts off the time limit of the command that this call runs, if it is still running. */
export function extendCommand(live: LiveCommands, callId: string, ms: number): void {
  for (const command of live.running) {
    if (command.waiter?.callId !== callId || command.waiter.endsAt === undefined) continue;
    command.waiter.endsAt += ms;
    live.tell({ kind: "changed", command });
  }
}
