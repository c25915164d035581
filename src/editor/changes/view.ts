import * as vscode from "vscode";
import { historyOf } from "../../agent/writes/history";
import { sum } from "../../text/counts";
import { tCount } from "../../text/l10n";
import type { ChatEvent } from "../../transcript/events";
import { changeOf, unreviewedEdits } from "../../undo/changes";
import type { LineCounts } from "../../undo/merge";
import { stampOf } from "../../workspace/files";
import type { CurrentChat } from "../current-chat";
import { onFileEvent } from "../file-events";
import { uriOf } from "../tabs";
import { soon } from "../timing";
import type { ChangeDiffs } from "./diffs";
import { type ChangeItem, itemOf } from "./item";

export interface ChangesView {
  /** Up to date, even if the view has yet to be redrawn. */
  items(): Promise<ChangeItem[]>;
  selection(): readonly ChangeItem[];
  /** Whether the file was among the latest `items`. */
  lists(file: string): boolean;
  onRedraw: vscode.Event<undefined>;
}

const REDRAW_MS = 400;
const CHANGING: ChatEvent["type"][] = ["snapshot", "tool_result", "relayed", "task_end", "review", "rewind"];

export function registerChangesView(
  { subscriptions }: vscode.ExtensionContext,
  current: CurrentChat,
  diffs: ChangeDiffs,
): ChangesView {
  /** Working out an item reads and compares the file, so it is kept until the file or its edits change. */
  let known = new Map<string, { state: string; uri: vscode.Uri; item: Promise<ChangeItem | undefined> }>();
  let drawn: ChangeItem[] = [];
  let listed = new Set<string>();
  let drawing = Promise.resolve();
  const redrawn = new vscode.EventEmitter<undefined>();
  const view = vscode.window.createTreeView<ChangeItem>("tally.changes", {
    treeDataProvider: {
      onDidChangeTreeData: redrawn.event,
      getTreeItem: (item) => item,
      getChildren: (item) => (item ? [] : drawn),
    },
  });

  async function items(): Promise<ChangeItem[]> {
    const { chat } = current;
    const earlier = known;
    known = new Map();
    if (!chat) {
      listed.clear();
      return [];
    }
    const history = historyOf(chat.events);
    // One file at a time, as there may be hundreds.
    let turn: Promise<unknown> = Promise.resolve();
    for (const [file, seqs] of unreviewedEdits(history)) {
      let entry = earlier.get(file);
      // The watcher does not see every file that a command changes.
      const state = `${seqs.join()} ${stampOf(file)}`;
      if (entry?.state !== state) {
        const uri = uriOf(file);
        const item = turn.then(async () => {
          const change = await changeOf(chat, history, file);
          return change && itemOf(change, uri, diffs.commandFor(change, uri));
        });
        [entry, turn] = [{ state, uri, item }, item];
        diffs.refresh(file);
      }
      known.set(file, entry);
    }
    const found = await Promise.all([...known.values()].map(({ item }) => item));
    const moved = new Set(found.map((item) => item?.standsFor));
    const sorted = found
      .flatMap((item) => (item && !(moved.has(item.file) && item.isRemoved) ? item : []))
      .sort((a, b) => a.file.localeCompare(b.file));
    listed = new Set(sorted.map(({ file }) => file));
    return sorted;
  }

  async function redraw(): Promise<void> {
    drawn = await items();
    const total = (kind: keyof LineCounts): number => sum(drawn, ({ counts }) => counts[kind]);
    view.description = `${tCount(drawn.length, "{0} file", "{0} files")}, +${total("added")} −${total("removed")}`;
    redrawn.fire(undefined);
    await vscode.commands.executeCommand("setContext", "tally.hasChanges", drawn.length > 0);
  }
  const redrawSoon = soon(() => void (drawing = drawing.then(redraw, redraw)), REDRAW_MS);

  /** A folder that is removed or renamed is reported without its files. */
  function forget({ scheme, fsPath }: vscode.Uri): void {
    for (const [file, { uri }] of scheme === "file" ? known : []) {
      if (!uri.fsPath.startsWith(fsPath)) continue;
      known.delete(file);
      redrawSoon();
    }
  }

  function forgetAll(): void {
    known.clear();
    redrawSoon();
  }

  subscriptions.push(
    view,
    redrawn,
    onFileEvent(forget),
    vscode.workspace.onDidChangeTextDocument(({ document }) => forget(document.uri)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => forget(uri)),
    vscode.workspace.onDidChangeWorkspaceFolders(forgetAll),
    current.onChange(({ kind, event }) => {
      if (kind === "opened") {
        forgetAll();
        void current.chat?.recoverChanges().catch(() => undefined);
      }
      if (event && CHANGING.includes(event.type)) redrawSoon();
    }),
  );
  redrawSoon();
  return {
    items,
    selection: () => view.selection,
    lists: (file) => listed.has(file),
    onRedraw: redrawn.event,
  };
}
