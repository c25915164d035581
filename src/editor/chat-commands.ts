import * as vscode from "vscode";
import { type ChatPage, showChat } from "./chat-place";
import { type CurrentChat, isWorking } from "./current-chat";

let commandsStarted = 0;

/**
 * Runs a command that the chat's page asked for. When its list closes, the editor gives the focus to the open file,
 * where the rest of a message would be typed into code.
 */
export async function runFromChat(
  post: ChatPage["post"],
  command: string,
  ...args: unknown[]
): Promise<unknown> {
  const number = ++commandsStarted;
  let hasClickedInFile = false;
  const clicks = vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
    hasClickedInFile ||= kind === vscode.TextEditorSelectionChangeKind.Mouse;
  });
  const result = await Promise.resolve(vscode.commands.executeCommand(command, ...args)).finally(
    () => void clicks.dispose(),
  );
  // Taking the focus would close the list of a later command.
  const hasMovedOn = (): boolean => hasClickedInFile || number !== commandsStarted;
  if (!hasMovedOn()) await showChat();
  // The editor can drop its own request when the page lost the focus only a moment ago.
  if (!hasMovedOn()) post({ type: "focusBox" });
  return result;
}

/** Shows the chat in this file, or a new one. */
export async function switchChat(current: CurrentChat, file?: string): Promise<void> {
  if (file !== current.file || !current.chat) {
    const question = vscode.l10n.t("Leave this chat? Its running task and jobs will be stopped.");
    if (
      isWorking(current) &&
      !(await vscode.window.showWarningMessage(question, { modal: true }, vscode.l10n.t("Stop and Leave")))
    )
      return;
    await current.open(file);
  }
  current.showRecording(undefined);
  void showChat();
}

export function registerChatCommands({ subscriptions }: vscode.ExtensionContext, current: CurrentChat): void {
  /** For keybindings and other extensions. Resolves to how the task ended. */
  async function runTask(text: unknown): Promise<{ stopReason?: string; transcript?: string }> {
    const task =
      typeof text === "string"
        ? text
        : await vscode.window.showInputBox({
            title: vscode.l10n.t("Run a task"),
            prompt: vscode.l10n.t("Describe it."),
            ignoreFocusOut: true,
          });
    if (task === undefined) return {};
    void showChat();
    const end = await current.run((chat) => chat.send(task));
    return { stopReason: end?.reason, transcript: current.chat?.file };
  }

  subscriptions.push(
    vscode.commands.registerCommand("tally.newChat", () => switchChat(current)),
    // For the key that stops a task.
    current.onChange(({ kind }) => {
      if (kind === "state" || kind === "opened")
        void vscode.commands.executeCommand("setContext", "tally.busy", current.chat?.isBusy() ?? false);
    }),
    vscode.commands.registerCommand("tally.runTask", runTask),
    vscode.commands.registerCommand("tally.compact", () => current.run((chat) => chat.compact(""))),
    vscode.commands.registerCommand("tally.stop", () => current.chat?.stop()),
  );
}
