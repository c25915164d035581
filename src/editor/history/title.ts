import type * as vscode from "vscode";
import { visible } from "../../text/visible";
import type { CurrentChat } from "../current-chat";
import { plainText } from "../plain-text";
import { titleOf } from "./summaries";

/** Keeps the chat's title in the view's header. */
export function showTitleIn(view: vscode.WebviewView, current: CurrentChat): void {
  function show(): void {
    view.description = plainText(visible(titleOf(current.chat?.events ?? []) ?? ""));
  }
  const listener = current.onChange((change) => {
    const type = change.kind === "event" ? change.event.type : undefined;
    if (change.kind === "opened" || type === "title" || type === "user") show();
  });
  view.onDidDispose(() => void listener.dispose());
  show();
}
