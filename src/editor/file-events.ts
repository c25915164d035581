import * as vscode from "vscode";

let watcher: vscode.FileSystemWatcher | undefined;
let listeners = 0;

/**
 * Any file or folder of the workspace was created, changed or deleted. A narrower pattern would miss a folder being
 * created, renamed or removed. All share one watcher, as the editor matches each event against each watcher.
 */
export function onFileEvent(listener: (uri: vscode.Uri) => unknown): vscode.Disposable {
  const files = (watcher ??= vscode.workspace.createFileSystemWatcher("**"));
  listeners++;
  const release = (): void => {
    if (--listeners > 0) return;
    files.dispose();
    watcher = undefined;
  };
  return vscode.Disposable.from(listenTo(files, listener), { dispose: release });
}

export function listenTo(
  { onDidChange, onDidCreate, onDidDelete }: vscode.FileSystemWatcher,
  listener: (uri: vscode.Uri) => unknown,
): vscode.Disposable {
  return vscode.Disposable.from(onDidChange(listener), onDidCreate(listener), onDidDelete(listener));
}
