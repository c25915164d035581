import * as vscode from "vscode";
import type { Chat } from "../../agent/chat";
import { InputError } from "../../agent/input-error";
import { readable } from "../../text/quote";
import { type CurrentChat, whyNoChat } from "../current-chat";
import { plainText } from "../plain-text";
import { addToDraft, withConsent } from "./attach";
import type { Draft } from "./draft";
import { fileMention, fixMentions, selectionMentions } from "./mentions";

/** The commands of the editor's and the explorer's menus. */
export function registerComposeCommands(
  { subscriptions }: vscode.ExtensionContext,
  current: CurrentChat,
  draft: Draft,
  showBox: () => Promise<void>,
): void {
  /** The explorer gives the clicked item and all that are selected. An editor's menu gives only its file. */
  async function addToChat(chat: Chat, clicked?: unknown, chosen?: unknown): Promise<void> {
    const { workspace } = chat;
    const active = vscode.window.activeTextEditor?.document.uri;
    const given = (Array.isArray(chosen) ? chosen : [clicked ?? active]).filter(isUri);
    const isEditor = !Array.isArray(chosen) && given[0]?.toString() === active?.toString();
    const selected = isEditor ? selectionMentions(workspace) : [];
    if (given.length === 0)
      throw new InputError(vscode.l10n.t("Open a file, or choose one in the explorer."));
    const mentions = selected.length > 0 ? selected : given.map((uri) => fileMention(workspace, uri));
    await addToDraft(chat, draft, { text: "", mentions });
    await showBox();
  }

  /** It starts a task of its own, and leaves the box as it is. */
  async function fixProblem(chat: Chat, uri?: unknown, range?: unknown): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const document = isUri(uri) ? await vscode.workspace.openTextDocument(uri) : editor?.document;
    const place = range instanceof vscode.Range ? range : editor?.selection;
    const mentions = document && place ? fixMentions(chat.workspace, document, place) : [];
    if (!place || mentions.length === 0)
      throw new InputError(vscode.l10n.t("There is no error or warning on this line."));
    const text = `Fix what the editor reports at ${mentions[0]?.path}:${place.start.line + 1}.`;
    const message = await withConsent(chat, { text, mentions });
    if (!message.mentions?.length) return;
    draft.outbox()?.add(message, "end");
    await showBox();
  }

  for (const [name, action] of Object.entries({ addToChat, fixProblem })) {
    const command = async (first?: unknown, second?: unknown): Promise<void> => {
      try {
        if (!current.chat) throw new InputError(whyNoChat(current));
        await action(current.chat, first, second);
      } catch (error) {
        void vscode.window.showWarningMessage(plainText(readable((error as Error).message)));
      }
    };
    subscriptions.push(vscode.commands.registerCommand(`tally.${name}`, command));
  }
}

function isUri(value: unknown): value is vscode.Uri {
  return value instanceof vscode.Uri;
}
