import * as vscode from "vscode";
import { ripgrepIn } from "../workspace/ripgrep";
import type { EditorSenses, Workspace } from "../workspace/workspace";
import { watchDiagnostics } from "./diagnostics";
import { watchDocuments } from "./open-documents";
import { fileOf, linesOf } from "./tabs";

/** The real paths of the open folders that are on this machine's disk. */
export function openFolders(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) => fileOf(uri) ?? []);
}

/** Folders may be added, and trust granted, in the middle of a chat. */
export function editorWorkspace(firstRoot: string, editor: EditorSenses): Workspace {
  let roots: { of: readonly vscode.WorkspaceFolder[]; paths: Workspace["roots"] } | undefined;
  return {
    get roots() {
      const folders = vscode.workspace.workspaceFolders ?? [];
      if (
        roots?.of.length !== folders.length ||
        roots.of.some((folder, index) => folder !== folders[index])
      ) {
        roots = {
          of: folders,
          paths: [firstRoot, ...openFolders().filter((folder) => folder !== firstRoot)],
        };
      }
      return roots.paths;
    },
    get trusted() {
      return vscode.workspace.isTrusted;
    },
    editor,
    ripgrep: ripgrepIn(vscode.env.appRoot),
  };
}

export function watchEditor(subscriptions: vscode.Disposable[]): EditorSenses {
  return {
    active() {
      const { document, selection } = vscode.window.activeTextEditor ?? {};
      const path = document && fileOf(document.uri);
      if (!path || !selection) return undefined;
      return { path, lines: selection.isEmpty ? undefined : linesOf(selection) };
    },
    ...watchDocuments(subscriptions),
    ...watchDiagnostics(subscriptions),
  };
}
