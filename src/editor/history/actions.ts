import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { subagentTranscript } from "../../transcript/companions";
import type { ChatEvent } from "../../transcript/events";
import { lockTranscript, TranscriptBusyError } from "../../transcript/lock";
import { openLog } from "../../transcript/log";
import { describeDamage, parseTranscript } from "../../transcript/read";
import { deleteChatFiles } from "../../undo/delete";
import { isWithin, throughLinks } from "../../workspace/workspace";
import { type CurrentChat, isWorking } from "../current-chat";
import { log } from "../log";
import { plainLabel, plainText } from "../plain-text";
import { exportTarget } from "../workspace";
import { type ChatSummary, MAX_TITLE_LENGTH, normalLine } from "./summaries";

export type Action = (chat: ChatSummary, current: CurrentChat) => Promise<void>;

export const renameChat: Action = async ({ file, title }, current) => {
  const given = await vscode.window.showInputBox({
    title: vscode.l10n.t("Rename Chat"),
    value: title,
    prompt: vscode.l10n.t("With no name, the chat is listed by its first message."),
    validateInput: (value) =>
      normalLine(value).length > MAX_TITLE_LENGTH
        ? vscode.l10n.t("A name has at most {0} characters.", MAX_TITLE_LENGTH)
        : undefined,
  });
  const text = normalLine(given ?? title);
  if (text === title) return;
  if (current.chat?.file === file) return current.chat.rename(text);
  // The log would make a new file for it.
  if (!existsSync(file)) throw new Error(vscode.l10n.t("This chat has been deleted."));
  openLog(file, () => undefined).append({ type: "title", text });
};

export const deleteChat: Action = async ({ file, title }, current) => {
  const isOwnTask = (): boolean => file === current.file && !!current.chat?.isBusy();
  const requireFree = (): void => (isOwnTask() ? undefined : lockTranscript(file)());
  try {
    requireFree();
    const detail = [
      file === current.file &&
        isWorking(current) &&
        vscode.l10n.t("Its running task and jobs will be stopped."),
      vscode.l10n.t(
        "Its messages, snapshots and command outputs are deleted for good. Your files stay as they are, and Tally can no longer revert this chat's edits.",
      ),
    ];
    const question = vscode.l10n.t('Delete the chat "{0}"?', plainLabel(title));
    const options = { modal: true, detail: detail.filter(Boolean).join(" ") };
    if (!(await vscode.window.showWarningMessage(question, options, vscode.l10n.t("Delete")))) return;
    // The user is not taken out of a chat that then stays.
    requireFree();
    if (file === current.file) await current.open();
    await deleteChatFiles(file);
    log().info(`Deleted ${file}.`);
  } catch (error) {
    if (!(error instanceof TranscriptBusyError)) throw error;
    throw new Error(
      vscode.l10n.t("A task is running in this chat in another window. Stop it there, then delete the chat."),
      { cause: error },
    );
  }
};

const FORMATS = [
  {
    label: "Markdown",
    detail: vscode.l10n.t("The messages, tool calls and diffs, for people to read."),
    extension: "md",
  },
  {
    label: vscode.l10n.t("Transcript"),
    detail: vscode.l10n.t(
      "Everything, with the files and output that the model saw. For the inspector and tally audit.",
    ),
    extension: "jsonl",
  },
];

export const exportChat: Action = async ({ file, title }, current) => {
  const format = await vscode.window.showQuickPick(FORMATS, { title: vscode.l10n.t("Export Chat") });
  if (!format) return;
  const name =
    title
      .match(/[\p{L}\p{M}\p{N}]+/gu)
      ?.join("-")
      .slice(0, 50)
      .toWellFormed() ?? "chat";
  const target = await vscode.window.showSaveDialog({
    title: vscode.l10n.t("Export Chat as {0}", format.label),
    defaultUri: exportTarget(`${name}.${format.extension}`),
    filters: { [format.label]: [format.extension] },
  });
  if (!target) return;
  if (current.store.folders().some((folder) => isWithin(throughLinks(folder), throughLinks(target.fsPath))))
    throw new Error(vscode.l10n.t("That folder holds Tally's own chats. Export to another one."));

  const bytes = await readFile(file);
  const { events, validBytes, damage } = parseTranscript(bytes);
  if (damage && events.length === 0) throw new Error(describeDamage(file, damage));
  // A newer Tally can read all of a file that this one cannot.
  const isWhole = !damage || (damage.kind === "newer" && format.extension === "jsonl");
  const content =
    format.extension === "md"
      ? Buffer.from((await import("./markdown")).chatAsMarkdown(events))
      : bytes.subarray(0, isWhole ? undefined : validBytes);
  await vscode.workspace.fs.writeFile(target, content);
  const folder = format.extension === "jsonl" && (await exportSubagents(file, events, target));

  const message = isWhole
    ? vscode.l10n.t("Exported the chat to {0}.", target.fsPath)
    : vscode.l10n.t(
        "Exported the readable part of the chat to {0}. {1}",
        target.fsPath,
        describeDamage(file, damage),
      );
  const more = folder ? ` ${vscode.l10n.t("Its subagents' transcripts are in {0}.", folder)}` : "";
  void vscode.window
    .showInformationMessage(plainText(message + more), vscode.l10n.t("Open"))
    .then((choice) => choice && vscode.commands.executeCommand("vscode.open", target));
};

/** They go beside the copy as they lie beside the chat. Returns their folder, if there are any. */
async function exportSubagents(
  file: string,
  events: ChatEvent[],
  target: vscode.Uri,
): Promise<string | undefined> {
  let folder: string | undefined;
  for (const start of events.filter((event) => event.type === "subagent_start")) {
    const [source, copy] = [subagentTranscript(file, start), subagentTranscript(target.fsPath, start)];
    if (!existsSync(source)) continue;
    folder = path.basename(path.dirname(copy));
    const uri = vscode.Uri.joinPath(target, "..", folder, path.basename(copy));
    await vscode.workspace.fs.writeFile(uri, await readFile(source));
  }
  return folder;
}
