import * as path from "node:path";
import * as vscode from "vscode";
import { historyOf } from "../../agent/writes/history";
import { linkTarget } from "../../record/entries";
import { type Change, changeOf } from "../../undo/changes";
import { readContent } from "../../workspace/content";
import type { CurrentChat } from "../current-chat";
import { documentOf } from "../tabs";

const SCHEME = "tally-before";
/** Marks the newer side where the file itself cannot be that: it is gone, or a link. */
const NOW = "now";

export interface ChangeDiffs {
  /** Opens the file beside what reverting it would leave. */
  commandFor(change: Change, uri: vscode.Uri): vscode.Command;
  /** The file whose diff is the active tab. */
  activeFile(): string | undefined;
  refresh(file: string): void;
  closeAllBut(files: string[]): Promise<void>;
}

export function registerChangeDiffs(
  { subscriptions }: vscode.ExtensionContext,
  current: CurrentChat,
): ChangeDiffs {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  const beforeOf = (file: string): vscode.Uri => vscode.Uri.file(file).with({ scheme: SCHEME, query: file });

  async function provideTextDocumentContent({ query: file, fragment }: vscode.Uri): Promise<string> {
    const { chat } = current;
    if (!chat) return "";
    const revert = (await changeOf(chat, historyOf(chat.events), file))?.revert;
    const side = fragment === NOW ? "current" : "target";
    const bytes = revert && "target" in revert ? revert[side] : await readContent(chat.workspace, file);
    if (!bytes) return "";
    const link = linkTarget(bytes);
    if (link) return vscode.l10n.t("A link to {0}", link.toString());
    // In any other encoding than the file's side has, lines that are the same would look changed.
    const encoding = documentOf(file)?.encoding;
    const text = encoding
      ? vscode.workspace.decode(bytes, { encoding })
      : vscode.workspace.decode(bytes, { uri: vscode.Uri.file(file) });
    return text.then(undefined, () => vscode.l10n.t("A binary file of {0} bytes", bytes.length));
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
      const now = revert.current && !linkTarget(revert.current) ? uri : before.with({ fragment: NOW });
      const title = vscode.l10n.t("{0} (Tally's changes)", path.basename(file));
      return {
        title: vscode.l10n.t("Show Changes"),
        command: "vscode.diff",
        arguments: [before, now, title],
      };
    },
    activeFile: () => fileShownBy(vscode.window.tabGroups.activeTabGroup.activeTab),
    refresh(file) {
      for (const fragment of ["", NOW]) changed.fire(beforeOf(file).with({ fragment }));
    },
    async closeAllBut(files) {
      function isDone(tab: vscode.Tab): boolean {
        const file = fileShownBy(tab);
        return file !== undefined && !files.includes(file) && !tab.isDirty;
      }
      await vscode.window.tabGroups.close(
        vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.filter(isDone)),
        true,
      );
    },
  };
}

function fileShownBy(tab: vscode.Tab | undefined): string | undefined {
  const original = tab?.input instanceof vscode.TabInputTextDiff ? tab.input.original : undefined;
  return original?.scheme === SCHEME ? original.query : undefined;
}
