import * as vscode from "vscode";
import { subagentTranscript } from "../../transcript/companions";
import type { CurrentChat } from "../current-chat";
import { tickStep } from "../walkthrough";
import { auditContent } from "./audit";
import { registerDocuments } from "./documents";
import { inspectorContent } from "./inspector";
import {
  openTranscriptPanel,
  type PanelServices,
  type Subject,
  type TranscriptPanel,
} from "./transcript-panel";

type Page = "inspector" | "audit";

/** A window has at most one inspector and one audit. Each shows the current chat or any transcript file. */
export function registerPanels(context: vscode.ExtensionContext, current: CurrentChat): void {
  const panels = new Map<Page, TranscriptPanel>();
  const documentFor = registerDocuments(context);
  const thisChat = (): Subject =>
    current.recording
      ? { file: current.recording.file, origin: "recording" }
      : { file: current.file, origin: "chat" };

  function open(page: Page, subject: Subject, turn?: number): void {
    void tickStep("inspect");
    const existing = panels.get(page);
    if (existing) {
      existing.show(subject, turn);
      return existing.reveal();
    }
    const services: PanelServices = {
      context,
      documentFor,
      openOther: (same, at) => open(page === "audit" ? "inspector" : "audit", same, at),
    };
    const panel =
      page === "audit"
        ? openTranscriptPanel(page, services, subject, turn, auditContent)
        : openTranscriptPanel(page, services, subject, turn, (shell) => inspectorContent(shell, services));
    panels.set(page, panel);
    panel.onDidDispose(() => panels.delete(page));
  }

  /** `from` is a file when the explorer's menu asks, and a page when a panel does. */
  async function openTranscript(from: unknown): Promise<void> {
    const options = {
      title: vscode.l10n.t("Open a transcript"),
      filters: { [vscode.l10n.t("Tally transcripts")]: ["jsonl"], [vscode.l10n.t("All files")]: ["*"] },
    };
    const uri = from instanceof vscode.Uri ? from : (await vscode.window.showOpenDialog(options))?.[0];
    if (uri) open(pageOf(from), { file: uri.fsPath, origin: "file" });
  }

  /** `at` is a turn of this chat, or names one of its subagents. */
  function openInChat(page: Page, at: unknown): void {
    const { subagentStart = -1 } = Object(at) as { subagentStart?: number };
    const start = current.chat?.events[subagentStart];
    if (start?.type === "subagent_start")
      open(page, { file: subagentTranscript(current.file, start), origin: "subagent" });
    else open(page, thisChat(), typeof at === "number" ? at : undefined);
  }

  // Menus pass arguments of their own.
  const pageOf = (from: unknown): Page => (from === "audit" ? from : "inspector");
  context.subscriptions.push(
    vscode.commands.registerCommand("tally.openInspector", (at) => openInChat("inspector", at)),
    vscode.commands.registerCommand("tally.openAudit", (at) => openInChat("audit", at)),
    vscode.commands.registerCommand("tally.openTranscript", openTranscript),
    current.onChange(({ kind }) => {
      for (const panel of panels.values()) {
        const { origin } = panel.subject();
        if (origin === "file") continue;
        if (kind === "opened" || kind === "recording") panel.show(thisChat(), current.recording?.keyTurn);
        if (kind === "event") panel.refresh();
      }
    }),
  );
}
