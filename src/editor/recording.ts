import * as vscode from "vscode";
import { createFacts } from "../facts/facts";
import { readTranscript } from "../transcript/read";
import type { FromChat } from "../webview/chat/protocol";
import { createRows } from "../webview/chat/rows";
import { showChat } from "./chat-place";
import type { CurrentChat, Recording } from "./current-chat";

/** What only looks, and what keeps the hidden message box up to date. */
const HARMLESS = new Set<FromChat["type"]>([
  ...(["ready", "action", "inspect", "audit", "openRow", "checkFiles", "copyText"] as const),
  ...(["composerReady", "typed", "send", "needImage", "slashRequest", "watchModel", "watchCommand"] as const),
]);

/** Any other message would take a row or a path of the recording for one of the user's own chat. */
export function suitsRecording({ type }: FromChat): boolean {
  return HARMLESS.has(type);
}

function readRecording(file: string): Recording {
  const { events } = readTranscript(file);
  const [rows, facts] = [createRows(), createFacts()];
  for (const event of events) for (const part of [rows, facts]) part.fold(event);
  const sentBack = events.findIndex((event) => event.type === "notice" && event.kind === "proof");
  const keyTurn = events.slice(sentBack).find((event) => event.type === "request")?.turn;
  return { file, events, rows, facts, keyTurn };
}

export function registerRecording(context: vscode.ExtensionContext, current: CurrentChat): void {
  /** `from` is the page of a panel that asks. Menus pass arguments of their own. */
  async function open(from: unknown): Promise<void> {
    // The recording would hide the task's questions, and its Stop button.
    if (current.chat?.isBusy())
      return void vscode.window.showInformationMessage(
        vscode.l10n.t("The recording can be shown once the running task has ended."),
      );
    const recording = current.recording ?? readRecording(context.asAbsolutePath("media/recording.jsonl"));
    current.showRecording(recording);
    await vscode.commands.executeCommand("tally.plan.focus", { preserveFocus: true });
    await showChat({ preserveFocus: true });
    const panel = from === "audit" ? "tally.openAudit" : "tally.openInspector";
    await vscode.commands.executeCommand(panel, recording.keyTurn);
  }

  context.subscriptions.push(
    vscode.commands.registerCommand("tally.openRecording", open),
    vscode.commands.registerCommand("tally.closeRecording", () => current.showRecording(undefined)),
    current.onChange(({ kind }) => {
      if (kind === "recording")
        void vscode.commands.executeCommand("setContext", "tally.showsRecording", !!current.recording);
    }),
  );
}
