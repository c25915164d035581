import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { ripgrepIn } from "../workspace/ripgrep";
import { type EditorSenses, isWithin, throughLinks, type Workspace } from "../workspace/workspace";
import { watchDiagnostics } from "./diagnostics";
import { watchDocuments } from "./open-documents";
import { fileOf, linesOf } from "./tabs";

/** The real paths of the open folders that are on this machine's disk. */
export function openFolders(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) => fileOf(uri) ?? []);
}

/** Where a save dialog starts for a chat's content: not in the workspace, from where it might be committed. */
export function exportTarget(name: string): vscode.Uri {
  const isHomeOpen = openFolders().some((root) => isWithin(throughLinks(root), throughLinks(homedir())));
  return vscode.Uri.file(join(isHomeOpen ? tmpdir() : homedir(), name));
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
