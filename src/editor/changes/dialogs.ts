import { basename } from "node:path";
import * as vscode from "vscode";
import type { Chat } from "../../agent/chat";
import { clip, oneLine } from "../../text/clip";
import { tCount } from "../../text/l10n";
import { quote, readable } from "../../text/quote";
import { restoreTags } from "../../text/tags";
import { activeBranch } from "../../transcript/branch";
import type { EventOf } from "../../transcript/events";
import { type FilePlan, needsWrite } from "../../undo/file-plan";
import { planRestore, type RestorePlan, type RestoreRequest } from "../../undo/plan";
import { describeConcerns, describeEffect, describePlan, MAX_FILES_SHOWN } from "../../undo/preview";
import { restore } from "../../undo/restore";
import { type CurrentChat, whyNoChat } from "../current-chat";
import { plainLabel, plainText } from "../plain-text";

const MAX_MESSAGE_SHOWN = 80;
const MAX_NAME_IN_BUTTON = 24;
const LIST_ALL = vscode.l10n.t("List All Files…");

const warn = (message: string): undefined =>
  void vscode.window.showWarningMessage(plainText(readable(message)));

/** Resolves to the `seq` of one of the user's messages. */
export async function pickMessage({ chat }: CurrentChat): Promise<number | undefined> {
  const items = activeBranch(chat?.events ?? [])
    .filter((event) => event.type === "user")
    .map((event) => ({
      seq: event.seq,
      label: excerptOf(event),
      description: new Date(event.at).toLocaleString(),
    }))
    .reverse();
  const picked = await vscode.window.showQuickPick(items, {
    placeHolder:
      items.length > 0
        ? vscode.l10n.t("Rewind to before this message")
        : vscode.l10n.t("This chat has no messages yet"),
  });
  return picked?.seq;
}

/** Unless it `alwaysAsks`, a restore that can lose nothing goes ahead at once. Resolves to what was logged. */
export async function confirmAndRestore(
  current: CurrentChat,
  request: RestoreRequest,
  alwaysAsks: boolean,
): Promise<EventOf<"review" | "rewind"> | undefined> {
  const { chat } = current;
  if (!chat) return warn(whyNoChat(current));
  for (let isAgain = false; ; isAgain = true) {
    if (chat.isBusy()) return warn(vscode.l10n.t("A task is running. Stop it first."));
    const plan = await planRestore(chat, request).catch((error: Error) => warn(error.message));
    if (!plan) return undefined;
    if (request.kind !== "rewind" && plan.files.length === 0) {
      const reasons = plan.blocked.map(({ path, why }) =>
        vscode.l10n.t("{0} cannot be restored: {1}.", quote(path), why),
      );
      const nothing =
        request.kind === "revert"
          ? vscode.l10n.t("There is nothing to revert.")
          : vscode.l10n.t("There is nothing to undo.");
      return warn(reasons.join(" ") || nothing);
    }
    const asks = alwaysAsks || plan.files.some(({ concerns }) => concerns.length > 0);
    const allowed = asks ? await confirm(chat, plan, isAgain) : [];
    if (!allowed) return undefined;
    const result = await current.run(async (now) =>
      now === chat
        ? restore(chat, plan, allowed)
        : warn(vscode.l10n.t("Another chat was opened. Nothing was changed.")),
    );
    if (result === "outdated") continue;
    // The chat says the same, but it may be out of sight.
    const failed = result?.left?.find(({ path }) =>
      plan.files.some(
        (file) => file.path === path && (file.concerns.length === 0 || allowed.includes(file.file)),
      ),
    );
    if (failed) warn(vscode.l10n.t("{0} was not restored: {1}", quote(failed.path), failed.why));
    return result;
  }
}

