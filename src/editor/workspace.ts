import * as vscode from "vscode";
import { type EditorSenses, throughLinks, type Workspace } from "../workspace/workspace";

/** The real paths of the open folders that are on this machine's disk. */
export function openFolders(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) => fileOf(uri) ?? []);
}

function fileOf(uri: vscode.Uri): string | undefined {
  return uri.scheme === "file" ? throughLinks(uri.fsPath) : undefined;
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
  };
}

export function watchEditor(subscriptions: vscode.Disposable[]): EditorSenses {
  const checkedAt = new Map<string, number>();
  const savedAt = new Map<string, number>();
  const stamp = (times: Map<string, number>, uri: vscode.Uri): unknown =>
    times.set(fileOf(uri) ?? "", Date.now());
  subscriptions.push(
    vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      // A server also clears a file's diagnostics when the file is closed, which does not make it clean.
      for (const uri of uris)
        if (vscode.languages.getDiagnostics(uri).length > 0 || isInTab(uri)) stamp(checkedAt, uri);
        else checkedAt.delete(fileOf(uri) ?? "");
    }),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => stamp(savedAt, uri)),
  );

  return {
    active() {
      const { document, selection } = vscode.window.activeTextEditor ?? {};
      const path = document && fileOf(document.uri);
      if (!path || !selection) return undefined;
      const { start, end } = selection;
      // Selecting whole lines leaves the cursor at the start of the next.
      return {
        path,
        lines: selection.isEmpty
          ? undefined
          : [start.line + 1, end.character === 0 ? end.line : end.line + 1],
      };
    },
    unsaved: () =>
      vscode.workspace.textDocuments.flatMap(({ isDirty, uri }) => (isDirty && fileOf(uri)) || []),
    errors: () =>
      vscode.languages.getDiagnostics().flatMap(([uri, diagnostics]) => {
        const errors = diagnostics.filter(({ severity }) => severity === vscode.DiagnosticSeverity.Error);
        const path = errors.length > 0 && fileOf(uri);
        return path ? errors.map(({ source, message }) => ({ path, identity: `${source} ${message}` })) : [];
      }),
    checkedAt: (file) => checkedAt.get(file),
    savedAt: (file) => savedAt.get(file),
  };
}

function isInTab(uri: vscode.Uri): boolean {
  return vscode.window.tabGroups.all.some(({ tabs }) =>
    tabs.some(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString()),
  );
}
