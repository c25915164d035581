import { editTodos, type TodoEdit } from "../planning/todos";
import { type LineCounts, receiptOf } from "../status/receipt";
import { quoteWhole } from "../text/quote";
import type { Processes } from "../tools/tool";
import { copyValidPart, isOfSubagent } from "../transcript/companions";
import type { ChatEvent, EventOf } from "../transcript/events";
import type { Receipt } from "../transcript/proof";
import { DamagedTranscriptError } from "../transcript/read";
import type { Workspace } from "../workspace/workspace";
import { createAccess } from "./access";
import { hideMcpSecrets } from "./calls/mcp-tools";
import { endProcesses } from "./calls/processes";
import { compactNow } from "./compact/make-room";
import { currentSettings } from "./current-settings";
import { InputError } from "./input-error";
import { whyNoImages } from "./input/attached-images";
import { prepareMessage, requireSendable, type Steer, type UserMessage } from "./input/user-message";
import { FINAL_WAIT_MS, logReadings, observe, observePatiently, readRules } from "./observe/observe";
import { openSession, requireUnedited } from "./open-session";
import { type AgentProfile, MAIN_AGENT } from "./profile";
import { prove } from "./proof/prove";
import { countLines, readTestChanges } from "./proof/readings";
import { type Host, notify, type Session } from "./session";
import type { AgentSettings } from "./settings";
import { catchUp, type ChatState } from "./state";
import { hooksFor } from "./task-hooks";
import { takeTurns } from "./turn/loop";
import { settingsAsReported } from "./turn/reported-model";
import { endTask } from "./turn/task-end";
import { unfinishedRestore } from "./writes/recover";

const IDLE_WAIT_MS = 5000;

/** The words after `/compact`, if that is what the message is. */
export function compactFocusOf(message: string): string | undefined {
  return /^\s*\/compact(?:\s+|$)(.*)$/is.exec(message)?.[1]?.trim();
}

export interface Chat {
  file: string;
  events: readonly ChatEvent[];
  state: Pick<ChatState, "facts" | "meter" | "end" | "lastEpoch" | "lastRequest">;
  processes: Processes;
  workspace: Workspace;
  /** Whether a task is running in this process. */
  isBusy(): boolean;
  /** `listener` sees each later event, with the state already updated. Returns the function that ends this. */
  subscribe(listener: (event: ChatEvent) => void): () => void;
  /** Runs a task to its end. Rejects only for refused input, missing setup, or a transcript that cannot be written. */
  send(message: string | UserMessage, timeBudgetMs?: number): Promise<EventOf<"task_end">>;
  /** The running task takes these at its next turn. Whoever adds one removes it if the task ends first. */
  steers: Set<Steer>;
  /** Why the current model cannot be sent an image, if it cannot. */
  whyNoImages(): Promise<string | undefined>;
  /** Goes on with the last task. After a pause for repeats, this allows them. */
  resume(): Promise<EventOf<"task_end">>;
  /** Compacts the chat between tasks. `focus` says what the summary should keep. */
  compact(focus: string): Promise<EventOf<"epoch">>;
  /** Makes the runs that the last receipt offers, and gives a new one. The user has approved these commands. */
  prove(commands: string[]): Promise<Receipt>;
  /** Ends the runs that Tally is making for a receipt. The task ends as it would have. */
  skipProof(): void;
  stop(): void;
  /** `target` is a user's message, or the result of a call that made a note. */
  pin(target: number, pinned: boolean): void;
  editTodo(edit: TodoEdit): void;
  rename(title: string): void;
  /** Runs `action` with the chat to itself: it is refused during a task, and no task starts until it ends. */
  amend<Result>(action: (session: Session, signal: AbortSignal) => Promise<Result>): Promise<Result>;
  /** Between tasks, looks for file changes that make a check or a verified todo stale, or that mend the rules. */
  lookForChanges(): Promise<void>;
  /** Puts on record what jobs have changed, or a call during which Tally was killed. A restore needs that first. */
  recoverChanges(): Promise<void>;
  /** Stops the task and every job. */
  close(): Promise<void>;
}

/**
 * Opens the transcript, or a new one if there is no such file, and closes a task that a crash left open.
 * A damaged one goes on in a copy of its valid part, which is then the chat's `file`.
 */
export function openChat(file: string, host: Host, agent = MAIN_AGENT): Chat {
  if (isOfSubagent(file))
    throw new InputError(
      `${file} is a subagent's transcript, which can be shown and audited. To go on or to undo, use that of its chat.`,
    );
  try {
    return openExactly(file, host, agent);
  } catch (error) {
    if (!(error instanceof DamagedTranscriptError)) throw error;
    const copy = copyValidPart(file, error);
    host.onWarning?.(`${error.message} The chat goes on from before that line, in ${copy}.`);
    // The valid lines may still hold an edit, which gives a shorter copy.
    return openChat(copy, host, agent);
  }
}

