import * as vscode from "vscode";
import type { CurrentChat } from "./current-chat";

/** What the manifest's keybindings and walkthrough steps go by. */
export function setContextKey(
  name: "busy" | "hasFinishedTask" | "hasReviewed" | "hasInspected",
  value = true,
): void {
  void vscode.commands.executeCommand("setContext", `tally.${name}`, value);
}

export function registerContextKeys({ subscriptions }: vscode.ExtensionContext, current: CurrentChat): void {
  subscriptions.push(
    current.onChange((change) => {
      if (change.kind === "state" || change.kind === "opened")
        setContextKey("busy", current.chat?.isBusy() ?? false);
      const event = change.kind === "event" ? change.event : undefined;
      if (event?.type === "task_end" && event.reason === "done") setContextKey("hasFinishedTask");
      if (event?.type === "review" || event?.type === "rewind") setContextKey("hasReviewed");
    }),
  );
}
