import * as vscode from "vscode";
import { readable, visible } from "../text/quote";

/** Notifications turn `[text](command:…)` into a link, and labels turn `$(name)` into an icon. */
export function plainText(text: string): string {
  return text.replaceAll("](", "] (").replaceAll("$(", "$\u200b(");
}

/** For a name or other text from outside, which may also hold control characters. */
export function plainLabel(text: string): string {
  return plainText(visible(text));
}

export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(plainText(readable((error as Error).message)));
}
