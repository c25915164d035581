import * as vscode from "vscode";
import { type Chat, openChat } from "../agent/chat";
import type { Activity, Host, StillHolds } from "../agent/session";
import type { ChatFacts } from "../facts/facts";
import type { Delta } from "../models/model";
import type { Approval } from "../transcript/access";
import type { ChatEvent } from "../transcript/events";
import { createRows, type Rows } from "../webview/chat/rows";
import { isLive } from "../workspace/processes/jobs";
import { type ChatStore, openChatStore } from "./chat-store";
import { log } from "./log";
import { ownWords } from "./log-entries";
import { readModelSettings } from "./settings";
import { createWarnings } from "./warnings";
import { editorWorkspace, openFolders, watchEditor } from "./workspace";

const ACTIVITIES: Record<Activity, string> = {
  starting_mcp: vscode.l10n.t("Starting MCP servers…"),
  recording: vscode.l10n.t("Recording the workspace, so that changes can be undone…"),
  summarising: vscode.l10n.t("Summarising the earlier turns…"),
};

export type ChatChange =
  /** Another chat is now the current one. */
  | { kind: "opened"; event?: never }
  | { kind: "event"; event: ChatEvent; rows: number[] }
  | { kind: "delta"; delta: Delta; event?: never }
  /** The recording has come in front of the chat, or has gone. */
  | { kind: "recording"; event?: never }
  /** A task began or ended, or the warnings changed. */
  | { kind: "state"; event?: never };

/** The bundled chat with a scripted model. It is only ever read: no agent is opened on it. */
export interface Recording {
  file: string;
  events: ChatEvent[];
  rows: Rows;
  facts: ChatFacts;
  /** The turn whose block tells the model that it has broken a test. */
  keyTurn?: number;
}

/** The window's one open chat, which the views share. */
export interface CurrentChat {
  /** Missing when no folder is open, or when `failure` says why it could not be opened. */
  chat?: Chat;
  failure?: string;
  file: string;
  rows: Rows;
  readonly warnings: string[];
  activity?: string;
  /** While this is set, the views show it. The chat stays open behind it, and comes back when it is used. */
  recording?: Recording;
  showRecording(recording: Recording | undefined): void;
  onChange: vscode.Event<ChatChange>;
  store: ChatStore;
  /** Opens the file, or a new chat. The task and the jobs of the old one are stopped. */
  open(file?: string): Promise<void>;
  /** Runs a task or an amendment, and shows a refusal or a failure to record it as a warning. */
  run<Result>(task: (chat: Chat) => Promise<Result>): Promise<Result | undefined>;
  /** `askSeq` names the question, as one call may ask several. */
  answer(askSeq: number, approval: Approval): void;
  dismissWarnings(): void;
}

/** Whether leaving the chat would stop something. The transcript learns of a job's end only at the next turn. */
export function isWorking({ chat }: CurrentChat): boolean {
  return !!chat && (chat.isBusy() || [...chat.processes.jobs.values()].some(isLive));
}

export function whyNoChat({ failure }: CurrentChat): string {
  return failure ?? vscode.l10n.t("Open a folder first.");
}

export function createCurrentChat(
  { extensionPath, storageUri, globalStorageUri, secrets, subscriptions }: vscode.ExtensionContext,
  mcp: Host["mcp"],
): CurrentChat {
  const changes = new vscode.EventEmitter<ChatChange>();
  const store = openChatStore((storageUri ?? globalStorageUri).fsPath);
  subscriptions.push(changes, store);
  const senses = watchEditor(subscriptions);
  let asking: { seq: number; resolve(approval: Approval): void } | undefined;
  /** Closing a chat takes time, in which no task may start in it. */
  let switching: Promise<void> | undefined;

  const warnings = createWarnings(() => changes.fire({ kind: "state" }));

  function warn(message: string, stillHolds?: StillHolds): void {
    log().warn(ownWords(message));
    warnings.add(message, stillHolds);
  }

  function hostFor(root: string): Host {
    return {
      workspace: editorWorkspace(root, senses),
      installFolder: extensionPath,
      mcp,
      settings: () => readModelSettings(secrets),
      canSwitchMode: true,
      approve: ({ seq }, signal) =>
        new Promise((settle) => {
          const decline = (): void => resolve({ allowed: false });
          function resolve(approval: Approval): void {
            signal.removeEventListener("abort", decline);
            asking = undefined;
            settle(approval);
          }
          asking = { seq, resolve };
          signal.addEventListener("abort", decline);
          if (signal.aborted) decline();
        }),
      onDelta: (delta) => changes.fire({ kind: "delta", delta }),
      onActivity(activity) {
        current.activity = activity && ACTIVITIES[activity];
        changes.fire({ kind: "state" });
      },
      onWarning: warn,
    };
  }

  function load(file: string): void {
    const [root] = openFolders();
    const rows = createRows();
    current.showRecording(undefined);
    Object.assign(current, { chat: undefined, failure: undefined, file, rows });
    warnings.clear();
    try {
      current.chat = root === undefined ? undefined : openChat(file, hostFor(root));
      for (const event of current.chat?.events ?? []) rows.fold(event);
      current.chat?.subscribe((event) => changes.fire({ kind: "event", event, rows: rows.fold(event) }));
      if (current.chat) store.remember((current.file = current.chat.file));
    } catch (error) {
      if (current.chat)
        warn(vscode.l10n.t("This chat will not reopen by itself: {0}", (error as Error).message));
      else current.failure = (error as Error).message;
    }
    if (current.failure) log().error(ownWords(current.failure));
    else if (current.chat) log().info(`Opened ${current.file}, ${current.chat.events.length} events.`);
    changes.fire({ kind: "opened" });
  }

  const current: CurrentChat = {
    file: "",
    rows: createRows(),
    get warnings() {
      return warnings.all();
    },
    onChange: changes.event,
    store,

    showRecording(recording) {
      if (recording === current.recording) return;
      current.recording = recording;
      changes.fire({ kind: "recording" });
    },

    async open(file = store.newFile()) {
      while (switching) await switching;
      switching = Promise.resolve(current.chat?.close()).finally(() => {
        load(file);
        switching = undefined;
      });
      await switching;
    },

    async run(task) {
      while (switching) await switching;
      const { chat } = current;
      if (!chat) return undefined;
      current.showRecording(undefined);
      warnings.dropPast();
      // What is refused during a task is refused because of it.
      const stillHolds = chat.isBusy() ? () => chat.isBusy() : undefined;
      const running = task(chat);
      changes.fire({ kind: "state" });
      const end = await running.catch((error: Error) => void warn(error.message, stillHolds));
      changes.fire({ kind: "state" });
      return end;
    },

    answer: (askSeq, approval) => (asking?.seq === askSeq ? asking.resolve(approval) : undefined),

    dismissWarnings() {
      warnings.clear();
      changes.fire({ kind: "state" });
    },
  };
  load(store.lastFile());
  subscriptions.push(
    vscode.workspace.onDidChangeWorkspaceFolders(() => current.chat ?? load(store.lastFile())),
  );
  return current;
}
