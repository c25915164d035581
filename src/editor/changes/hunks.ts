import * as vscode from "vscode";
import { historyOf } from "../../agent/writes/history";
import { changeOf } from "../../undo/changes";
import { type ChangeHunks, type HunkChoice, hunksOf, reviewHunk } from "../../undo/hunks";
import type { Hunk } from "../../undo/merge";
import { throughLinks } from "../../workspace/workspace";
import type { CurrentChat } from "../current-chat";
import { fileOf } from "../tabs";
import type { ChangeDiffs } from "./diffs";
import type { ChangeItem } from "./item";
import type { ChangesView } from "./view";

/** Where the user is in the review. */
interface Position {
  file: string;
  line: number;
}

/** A place that stepping stops at: a hunk, or a file that can only be reviewed whole. */
interface Stop extends Position {
  item: ChangeItem;
}

type Action = "keep" | "revert";

const NO_HUNKS: ChangeHunks = { hunks: [], basis: "" };

/** `reviewFile` keeps or reverts a whole file. */
export function registerHunks(
  { subscriptions }: vscode.ExtensionContext,
  current: CurrentChat,
  { view, diffs }: { view: ChangesView; diffs: ChangeDiffs },
  reviewFile: (action: Action, file: string) => Promise<void>,
): void {
  const lensesChanged = new vscode.EventEmitter<void>();

  async function hunksIn(file: string): Promise<ChangeHunks> {
    const { chat } = current;
    const change = chat && view.lists(file) && (await changeOf(chat, historyOf(chat.events), file));
    return change ? hunksOf(change) : NO_HUNKS;
  }

  function position(): Position | undefined {
    const editor = vscode.window.activeTextEditor;
    const uri = editor?.document.uri;
    const file = diffs.activeFile() ?? (uri && fileOf(uri));
    // On the old side of a diff, the lines have other numbers.
    const own = vscode.window.visibleTextEditors.find(
      ({ document }) => document.uri.fsPath === uri?.fsPath && document.uri.scheme === "file",
    );
    const { selection } = (uri?.scheme === "file" ? editor : own) ?? {};
    return file === undefined ? undefined : { file, line: selection?.active.line ?? 0 };
  }

  async function stopsIn(item: ChangeItem): Promise<Stop[]> {
    const { hunks } = await hunksIn(item.file);
    return (hunks.length > 0 ? hunks : [{ line: 0 }]).map(({ line }) => ({ item, file: item.file, line }));
  }

  /** Goes to the nearest stop past `from`, through the files and round to the first. */
  async function step(direction: 1 | -1, from: Position | undefined): Promise<void> {
    const items = await view.items();
    if (direction === -1) items.reverse();
    const orderOf = ({ file }: ChangeItem): number => (from ? direction * file.localeCompare(from.file) : 1);
    for (const [index, item] of [...items, ...items].entries()) {
      const order = index < items.length ? orderOf(item) : 1;
      if (order < 0) continue;
      const stops = await stopsIn(item);
      if (direction === -1) stops.reverse();
      const stop = stops.find(({ line }) => order > 0 || direction * (line - (from?.line ?? 0)) > 0);
      if (stop) return show(stop);
    }
    vscode.window.setStatusBarMessage(vscode.l10n.t("Tally has no changes to review."), 4000);
  }

  async function show({ item: { command }, line }: Stop): Promise<void> {
    const options: vscode.TextDocumentShowOptions = { selection: new vscode.Range(line, 0, line, 0) };
    if (command)
      await vscode.commands.executeCommand(command.command, ...(command.arguments as unknown[]), options);
  }

  async function reviewChoice(action: Action, choice: HunkChoice): Promise<void> {
    if (current.chat?.isBusy())
      return void vscode.window.showWarningMessage(vscode.l10n.t("A task is running. Stop it first."));
    const isDone = await current.run((chat) => reviewHunk(chat, action, choice));
    if (isDone === false)
      void vscode.window.showWarningMessage(
        vscode.l10n.t("Something changed meanwhile, so nothing was done."),
      );
    await diffs.closeAllBut((await view.items()).map(({ file }) => file));
  }

  /** With no choice, as from a key or the editor's title, it takes the hunk at the cursor and goes on to the next. */
  async function review(action: Action, given?: HunkChoice | vscode.Uri): Promise<void> {
    if (given && "basis" in given) return reviewChoice(action, given);
    const at = position();
    if (!at || !view.lists(at.file)) return undefined;
    const { hunks, basis } = await hunksIn(at.file);
    const index = hunks.findIndex(
      (hunk) => at.line >= hunk.line - 1 && at.line < hunk.line + Math.max(hunk.added, 1),
    );
    const hunk = hunks[index];
    // A hunk that is out of sight must not be decided unseen.
    if (hunks.length > 0 && !hunk) return step(1, at);
    if (hunk) await reviewChoice(action, { file: at.file, index, basis });
    else await reviewFile(action, at.file);
    const isOver = (await view.items()).length === 0;
    return isOver ? undefined : step(1, { file: at.file, line: (hunk?.line ?? 0) - 1 });
  }

  async function provideCodeLenses({ uri }: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const file = throughLinks(uri.fsPath);
    const { hunks, basis } = await hunksIn(file);
    return hunks.flatMap((hunk, index) => lensesOf(hunk, { file, index, basis }));
  }

  function updateContext(): void {
    const file = position()?.file;
    void vscode.commands.executeCommand("setContext", "tally.fileHasChanges", !!file && view.lists(file));
    void vscode.commands.executeCommand("setContext", "tally.inDiff", diffs.activeFile() !== undefined);
  }

  const commands = {
    keepHunk: (given?: HunkChoice | vscode.Uri) => review("keep", given),
    revertHunk: (given?: HunkChoice | vscode.Uri) => review("revert", given),
    nextHunk: () => step(1, position()),
    previousHunk: () => step(-1, position()),
    showHunk: (at: Position) => step(1, { ...at, line: at.line - 1 }),
  };
  subscriptions.push(
    lensesChanged,
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`tally.${name}`, run)),
    vscode.languages.registerCodeLensProvider(
      { scheme: "file" },
      { provideCodeLenses, onDidChangeCodeLenses: lensesChanged.event },
    ),
    vscode.window.onDidChangeActiveTextEditor(updateContext),
    vscode.window.tabGroups.onDidChangeTabs(updateContext),
    view.onRedraw(() => {
      lensesChanged.fire();
      updateContext();
    }),
  );
}

function lensesOf({ line, added, removed }: Hunk, choice: HunkChoice): vscode.CodeLens[] {
  const lens = (title: string, command: string, argument: HunkChoice | Position): vscode.CodeLens =>
    new vscode.CodeLens(new vscode.Range(line, 0, line, 0), { title, command, arguments: [argument] });
  return [
    lens(`Tally +${added} −${removed}`, "tally.showHunk", { file: choice.file, line }),
    lens(vscode.l10n.t("Keep"), "tally.keepHunk", choice),
    lens(vscode.l10n.t("Revert"), "tally.revertHunk", choice),
  ];
}
