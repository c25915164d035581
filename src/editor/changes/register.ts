import type * as vscode from "vscode";
import type { ChatPage } from "../chat-view";
import type { CurrentChat } from "../current-chat";

export function registerChanges(
  _context: vscode.ExtensionContext,
  _current: CurrentChat,
  _page: ChatPage,
): void {}
