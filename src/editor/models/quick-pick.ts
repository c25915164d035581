import * as vscode from "vscode";
import { plainText } from "../plain-text";

export const SEPARATOR = { label: "", kind: vscode.QuickPickItemKind.Separator };

/** The label of a choice, with a tick if it is the one in use. */
export function marked(label: string, isInUse: boolean): Pick<vscode.QuickPickItem, "label" | "picked"> {
  return { label: `$(${isInUse ? "check" : "blank"}) ${plainText(label)}`, picked: isInUse };
}

/**
 * Unlike `showQuickPick`, it starts on the choice in use, so that Enter alone changes nothing.
 * `onShown` may go on filling the list.
 */
export function pickFrom<Item extends vscode.QuickPickItem>(
  texts: { title: string; placeholder: string },
  items: Item[],
  onShown?: (list: vscode.QuickPick<Item>) => void,
): Promise<Item | undefined> {
  const list = Object.assign(vscode.window.createQuickPick<Item>(), texts, { matchOnDescription: true });
  list.items = items;
  list.activeItems = items.filter(({ picked }) => picked);
  return new Promise<Item | undefined>((resolve) => {
    list.onDidAccept(() => list.selectedItems[0] && resolve(list.selectedItems[0]));
    list.onDidHide(() => resolve(undefined));
    list.show();
    onShown?.(list);
  }).finally(() => list.dispose());
}
