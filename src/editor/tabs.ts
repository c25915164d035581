import * as path from "node:path";
import * as vscode from "vscode";
import { isWithin, throughLinks } from "../workspace/workspace";

/** The real path, if it is on this machine's disk. */
export function fileOf(uri: vscode.Uri): string | undefined {
  return uri.scheme === "file" ? throughLinks(uri.fsPath) : undefined;
}

/** The editor would take a folder's real path and the link that it was opened by for two places. */
export function uriOf(file: string): vscode.Uri {
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    const root = throughLinks(uri.fsPath);
    if (isWithin(root, file)) return vscode.Uri.file(path.join(uri.fsPath, path.relative(root, file)));
  }
  return vscode.Uri.file(file);
}

/** Links can give a file several documents. One with unsaved typing comes first. */
export function documentOf(file: string): vscode.TextDocument | undefined {
  const documents = vscode.workspace.textDocuments.filter(({ uri }) => fileOf(uri) === file);
  return documents.find(({ isDirty }) => isDirty) ?? documents[0];
}

/** Selecting whole lines leaves the cursor at the start of the next. */
export function linesOf({ start, end }: vscode.Range): [number, number] {
  return [start.line + 1, end.character === 0 && end.line > start.line ? end.line : end.line + 1];
}

let lastActive: vscode.TextEditor | undefined;

/** The editor forgets its active file while the chat's tab has the focus, so `editorInUse` needs a record. */
export function followEditorInUse(): vscode.Disposable {
  lastActive = vscode.window.activeTextEditor;
  return vscode.window.onDidChangeActiveTextEditor((editor) => (lastActive = editor ?? lastActive));
}

/** The file that the user works in: the active one, or else the one that was active last, if it is still in view. */
export function editorInUse(): vscode.TextEditor | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  return activeTextEditor ?? visibleTextEditors.find((editor) => editor === lastActive);
}

export const CHAT_TAB = "tally.chatTab";

export function isChatTab(tab: vscode.Tab | undefined): boolean {
  // The editor puts a prefix of its own on the type.
  return tab?.input instanceof vscode.TabInputWebview && tab.input.viewType.endsWith(CHAT_TAB);
}

/** Where to open a file so that it does not cover the chat's tab. */
export function columnBesideChat(): vscode.ViewColumn | undefined {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  if (!isChatTab(activeTabGroup.activeTab)) return undefined;
  return all.find(({ isActive }) => !isActive)?.viewColumn ?? vscode.ViewColumn.Beside;
}

export function isInTab(uri: vscode.Uri): boolean {
  return vscode.window.tabGroups.all.some(({ tabs }) => tabs.some((tab) => shows(tab, uri)));
}

export function isInFront(uri: vscode.Uri): boolean {
  return shows(vscode.window.tabGroups.activeTabGroup.activeTab, uri);
}

/** Runs `action` with the document in front, then puts the tabs back. The focus stays where it is. */
export async function whileInFront(
  document: vscode.TextDocument,
  action: () => Promise<void>,
): Promise<void> {
  if (isInFront(document.uri)) return action();
  const { tabGroups } = vscode.window;
  const { viewColumn, activeTab, tabs } = tabGroups.activeTabGroup;
  const hadTab = tabs.some((tab) => shows(tab, document.uri));
  const previous = activeTab?.input;
  await vscode.window.showTextDocument(document, { viewColumn, preserveFocus: true, preview: false });
  try {
    await action();
  } finally {
    const tab = tabGroups.activeTabGroup.activeTab;
    // The user may have moved on, and closing unsaved typing would ask them about it.
    if (tab && shows(tab, document.uri)) {
      if (!hadTab && !document.isDirty) await tabGroups.close(tab, true);
      else if (previous instanceof vscode.TabInputText)
        await vscode.window.showTextDocument(previous.uri, { viewColumn, preserveFocus: true });
    }
  }
}

function shows(tab: vscode.Tab | undefined, uri: vscode.Uri): boolean {
  return tab?.input instanceof vscode.TabInputText && tab.input.uri.toString() === uri.toString();
}
