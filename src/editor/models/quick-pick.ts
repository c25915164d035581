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
  texts: { title: string; placeholder: string; value?: string },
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

export const BACK = Symbol("back");

interface Question extends Partial<
  Pick<vscode.InputBox, "title" | "prompt" | "placeholder" | "value" | "password">
> {
  /** Shown from the start. */
  problem?: string;
  canGoBack?: boolean;
  /** Throws for an answer that cannot be right. Returns a problem that the user may overrule, as its cause may pass. */
  tryOut(answer: string): Promise<string | undefined>;
}

/** The box stays open with the answer and what is wrong with it. Undefined if it was closed. */
export function askUntilAccepted(question: Question): Promise<string | typeof BACK | undefined> {
  const { title, prompt, placeholder, value = "", password = false, problem, canGoBack } = question;
  const box = Object.assign(vscode.window.createInputBox(), { title, prompt, placeholder, value, password });
  const goOn = { iconPath: new vscode.ThemeIcon("arrow-right"), tooltip: vscode.l10n.t("Go on anyway") };
  function show(message: string | undefined, mayGoOn = false): void {
    const hint = mayGoOn ? ` ${vscode.l10n.t("Enter tries again, and the arrow → goes on anyway.")}` : "";
    box.validationMessage = message && plainText(message) + hint;
    box.buttons = [...(canGoBack ? [vscode.QuickInputButtons.Back] : []), ...(mayGoOn ? [goOn] : [])];
  }
  return new Promise<string | typeof BACK | undefined>((resolve) => {
    box.onDidAccept(async () => {
      const tried = box.value;
      show(undefined);
      box.busy = true;
      try {
        const found = await question.tryOut(tried.trim());
        if (box.value !== tried) return;
        if (found) show(found, true);
        else resolve(tried.trim());
      } catch (error) {
        show((error as Error).message);
      } finally {
        box.busy = false;
      }
    });
    box.onDidChangeValue(() => show(undefined));
    box.onDidTriggerButton((button) => resolve(button === goOn ? box.value.trim() : BACK));
    box.onDidHide(() => resolve(undefined));
    box.ignoreFocusOut = true;
    show(problem);
    box.show();
  }).finally(() => box.dispose());
}