/** Resolves to the files that may be restored in spite of their concerns, or to nothing if the user declines. */
async function confirm(chat: Chat, plan: RestorePlan, isAgain: boolean): Promise<string[] | undefined> {
  const { question, verb } = wordsFor(chat, plan);
  const writes = plan.files.filter(needsWrite);
  const asked = writes.filter(({ concerns }) => concerns.length > 0);
  const [only] = asked.length === 1 ? asked : [];
  const needsLeave = plan.request.kind !== "rewind" && asked.length > 0 && asked.length === writes.length;
  // Enter presses the first, which must lose nothing.
  const cautious = needsLeave ? vscode.l10n.t("Leave Alone") : verb;
  const buttons = [cautious];
  if (only) {
    const name = readable(quote(basename(only.file), MAX_NAME_IN_BUTTON));
    const [alone, too] = only.target
      ? [vscode.l10n.t("Overwrite {0}", name), vscode.l10n.t("Overwrite {0} Too", name)]
      : [vscode.l10n.t("Remove {0}", name), vscode.l10n.t("Remove {0} Too", name)];
    buttons.push(needsLeave ? alone : too);
  } else if (asked.length > 0) buttons.push(vscode.l10n.t("Choose Files…"));
  if (writes.length + plan.blocked.length > MAX_FILES_SHOWN) buttons.push(LIST_ALL);

  const again = isAgain ? `${vscode.l10n.t("Something changed meanwhile, so nothing was done.")}\n\n` : "";
  const detail = `${again}${readable(describePlan(plan))}\n\n${vscode.l10n.t("You can undo this from the chat.")}`;
  const answer = await vscode.window.showWarningMessage(question, { modal: true, detail }, ...buttons);
  if (answer === undefined) return undefined;
  if (answer === LIST_ALL) {
    const blocked = plan.blocked.map(({ path, why }) => ({
      label: plainLabel(path),
      description: vscode.l10n.t("cannot be restored"),
      detail: plainText(readable(why)),
    }));
    await vscode.window.showQuickPick([...writes.map(itemOf), ...blocked], {
      title: question,
      placeHolder: vscode.l10n.t("Press Escape to go back"),
    });
    return confirm(chat, plan, false);
  }
  const allowed = answer === cautious ? [] : only ? [only.file] : await chooseFiles(asked);
  return needsLeave && allowed?.length === 0 ? undefined : allowed;
}

async function chooseFiles(files: FilePlan[]): Promise<string[] | undefined> {
  const picked = await vscode.window.showQuickPick(files.map(itemOf), {
    title: vscode.l10n.t("Restore these too?"),
    placeHolder: vscode.l10n.t("A file that is not ticked is left alone"),
    canPickMany: true,
    ignoreFocusOut: true,
  });
  return picked?.map(({ file }) => file);
}

function itemOf(plan: FilePlan): vscode.QuickPickItem & { file: string } {
  const { file, path } = plan;
  return { file, label: plainLabel(path), description: describeEffect(plan), detail: describeConcerns(plan) };
}

function wordsFor(chat: Chat, { request, kind, files }: RestorePlan): { question: string; verb: string } {
  if (kind === "undo")
    return {
      question:
        request.kind === "rewind" ? vscode.l10n.t("Undo the rewind?") : vscode.l10n.t("Undo the revert?"),
      verb: vscode.l10n.t("Undo"),
    };
  if (request.kind !== "rewind") {
    const question = tCount(
      files.filter(needsWrite).length,
      "Revert Tally's edits to {0} file?",
      "Revert Tally's edits to {0} files?",
    );
    return { question, verb: vscode.l10n.t("Revert") };
  }
  const point = chat.events[request.to];
  const question =
    point?.type === "user"
      ? vscode.l10n.t("Rewind to before “{0}”?", excerptOf(point))
      : vscode.l10n.t("Rewind again?");
  return { question, verb: vscode.l10n.t("Rewind") };
}

function excerptOf({ text }: EventOf<"user">): string {
  return plainLabel(clip(oneLine(restoreTags(text)), MAX_MESSAGE_SHOWN));
}
