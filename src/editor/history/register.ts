import * as vscode from "vscode";
import { switchChat } from "../chat-commands";
import type { CurrentChat } from "../current-chat";
import { showError } from "../plain-text";
import { type Action, deleteChat, exportChat, renameChat } from "./actions";
import { createChatPicker } from "./picker";
import { type ChatSummary, listChatFiles, summarize } from "./summaries";

export function registerHistory({ subscriptions }: vscode.ExtensionContext, current: CurrentChat): void {
  /** Whether it went without an error. */
  const attempt = (action: Action, chat: ChatSummary): Promise<boolean> =>
    action(chat, current).then(
      () => true,
      (error: Error) => {
        showError(error);
        return false;
      },
    );

  async function browse(): Promise<void> {
    const pick = createChatPicker(current.store);
    for (;;) {
      const { chat, action } = (await pick(current.file)) ?? {};
      if (!chat) return;
      if (!action) return switchChat(current, chat.file);
      // The list comes back, as tidying up is rarely about one chat.
      if (!(await attempt(action, chat)) || action === exportChat) return;
    }
  }

  const onThisChat = (action: Action) => async () => {
    const chat = (await listChatFiles(...current.store.folders())).find(({ file }) => file === current.file);
    if (chat) await attempt(action, await summarize(chat));
    else void vscode.window.showInformationMessage(vscode.l10n.t("This chat has no messages yet."));
  };

  subscriptions.push(
    vscode.commands.registerCommand("tally.openEarlierChat", browse),
    vscode.commands.registerCommand("tally.renameChat", onThisChat(renameChat)),
    vscode.commands.registerCommand("tally.exportChat", onThisChat(exportChat)),
    vscode.commands.registerCommand("tally.deleteChat", onThisChat(deleteChat)),
  );
}
