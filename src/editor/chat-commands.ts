import * as vscode from "vscode";
import { isLive } from "../workspace/jobs";
import { listChats } from "./chat-store";
import type { CurrentChat } from "./current-chat";
import { plainText } from "./plain-text";

export function registerChatCommands({ subscriptions }: vscode.ExtensionContext, current: CurrentChat): void {
  const showChat = (): Thenable<unknown> => vscode.commands.executeCommand("tally.chat.focus");

  async function switchTo(file?: string): Promise<void> {
    const { chat } = current;
    // The transcript learns of a job's end only at the next turn.
    const hasJobs = [...(chat?.processes.jobs.values() ?? [])].some(isLive);
    if (chat?.isBusy() || hasJobs) {
      const question = "Leave this chat? Its running task and jobs will be stopped.";
      if (!(await vscode.window.showWarningMessage(question, { modal: true }, "Stop and Leave"))) return;
    }
    await current.open(file);
    void showChat();
  }

  async function openEarlierChat(): Promise<void> {
    const items = listChats(current.folder).map(({ file, title, changed }) => ({
      file,
      label: plainText(title),
      description: changed.toLocaleString(),
    }));
    const picked = await vscode.window.showQuickPick(items, {
      placeHolder: items.length > 0 ? "Open a chat" : "This workspace has no chats yet",
    });
    if (picked && picked.file !== current.chat?.file) await switchTo(picked.file);
  }

  /** For keybindings and other extensions. Resolves to how the task ended. */
  async function runTask(text: unknown): Promise<{ stopReason?: string; transcript?: string }> {
    const task =
      typeof text === "string"
        ? text
        : await vscode.window.showInputBox({
            title: "Run a task",
            prompt: "Describe it.",
            ignoreFocusOut: true,
          });
    if (task === undefined) return {};
    void showChat();
    const end = await current.run((chat) => chat.send(task));
    return { stopReason: end?.reason, transcript: current.chat?.file };
  }

  subscriptions.push(
    vscode.commands.registerCommand("tally.newChat", () => switchTo()),
    vscode.commands.registerCommand("tally.openEarlierChat", openEarlierChat),
    vscode.commands.registerCommand("tally.runTask", runTask),
    vscode.commands.registerCommand("tally.compact", () => current.run((chat) => chat.compact(""))),
    vscode.commands.registerCommand("tally.stop", () => current.chat?.stop()),
  );
}
