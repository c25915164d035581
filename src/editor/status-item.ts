import * as vscode from "vscode";
import { verdictName } from "../block/receipt";
import { currentPhase, openTodos } from "../planning/plan";
import { receiptOf } from "../status/receipt";
import { tCount } from "../text/l10n";
import type { EventOf } from "../transcript/events";
import { askAfter, kindOfAsk } from "../webview/chat/asks";
import { VERDICT_LOOKS } from "../webview/chat/verdict-looks";
import type { CurrentChat } from "./current-chat";

const NEEDS = {
  approval: vscode.l10n.t("needs approval"),
  question: vscode.l10n.t("has a question"),
  plan: vscode.l10n.t("has a plan to review"),
};

/** Two items in the editor's status bar: the task's progress, and a warning once a value has failed its recount. */
export function registerStatusItems({ subscriptions }: vscode.ExtensionContext, current: CurrentChat): void {
  const progress = vscode.window.createStatusBarItem("tally.progress", vscode.StatusBarAlignment.Left);
  const drift = vscode.window.createStatusBarItem("tally.drift", vscode.StatusBarAlignment.Left);
  const warning = new vscode.ThemeColor("statusBarItem.warningBackground");
  Object.assign(progress, { name: vscode.l10n.t("Tally Progress"), command: "tally.chat.focus" });
  Object.assign(drift, {
    name: vscode.l10n.t("Tally Audit"),
    backgroundColor: warning,
    tooltip: vscode.l10n.t("Values that failed their recount were sent as unknown."),
  });
  let ask: EventOf<"ask"> | undefined;

  function showRecording(): void {
    progress.text = `$(device-camera-video) Tally · ${vscode.l10n.t("Scripted recording")}`;
    progress.tooltip = progress.backgroundColor = undefined;
    progress.show();
  }

  function showProgress(): void {
    const { chat, recording } = current;
    if (recording) return showRecording();
    if (!chat) return progress.hide();
    const { facts } = chat.state;
    const [plan, isInDoubt] = [facts.plan.current(), facts.plan.isInDoubt()];
    // It is worked out afresh, so that it goes when the user changes a file.
    const found = !chat.isBusy() && chat.state.end?.receipt && receiptOf(facts).verdict;
    const verdict = found && found !== "nothing_to_check" ? found : undefined;
    if (!chat.isBusy() && !verdict && plan.todos.length + plan.phases.length === 0) return progress.hide();
    const phase = currentPhase(plan);
    const open = openTodos(plan);
    const needsUser = ask !== undefined && chat.isBusy();
    const icons: [string, boolean][] = [
      ["question", needsUser],
      ["loading~spin", chat.isBusy()],
      ["debug-pause", verdict !== "failing" && (!!phase || open.length > 0)],
      [VERDICT_LOOKS[verdict ?? "nothing_to_check"].name, !!verdict || !isInDoubt],
    ];
    const [icon = "warning"] = icons.find(([, applies]) => applies) ?? [];
    const parts = [
      phase && vscode.l10n.t("phase {0}/{1}", plan.phases.indexOf(phase) + 1, plan.phases.length),
      // The list holds the todos of the last phase only.
      !phase && plan.phases.length > 0 && open.length === 0
        ? verdict !== "failing" && !isInDoubt && vscode.l10n.t("plan complete")
        : plan.todos.length > 0 &&
          vscode.l10n.t("{0}/{1} todos", plan.todos.length - open.length, plan.todos.length),
      verdict ? verdictName(verdict) : isInDoubt && !chat.isBusy() && vscode.l10n.t("no longer verified"),
      chat.isBusy() && (ask ? NEEDS[kindOfAsk(ask)] : facts.task.isPlanning && vscode.l10n.t("is planning")),
    ];
    progress.text = `$(${icon}) Tally ${parts.filter(Boolean).join(" · ")}`.trim();
    progress.tooltip = open.find(({ status }) => status === "in_progress")?.title ?? phase?.title;
    progress.backgroundColor = needsUser ? warning : undefined;
    progress.show();
  }

  function showDrift(): void {
    const turns = current.rows.all.flatMap((row) =>
      row.kind === "turn" && row.withheld.length > 0 ? [row.turn] : [],
    );
    if (turns.length === 0 || current.recording) return drift.hide();
    drift.text = `$(warning) ${tCount(turns.length, "Tally: drift in {0} turn", "Tally: drift in {0} turns")}`;
    drift.command = {
      title: vscode.l10n.t("Open Status Audit"),
      command: "tally.openAudit",
      arguments: turns.slice(-1),
    };
    drift.show();
  }

  subscriptions.push(
    progress,
    drift,
    current.onChange(({ kind, event }) => {
      if (kind === "delta") return;
      if (kind === "opened") ask = undefined;
      if (event) ask = askAfter(event, ask);
      if (kind === "opened" || kind === "recording" || event?.type === "request") showDrift();
      showProgress();
    }),
  );
  showProgress();
  showDrift();
}
