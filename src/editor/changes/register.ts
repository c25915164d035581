import * as vscode from "vscode";
import { historyOf } from "../../agent/writes/history";
import { activeBranch } from "../../transcript/branch";
import { changeOf, keepChanges } from "../../undo/changes";
import type { RestoreRequest } from "../../undo/plan";
import { throughLinks } from "../../workspace/workspace";
import type { ChatPage } from "../chat-place";
import type { CurrentChat } from "../current-chat";
import { columnBesideChat, uriOf } from "../tabs";
import { confirmAndRestore, pickMessage } from "./dialogs";
import { registerChangeDiffs } from "./diffs";
import { registerHunks } from "./hunks";
import type { ChangeItem } from "./item";
import { registerChangesView } from "./view";

export function registerChanges(
  context: vscode.ExtensionContext,
  current: CurrentChat,
  page: ChatPage,
): void {
  const diffs = registerChangeDiffs(context, current);
  const view = registerChangesView(context, current, diffs);

  /** A menu gives an item of the view, a key binding gives nothing, and another extension may give a `Uri`. */
  function filesOf(given?: ChangeItem | vscode.Uri): string[] {
    if (given instanceof vscode.Uri) return [throughLinks(given.fsPath)];
    return (given ? [given] : view.selection()).map(({ file }) => file);
  }
  const allFiles = async (): Promise<string[]> => (await view.items()).map(({ file }) => file);

  async function keep(files: string[]): Promise<void> {
    await current.run((chat) => keepChanges(chat, files));
    await diffs.closeAllBut(await allFiles());
  }

  async function restore(request: RestoreRequest, alwaysAsks = false): Promise<void> {
    const event = await confirmAndRestore(current, request, alwaysAsks);
    if (event) await diffs.closeAllBut(await allFiles());
  }

  async function rewind(to: number | undefined): Promise<void> {
    if (to !== undefined) await restore({ kind: "rewind", to }, true);
  }

  function undoRewind(): Promise<void> {
    const branch = activeBranch(current.chat?.events ?? []);
    const last = branch.findLast((event) => event.type === "rewind" && event.kind !== "undo");
    if (!last) void vscode.window.showInformationMessage(vscode.l10n.t("This chat has no rewind to undo."));
    return rewind(last?.seq);
  }

  /** A change that was kept has no diff any more, so its file opens. */
  async function openChange(path: string): Promise<unknown> {
    const { chat } = current;
    if (!chat) return undefined;
    const history = historyOf(chat.events);
    const file = [...history.writes.values()].find((write) => write.path === path)?.file;
    if (!file) return undefined;
    const change = await changeOf(chat, history, file);
    const { command, arguments: given = [] } = change
      ? diffs.commandFor(change, uriOf(file))
      : { command: "vscode.open", arguments: [uriOf(file)] };
    return vscode.commands.executeCommand(command, ...(given as unknown[]), {
      viewColumn: columnBesideChat(),
    });
  }

  registerHunks(context, current, { view, diffs }, (action, file) =>
    action === "keep" ? keep([file]) : restore({ kind: "revert", files: [file] }),
  );
  page.listen((message) => {
    if (message.type === "openChange") void openChange(message.path);
    if (message.type === "rewind") void rewind(message.to);
    if (message.type === "undoRevert") void restore({ kind: "undo_revert", review: message.review });
  });
  const commands = {
    keepChange: (given?: ChangeItem | vscode.Uri) => keep(filesOf(given)),
    revertChange: (given?: ChangeItem | vscode.Uri) => restore({ kind: "revert", files: filesOf(given) }),
    keepAllChanges: async () => keep(await allFiles()),
    revertAllChanges: async () => restore({ kind: "revert", files: await allFiles() }, true),
    rewind: async () => rewind(await pickMessage(current)),
    undoRewind,
  };
  for (const [name, command] of Object.entries(commands))
    context.subscriptions.push(vscode.commands.registerCommand(`tally.${name}`, command));
}
