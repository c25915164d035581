import * as vscode from "vscode";
import { isSetUp } from "../models/endpoint";
import type { CurrentChat } from "./current-chat";
import { readSettings } from "./settings";

/** What the manifest's keybindings and walkthrough steps go by. */
export function setContextKey(
  name: "busy" | "hasModel" | "hasFinishedTask" | "hasReviewed" | "hasInspected",
  value = true,
): void {
  void vscode.commands.executeCommand("setContext", `tally.${name}`, value);
}

export function registerContextKeys(
  { secrets, subscriptions }: vscode.ExtensionContext,
  current: CurrentChat,
): void {
  const noteModel = (): Promise<void> =>
    readSettings(secrets).then(
      ({ endpoint }) => setContextKey("hasModel", isSetUp(endpoint)),
      () => setContextKey("hasModel", false),
    );
  void noteModel();
  subscriptions.push(
    secrets.onDidChange(noteModel),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("tally") && noteModel()),
    current.onChange((change) => {
      if (change.kind === "state" || change.kind === "opened")
        setContextKey("busy", current.chat?.isBusy() ?? false);
      const event = change.kind === "event" ? change.event : undefined;
      if (event?.type === "task_end" && event.reason === "done") setContextKey("hasFinishedTask");
      if (event?.type === "review" || event?.type === "rewind") setContextKey("hasReviewed");
    }),
  );
}
