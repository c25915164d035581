import { type FSWatcher, watch } from "node:fs";
import { readdir } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Home } from "../../skills/homes";
import { isWithin } from "../../workspace/workspace";
import { listenTo, onFileEvent } from "../file-events";

/** Watches are a scarce resource that every program of the user shares. */
const MAX_DIRECT_WATCHES = 500;

export interface HomesWatcher extends vscode.Disposable {
  /** Call it before each scan, so that no change falls between the scan and the watch. */
  follow(homes: Home[]): Promise<void>;
}

export function watchHomes(onChange: () => void): HomesWatcher {
  let editor: { paths: string; watchers: vscode.Disposable } | undefined;
  let direct: FSWatcher[] = [];
  let isDisposed = false;
  return {
    async follow(homes) {
      // Only Linux watches folder by folder, and on Windows a watch keeps a folder's parent from being moved.
      const folders = process.platform === "linux" ? await foldersOf(homes) : [];
      if (isDisposed) return;
      const old = direct;
      // Every watch is restarted, as a folder may have been replaced by another of its name.
      direct = folders.flatMap((folder) => watchDirectly(folder, onChange) ?? []);
      old.forEach((watcher) => watcher.close());
      const paths = homes.map((home) => home.path).join("\n");
      if (paths === editor?.paths) return;
      editor?.watchers.dispose();
      editor = { paths, watchers: watchInEditor(homes, onChange) };
    },
    dispose() {
      isDisposed = true;
      editor?.watchers.dispose();
      direct.forEach((watcher) => watcher.close());
    },
  };
}

/** Discovery finds folders in any letter case. */
export function contains(folder: string, file: string): boolean {
  return isWithin(folder.toLowerCase(), file.toLowerCase());
}

function watchInEditor(homes: Home[], onChange: () => void): vscode.Disposable {
  // A pattern that started higher up would have the editor watch the user's whole home folder.
  const outside = homes
    .filter(({ source }) => source === "personal")
    .map((home) => new vscode.RelativePattern(vscode.Uri.file(home.path), "**"));
  const onEvent = ({ fsPath }: vscode.Uri): void => {
    if (homes.some((home) => contains(home.path, fsPath) || contains(fsPath, home.path))) onChange();
  };
  const watchers = outside.map((pattern) => vscode.workspace.createFileSystemWatcher(pattern));
  return vscode.Disposable.from(
    onFileEvent(onEvent),
    ...watchers.flatMap((files) => [files, listenTo(files, onEvent)]),
  );
}

async function foldersOf(homes: Home[]): Promise<string[]> {
  const tops = homes.filter(({ source }) => source !== "bundled").map((home) => home.path);
  const inner = await Promise.all(
    tops.map(async (top) => (await readdir(top).catch(() => [])).map((name) => path.join(top, name))),
  );
  return [...tops, ...inner.flat()].slice(0, MAX_DIRECT_WATCHES);
}

/** On Linux the editor's watcher never hears of a folder that was made in one go with its parent. */
function watchDirectly(folder: string, onChange: () => void): FSWatcher | undefined {
  try {
    return watch(folder, { persistent: false }, onChange).on("error", () => undefined);
  } catch {
    // It does not exist, or the system has no watch to spare.
    return undefined;
  }
}
