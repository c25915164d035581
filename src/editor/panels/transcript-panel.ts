import { unwatchFile, watchFile } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Analysis } from "../../audit/analysis";
import { hasDrift } from "../../audit/audit";
import { type FollowedFile, followFile } from "../../audit/follow";
import { briefOf, describeSources } from "../../webview/parts/describe-events";
import type { FromPanel, Overview, ToPanel } from "../../webview/parts/panel-protocol";
import { titleOf } from "../history/summaries";
import { showPage } from "../page";
import { showError } from "../plain-text";
import { soon } from "../timing";

export interface Subject {
  file: string;
  origin: Exclude<Overview["origin"], "drill">;
}

export interface PanelServices {
  context: vscode.ExtensionContext;
  documentFor: (name: string, text: string) => vscode.Uri;
  openOther: (subject: Subject, turn?: number) => void;
}

/** The part of a panel that the inspector and the audit share, as each of them sees it. */
export interface PanelShell {
  analysis(): Analysis;
  subject(): Subject;
  post(message: unknown): void;
  /** Shows a copy in place of the file, or with nothing the file again. */
  substitute(copy: Analysis | undefined, turn?: number): void;
  onProgress: () => void;
  closed: AbortSignal;
}

/** What makes a panel the inspector or the audit. */
export interface PanelContent<Message> {
  detailOf(turn: number): unknown;
  onMessage(message: Message): unknown;
  onUpdate?(): void;
}

export interface TranscriptPanel {
  subject(): Subject;
  /** With no turn, the panel follows the newest. */
  show(subject: Subject, turn?: number): void;
  reveal(): void;
  refresh(): void;
  onDidDispose: vscode.Event<void>;
}

const TITLES = { inspector: vscode.l10n.t("Status Inspector"), audit: vscode.l10n.t("Status Audit") };
const UPDATE_MS = 100;
const POLL_MS = 1000;

export function openTranscriptPanel<Message>(
  page: keyof typeof TITLES,
  { context, documentFor, openOther }: PanelServices,
  first: Subject,
  firstTurn: number | undefined,
  createContent: (shell: PanelShell) => PanelContent<Message>,
): TranscriptPanel {
  const panel = vscode.window.createWebviewPanel(`tally.${page}`, TITLES[page], vscode.ViewColumn.Active, {
    retainContextWhenHidden: true,
    enableFindWidget: true,
  });
  panel.iconPath = new vscode.ThemeIcon(page === "audit" ? "checklist" : "inspect");
  showPage(panel.webview, context.extensionUri, page);
  const closing = new AbortController();
  const post = (message: ToPanel<unknown>): void =>
    void (closing.signal.aborted || panel.webview.postMessage(message));
  const updateSoon = soon(update, UPDATE_MS);
  const refreshSoon = soon(() => closing.signal.aborted || followed.refresh(), UPDATE_MS);
  let subject = first;
  let picked = firstTurn;
  let followed = follow(first);
  let copy: Analysis | undefined;
  /** What the page already has. */
  let sent: { analysis: Analysis; turns: number } | undefined;
  let id = 0;
  let isPageReady = false;
  const analysis = (): Analysis => copy ?? followed.analysis;

  function follow({ file, origin }: Subject): FollowedFile {
    // Also sees a chat that the command line is writing, and edits by hand.
    watchFile(file, { interval: POLL_MS }, refreshSoon);
    return followFile(file, updateSoon, origin === "chat");
  }

  function leave(): void {
    unwatchFile(subject.file, refreshSoon);
    followed.analysis.abandon();
    copy?.abandon();
    copy = undefined;
  }

  function update(): void {
    if (!isPageReady) return;
    const shown = analysis();
    if (sent?.analysis !== shown) id++;
    const from = sent?.analysis === shown ? Math.max(sent.turns - 1, 0) : 0;
    sent = { analysis: shown, turns: shown.turns.length };
    const { turns, audited } = shown;
    const problem = problemOf(followed, shown);
    const overview: Overview = {
      id,
      title:
        titleOf(shown.events) ??
        (subject.origin === "chat" ? vscode.l10n.t("New chat") : path.basename(subject.file)),
      origin: copy ? "drill" : subject.origin,
      isScripted: subject.origin === "recording",
      problem,
      recount: !shown.isRecounted() && !shown.stuck ? "running" : problem ? "partial" : "whole",
      drifted: audited.filter(hasDrift).map(({ turn }) => turn),
    };
    post({ type: "overview", overview, from, briefs: turns.slice(from).map(briefOf) });
    content.onUpdate?.();
  }

  function select(turn: number | undefined): void {
    update();
    post({ type: "select", turn: (picked = turn) });
  }

  function onMessage(message: FromPanel): unknown {
    const { events, audited } = analysis();
    switch (message.type) {
      case "ready":
        [isPageReady, sent] = [true, undefined];
        if (followed.analysis.events.length === 0) followed.refresh();
        return select(picked);
      case "show":
        return post({ type: "detail", detail: content.detailOf(message.turn) });
      case "sources": {
        const { turn, value, group } = message;
        const seqs = audited.find((each) => each.turn === turn)?.values[value]?.sources() ?? [];
        return post({
          type: "sources",
          sources: { turn, value, group, ...describeSources(events, seqs, followed.lineOf, group) },
        });
      }
      case "openEvent":
        return vscode.window.showTextDocument(
          documentFor(
            `${vscode.l10n.t("Line {0}", followed.lineOf(message.seq))}.json`,
            JSON.stringify(events[message.seq], null, 2),
          ),
          { viewColumn: vscode.ViewColumn.Beside },
        );
      case "openOther":
        return openOther(subject, message.turn);
      case "openTranscript":
      case "openRecording":
        return vscode.commands.executeCommand(`tally.${message.type}`, page);
      default:
        return content.onMessage(message);
    }
  }

  const content = createContent({
    analysis,
    subject: () => subject,
    post,
    onProgress: updateSoon,
    closed: closing.signal,
    substitute(next, turn) {
      copy?.abandon();
      copy = next;
      select(turn);
    },
  });
  panel.webview.onDidReceiveMessage(async (message: FromPanel) => {
    try {
      await onMessage(message);
    } catch (error) {
      showError(error);
    }
  });
  // Once the editor has been told to open the page, so that the two load side by side.
  setTimeout(() => closing.signal.aborted || followed.refresh(), 5);
  panel.onDidDispose(() => {
    closing.abort();
    leave();
  });

  return {
    subject: () => subject,
    refresh: refreshSoon,
    reveal: () => panel.reveal(),
    onDidDispose: panel.onDidDispose,
    show(next, turn) {
      if (next.file !== subject.file || copy) {
        leave();
        followed = follow(next);
      }
      followed.refresh();
      subject = next;
      select(turn);
    },
  };
}

function problemOf({ failure, lineOf }: FollowedFile, { stuck, damage }: Analysis): string | undefined {
  if (stuck)
    return vscode.l10n.t(
      "Line {0}: the recount cannot get past this line ({1}).",
      lineOf(stuck.seq),
      stuck.cause,
    );
  if (!damage) return failure;
  return vscode.l10n.t(
    "Line {0}: {1}. What comes before it is shown, and the file is left as it is.",
    damage.line,
    damage.cause,
  );
}
