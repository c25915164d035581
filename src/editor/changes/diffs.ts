import * as path from "node:path";
import * as vscode from "vscode";
import { historyOf } from "../../agent/writes/history";
import { type Change, changeOf } from "../../undo/changes";
import { readContent } from "../../workspace/content";
import type { CurrentChat } from "../current-chat";
import { documentOf } from "../tabs";

const SCHEME = "tally-before";

export interface ChangeDiffs {
  /** Opens the file beside what reverting it would leave. */
  commandFor(change: Change, uri: vscode.Uri): vscode.Command;
  refresh(file: string): void;
  closeAllBut(files: string[]): Promise<void>;
}

export function registerChangeDiffs(
  { subscriptions }: vscode.ExtensionContext,
  current: CurrentChat,
): ChangeDiffs {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  const beforeOf = (file: string): vscode.Uri => vscode.Uri.file(file).with({ scheme: SCHEME, query: file });

  async function provideTextDocumentContent({ query: file }: vscode.Uri): Promise<string> {
    const { chat } = current;
    if (!chat || !file) return "";
    const revert = (await changeOf(chat, historyOf(chat.events), file))?.revert;
    const bytes = revert && "target" in revert ? revert.target : await readContent(chat.workspace, file);
    if (!bytes) return "";
    // In any other encoding than the file's side has, lines that are the same would look changed.
    const encoding = documentOf(file)?.encoding;
    return encoding
      ? vscode.workspace.decode(bytes, { encoding })
      : vscode.workspace.decode(bytes, { uri: vscode.Uri.file(file) });
  }

  subscriptions.push(
    changed,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changed.event,
      provideTextDocumentContent,
    }),
  );
  return {
    commandFor({ file, revert }, uri) {
      if ("blocked" in revert)
        return { title: vscode.l10n.t("Open"), command: "vscode.open", arguments: [uri] };
      const before = beforeOf(file);
      const now = revert.current ? uri : before.with({ query: "" });
      const title = vscode.l10n.t("{0} (Tally's changes)", path.basename(file));
      return {
        title: vscode.l10n.t("Show Changes"),
        command: "vscode.diff",
        arguments: [before, now, title],
      };
    },
    refresh: (file) => changed.fire(beforeOf(file)),
    async closeAllBut(files) {
      const isDone = ({ input, isDirty }: vscode.Tab): boolean =>
        input instanceof vscode.TabInputTextDiff &&
        input.original.scheme === SCHEME &&
        !files.includes(input.original.query) &&
        !isDirty;
      await vscode.window.tabGroups.close(
        vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.filter(isDone)),
        true,
      );
    },
  };
}
