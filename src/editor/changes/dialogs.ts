import { basename } from "node:path";
import * as vscode from "vscode";
import type { Chat } from "../../agent/chat";
import { type FilePlan, needsWrite } from "../../agent/undo/file-plan";
import { planRestore, type RestorePlan, type RestoreRequest } from "../../agent/undo/plan";
import { describeConcerns, describeEffect, describePlan, MAX_FILES_SHOWN } from "../../agent/undo/preview";
import { restore } from "../../agent/undo/restore";
import { plural } from "../../text/plural";
import { quote } from "../../text/quote";
import { restoreTags } from "../../text/tags";
import { visible } from "../../text/visible";
import { activeBranch } from "../../transcript/branch";
import type { EventOf } from "../../transcript/events";
import type { CurrentChat } from "../current-chat";
import { plainText } from "../plain-text";

const MAX_MESSAGE_SHOWN = 80;
const MAX_NAME_IN_BUTTON = 24;
const LIST_ALL = "List All Files…";

const labelOf = (text: string): string => plainText(visible(text));
const warn = (message: string): undefined => void vscode.window.showWarningMessage(plainText(message));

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
    placeHolder: items.length > 0 ? "Rewind to before this message" : "This chat has no messages yet",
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
  if (!chat) return warn(current.failure ?? "Open a folder first.");
  for (let isAgain = false; ; isAgain = true) {
    if (chat.isBusy()) return warn("A task is running. Stop it first.");
    const plan = await planRestore(chat, request).catch((error: Error) => warn(error.message));
    if (!plan) return undefined;
    if (request.kind !== "rewind" && plan.files.length === 0) {
      const reasons = plan.blocked.map(({ path, why }) => `${quote(path)} cannot be restored: ${why}.`);
      return warn(
        reasons.join(" ") || `There is nothing to ${request.kind === "revert" ? "revert" : "undo"}.`,
      );
    }
    const asks = alwaysAsks || plan.files.some(({ concerns }) => concerns.length > 0);
    const allowed = asks ? await confirm(chat, plan, isAgain) : [];
    if (!allowed) return undefined;
    const result = await current.run(async (now) =>
      now === chat ? restore(chat, plan, allowed) : warn("Another chat was opened. Nothing was changed."),
    );
    if (result === "outdated") continue;
    // The chat says the same, but it may be out of sight.
    const failed = result?.left?.find(({ path }) =>
      plan.files.some(
        (file) => file.path === path && (file.concerns.length === 0 || allowed.includes(file.file)),
      ),
    );
    if (failed) warn(`${quote(failed.path)} was not restored: ${failed.why}`);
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
  const cautious = needsLeave ? "Leave Alone" : verb;
  const buttons = [cautious];
  if (only) {
    const name = quote(basename(only.file), MAX_NAME_IN_BUTTON);
    buttons.push(`${only.target ? "Overwrite" : "Remove"} ${name}${needsLeave ? "" : " Too"}`);
  } else if (asked.length > 0) buttons.push("Choose Files…");
  if (writes.length + plan.blocked.length > MAX_FILES_SHOWN) buttons.push(LIST_ALL);

  const detail = `${isAgain ? "Something changed meanwhile, so nothing was done.\n\n" : ""}${describePlan(plan)}`;
  const answer = await vscode.window.showWarningMessage(question, { modal: true, detail }, ...buttons);
  if (answer === undefined) return undefined;
  if (answer === LIST_ALL) {
    const blocked = plan.blocked.map(({ path, why }) => ({
      label: labelOf(path),
      description: "cannot be restored",
      detail: plainText(why),
    }));
    await vscode.window.showQuickPick([...writes.map(itemOf), ...blocked], {
      title: question,
      placeHolder: "Press Escape to go back",
    });
    return confirm(chat, plan, false);
  }
  const allowed = answer === cautious ? [] : only ? [only.file] : await chooseFiles(asked);
  return needsLeave && allowed?.length === 0 ? undefined : allowed;
}

async function chooseFiles(files: FilePlan[]): Promise<string[] | undefined> {
  const picked = await vscode.window.showQuickPick(files.map(itemOf), {
    title: "Restore these too?",
    placeHolder: "A file that is not ticked is left alone",
    canPickMany: true,
    ignoreFocusOut: true,
  });
  return picked?.map(({ file }) => file);
}

function itemOf(plan: FilePlan): vscode.QuickPickItem & { file: string } {
  const { file, path } = plan;
  return { file, label: labelOf(path), description: describeEffect(plan), detail: describeConcerns(plan) };
}

function wordsFor(chat: Chat, { request, kind, files }: RestorePlan): { question: string; verb: string } {
  if (kind === "undo")
    return { question: `Undo the ${request.kind === "rewind" ? "rewind" : "revert"}?`, verb: "Undo" };
  if (request.kind !== "rewind") {
    const count = plural(files.filter(needsWrite).length, "file");
    return { question: `Revert Tally's edits to ${count}?`, verb: "Revert" };
  }
  const point = chat.events[request.to];
  const question = point?.type === "user" ? `Rewind to before “${excerptOf(point)}”?` : "Rewind again?";
  return { question, verb: "Rewind" };
}

function excerptOf({ text }: EventOf<"user">): string {
  const line = restoreTags(text).trim().replace(/\s+/g, " ");
  const cut = line.length > MAX_MESSAGE_SHOWN ? `${line.slice(0, MAX_MESSAGE_SHOWN)}…` : line;
  return labelOf(cut.toWellFormed());
}
