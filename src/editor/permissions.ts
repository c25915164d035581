import type * as vscode from "vscode";
import type { CurrentChat } from "./current-chat";

export function registerPermissions(_context: vscode.ExtensionContext, _current: CurrentChat): void {}
