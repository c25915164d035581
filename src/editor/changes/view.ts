import * as path from "node:path";
import * as vscode from "vscode";
import { historyOf } from "../../agent/writes/history";
import { sum } from "../../text/counts";
import { tCount } from "../../text/l10n";
import { visible } from "../../text/quote";
import type { ChatEvent } from "../../transcript/events";
import { type Change, changeOf, unreviewedEdits } from "../../undo/changes";
import type { LineCounts } from "../../undo/merge";
import { describeConcerns } from "../../undo/preview";
import { stampOf } from "../../workspace/files";
import type { CurrentChat } from "../current-chat";
import { onFileEvent } from "../file-events";
import { plainLabel } from "../plain-text";
import { uriOf } from "../tabs";
import { soon } from "../timing";
import type { ChangeDiffs } from "./diffs";

export interface ChangeItem extends vscode.TreeItem {
  file: string;
  /** Of the agent's change. */
  counts: LineCounts;
}

export interface ChangesView {
  /** Up to date, even if the view has yet to be redrawn. */
  items(): Promise<ChangeItem[]>;
  selection(): readonly ChangeItem[];
}

const REDRAW_MS = 400;
const CHANGING: ChatEvent["type"][] = ["tool_result", "task_end", "review", "rewind"];

export function registerChangesView(
  { subscriptions }: vscode.ExtensionContext,
  current: CurrentChat,
  diffs: ChangeDiffs,
): ChangesView {
  /** Working out an item reads and compares the file, so it is kept until the file or its edits change. */
  let known = new Map<string, { state: string; uri: vscode.Uri; item: Promise<ChangeItem | undefined> }>();
  let drawn: ChangeItem[] = [];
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
    if (!chat) return [];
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
    return found.filter((item) => item !== undefined).sort((a, b) => a.file.localeCompare(b.file));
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
      if (kind === "opened") forgetAll();
      if (event && CHANGING.includes(event.type)) redrawSoon();
    }),
  );
  redrawSoon();
  return { items, selection: () => view.selection };
}

function itemOf({ file, path: name, revert }: Change, uri: vscode.Uri, command: vscode.Command): ChangeItem {
  const plan = "blocked" in revert ? undefined : revert;
  const counts = { added: plan?.counts.removed ?? 0, removed: plan?.counts.added ?? 0 };
  const isNew = plan && !plan.target;
  const warning =
    "blocked" in revert
      ? vscode.l10n.t("Cannot be reverted: {0}.", revert.blocked)
      : revert.concerns.length > 0 && vscode.l10n.t("Reverting asks first: {0}.", describeConcerns(revert));
  const folder = path.dirname(name);
  const lines = tCount(
    counts.added,
    "{0} line added, {1} removed",
    "{0} lines added, {1} removed",
    counts.removed,
  );
  const summary = plan && (isNew ? vscode.l10n.t("new file, {0}", lines) : lines);
  return {
    id: file,
    file,
    counts,
    label: plainLabel(path.basename(file)),
    description: [
      plan && (isNew ? vscode.l10n.t("+{0} new", counts.added) : `+${counts.added} −${counts.removed}`),
      folder !== "." && plainLabel(folder),
    ]
      .filter(Boolean)
      .join(" · "),
    tooltip: [visible(name), summary, warning].filter(Boolean).join("\n"),
    accessibilityInformation: { label: [visible(name), summary, warning].filter(Boolean).join(", ") },
    resourceUri: uri,
    iconPath: warning
      ? new vscode.ThemeIcon("warning", new vscode.ThemeColor("list.warningForeground"))
      : vscode.ThemeIcon.File,
    contextValue: "change",
    command,
  };
}
