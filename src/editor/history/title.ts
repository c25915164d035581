import type * as vscode from "vscode";
import type { CurrentChat } from "../current-chat";
import { plainLabel } from "../plain-text";
import { titleOf } from "./summaries";

/** Keeps the chat's title in the view's header. */
export function showTitleIn(view: vscode.WebviewView, current: CurrentChat): void {
  function show(): void {
    view.description = plainLabel(titleOf(current.chat?.events ?? []) ?? "");
  }
  const listener = current.onChange(({ kind, event }) => {
    if (kind === "opened" || ["title", "user", "rewind"].includes(event?.type ?? "")) show();
  });
  view.onDidDispose(() => void listener.dispose());
  show();
}
