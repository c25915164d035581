import * as vscode from "vscode";
import type { CurrentChat } from "./current-chat";
import { log } from "./log";
import { logEntryOf } from "./log-entries";

export function registerEventLogging({ subscriptions }: vscode.ExtensionContext, current: CurrentChat): void {
  subscriptions.push(
    vscode.commands.registerCommand("tally.showLog", () => log().show()),
    current.onChange((change) => {
      const entry = change.kind === "event" && logEntryOf(change.event);
      if (entry) log()[entry[0]](entry[1]);
    }),
  );
}
