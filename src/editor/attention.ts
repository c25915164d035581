import * as vscode from "vscode";
import { verdictName } from "../block/receipt";
import { tCount } from "../text/l10n";
import type { EventOf, StopReason } from "../transcript/events";
import type { Receipt } from "../transcript/proof";
import { askAfter, kindOfAsk } from "../webview/chat/asks";
import { type ChatPlace, showChat } from "./chat-place";
import type { CurrentChat } from "./current-chat";

const WAITING = {
  approval: vscode.l10n.t("Tally is waiting for your approval."),
  question: vscode.l10n.t("Tally has a question."),
  plan: vscode.l10n.t("Tally has a plan for you to review."),
};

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
  let ask: EventOf<"ask"> | undefined;
  let unseen: string | undefined;
  const isVisible = (): boolean => place.holder()?.visible ?? false;

  function showBadge(): void {
    if (isVisible()) unseen = undefined;
    setBadge(ask && !isVisible() ? WAITING[kindOfAsk(ask)] : unseen);
  }

  function notify(message: string): void {
    const isOn = vscode.workspace.getConfiguration("tally").get("notifications") !== false;
    if (!isOn || isVisible()) return;
    void vscode.window
      .showInformationMessage(message, vscode.l10n.t("Show Chat"))
      .then((choice) => choice && showChat());
  }

  subscriptions.push(
    place.onDidChange(showBadge),
    current.onChange(({ kind, event }) => {
      if (kind === "delta") return;
      if (kind === "opened") [ending, unseen, ask] = [undefined, undefined, undefined];
      if (event?.type === "user" || event?.type === "resume") [ending, unseen] = ["error", undefined];
      if (event?.type === "task_end") ending &&= event.reason;
      if (event) ask = askAfter(event, ask);
      if (event?.type === "ask") notify(WAITING[kindOfAsk(event)]);
      if (kind === "state" && ending && !current.chat?.isBusy()) {
        [unseen, ending, ask] = [newsOf(ending, current.chat?.state.end?.receipt), undefined, undefined];
        if (unseen) notify(unseen);
      }
      showBadge();
    }),
  );
}
