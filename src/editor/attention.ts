import * as vscode from "vscode";
import { verdictName } from "../block/receipt";
import { tCount } from "../text/l10n";
import type { StopReason } from "../transcript/events";
import type { Receipt } from "../transcript/proof";
import type { ChatPlace } from "./chat-place";
import type { CurrentChat } from "./current-chat";

const WAITING = vscode.l10n.t("Tally is waiting for your approval.");

function doneNews({ verdict, openTodos }: Receipt): string {
  const open = openTodos.length > 0 && tCount(openTodos.length, "{0} open todo", "{0} open todos");
  const parts = [verdict !== "nothing_to_check" && verdictName(verdict), open].filter(Boolean);
  return parts.length > 0
    ? vscode.l10n.t("Tally has stopped: {0}.", parts.join(" · "))
    : vscode.l10n.t("Tally has finished the task.");
}

/** Nothing for a task that the user stopped. */
function newsOf(reason: StopReason, receipt: Receipt | undefined): string | undefined {
  if (reason === "stopped") return undefined;
  if (reason === "done") return receipt && doneNews(receipt);
  return reason === "error"
    ? vscode.l10n.t("Tally's task has failed.")
    : vscode.l10n.t("Tally has paused before the end of the task.");
}

/** A badge and a notification for what happens while the chat is out of sight. */
export function registerAttention(
  { subscriptions }: vscode.ExtensionContext,
  current: CurrentChat,
  place: ChatPlace,
  setBadge: (news: string | undefined) => void,
): void {
  /** Set during a task. One whose end cannot even be recorded has failed. */
  let ending: StopReason | undefined;
  let isAsking = false;
  let unseen: string | undefined;
  const isVisible = (): boolean => place.holder()?.visible ?? false;

  function showBadge(): void {
    if (isVisible()) unseen = undefined;
    setBadge(isAsking && !isVisible() ? WAITING : unseen);
  }

  function notify(message: string): void {
    const isOn = vscode.workspace.getConfiguration("tally").get("notifications") !== false;
    if (!isOn || isVisible()) return;
    void vscode.window
      .showInformationMessage(message, vscode.l10n.t("Show Chat"))
      .then((choice) => choice && vscode.commands.executeCommand("tally.chat.focus"));
  }

  subscriptions.push(
    place.onDidChange(showBadge),
    current.onChange(({ kind, event }) => {
      if (kind === "delta") return;
      if (kind === "opened") [ending, unseen, isAsking] = [undefined, undefined, false];
      if (event?.type === "user" || event?.type === "resume") [ending, unseen] = ["error", undefined];
      if (event?.type === "task_end") ending &&= event.reason;
      if (event?.type === "answer" || event?.type === "task_end") isAsking = false;
      if (event?.type === "ask") {
        isAsking = true;
        notify(WAITING);
      }
      if (kind === "state" && ending && !current.chat?.isBusy()) {
        [unseen, ending, isAsking] = [newsOf(ending, current.chat?.state.end?.receipt), undefined, false];
        if (unseen) notify(unseen);
      }
      showBadge();
    }),
  );
}
