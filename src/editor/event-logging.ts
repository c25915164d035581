import * as vscode from "vscode";
import type { CurrentChat } from "./current-chat";
import { log } from "./log";
import { logEntryOf } from "./log-entries";

export function registerEventLogging({ subscriptions }: vscode.ExtensionContext, current: CurrentChat): void {
  subscriptions.push(
    vscode.commands.registerCommand("tally.showLog", () => log().show()),
    current.onChange(({ event }) => {
      const entry = event && logEntryOf(event);
      if (entry) log()[entry[0]](entry[1]);
    }),
  );
}