function openExactly(file: string, host: Host, agent: AgentProfile): Chat {
  const listeners = new Set<(event: ChatEvent) => void>();
  const session = openSession(file, host, agent, (event) => listeners.forEach((listener) => listener(event)));
  const { log, state, observer, recorder } = session;
  const steers = new Set<Steer>();

  const { isBusy, stop, holding, unlessBusy, exclusively, whileHeld } = createAccess(session);

  const hasUnlogged = (): boolean => session.pending.length > 0 || recorder.hasUnlogged();

  /** Then a scan may yet find what a call changed. */
  const wasKilled = (): boolean => state.end?.reason === "interrupted" || !!session.lostJobs;

  /** Brings what is known of the work's diff up to date, for a receipt. */
  async function readWork(): Promise<LineCounts> {
    logReadings(session);
    logReadings(session, await readTestChanges(session));
    return countLines(session);
  }

  /** `open` logs what begins the task. */
  function start(
    open: (settings: AgentSettings, signal: AbortSignal) => unknown,
  ): Promise<EventOf<"task_end">> {
    return exclusively(async (signal) => {
      const settings = await currentSettings(session);
      return whileHeld(async () => {
        // Those changes belong to the earlier task.
        if (wasKilled()) await recorder.refresh(Infinity, signal).then(() => recorder.log());
        session.lostJobs = false;
        await open(settings, signal);
        observer.invalidate();
        const ending = await takeTurns(session, hooksFor(session, steers), signal);
        // A task that is done has just had its last scan.
        if (ending.reason !== "done" && !signal.aborted && recorder.isWanted())
          await recorder.refresh(FINAL_WAIT_MS, signal);
        return endTask(session, ending, await readWork());
      });
    });
  }

  state.putOff = [];
  log.refresh();
  requireUnedited(log);
  if (state.facts.task.running || unfinishedRestore(log.events).length > 0) unlessBusy(() => undefined);

  return {
    file,
    events: log.events,
    state,
    processes: session.processes,
    workspace: host.workspace,
    isBusy,
    stop: () => void stop(),

    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },

    steers,
    whyNoImages: async () =>
      whyNoImages(await settingsAsReported(await host.settings(), AbortSignal.timeout(IDLE_WAIT_MS))),

    async send(given, timeBudgetMs) {
      const message = typeof given === "string" ? { text: given } : given;
      requireSendable(message);
      return start(async (settings, signal) => {
        // The message is logged before the servers start, and may hold or attach one of their secrets.
        await host.mcp?.refresh();
        hideMcpSecrets(session);
        const record = await prepareMessage(session, settings, message, signal);
        record({ type: "user", maxTurns: settings.maxTurns, timeBudgetMs });
      });
    },

    resume: () =>
      start(({ maxTurns }) => {
        if (!state.end || state.end.reason === "done")
          throw new InputError("There is no task to go on with.");
        // A request that ended in the model's own words would be taken as a prefill, and rejected.
        if (state.conversation.endsWithReply())
          notify(session, "stopped", "The task was interrupted. Go on with it.");
        log.append({ type: "resume", maxTurns });
      }),

    skipProof: () => session.proving?.abort(),

    prove: (commands) =>
      exclusively(async (signal) => {
        const settings = await currentSettings(session, signal);
        return whileHeld(async () => {
          if (!state.end?.receipt) throw new InputError("There is no receipt to add to.");
          await observePatiently(session, settings, signal);
          await prove({ session, settings, signal }, commands);
          const lines = await readWork();
          return log.append({ type: "receipt", receipt: receiptOf(state.facts, lines) }).receipt;
        });
      }),

    amend: (action) =>
      exclusively((signal) => whileHeld(() => action(session, signal).finally(() => observer.invalidate()))),

    compact: (focus) =>
      exclusively(async (signal) => {
        if (!state.conversation.records().lastReply())
          throw new InputError("There is nothing to compact yet.");
        const settings = await currentSettings(session, signal);
        return whileHeld(async () => {
          observer.invalidate();
          await observe(session, settings, IDLE_WAIT_MS, signal);
          return compactNow(session, settings, focus, signal);
        }).catch((error: unknown) => {
          throw signal.aborted ? new InputError("The compaction was stopped. Nothing was changed.") : error;
        });
      }),

    pin: (target, pinned) =>
      holding(() => {
        catchUp(state);
        if (!state.pins.canPin(target))
          throw new InputError("Only a message or a note of this chat can be pinned.");
        log.append({ type: "pin", target, pinned });
      }),

    rename: (text) => holding(() => log.append({ type: "title", text })),

    editTodo: (edit) =>
      holding(() => {
        const { action, title } = log.append({
          type: "todo_edit",
          action: edit.action,
          ...editTodos(state.facts.plan.current(), edit),
        });
        const verb = { add: "added", tick: "ticked", reopen: "reopened", remove: "removed" }[action];
        notify(session, "todo_edit", `The user ${verb} the todo ${quoteWhole(title)}.`);
      }),

    async lookForChanges() {
      if (!isBusy() && state.facts.readings.rules?.problem) {
        const rules = await readRules(session);
        if (!isBusy()) unlessBusy(() => logReadings(session, [rules]));
      }
      if (isBusy() || !recorder.isWanted()) return;
      await recorder.refresh(FINAL_WAIT_MS);
      if (!isBusy() && hasUnlogged()) unlessBusy(() => logReadings(session));
    },

    async recoverChanges() {
      if (isBusy() || !(wasKilled() || state.facts.jobs.running.size > 0)) return;
      await recorder.refresh(Infinity);
      if (!isBusy() && hasUnlogged()) unlessBusy(() => logReadings(session));
    },

    async close() {
      await stop();
      observer.close();
      await endProcesses(session.processes);
      await recorder.close(() => {
        try {
          if (hasUnlogged()) holding(() => logReadings(session));
        } catch {
          // The next to open the chat records these jobs as ended, and finds these changes again.
        }
      });
    },
  };
}
