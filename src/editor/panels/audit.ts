import * as vscode from "vscode";
import { type Analysis, createAnalysis } from "../../audit/analysis";
import { type Drill, plantMiscount } from "../../audit/drill";
import { formatReport, reportOf, summarize } from "../../audit/report";
import { readable } from "../../text/quote";
import type { AuditDetail, DrillView, FromAudit, ToAudit } from "../../webview/audit/protocol";
import { throughLinks } from "../../workspace/workspace";
import { exportTarget } from "../workspace";
import type { PanelContent, PanelShell } from "./transcript-panel";

export function auditContent(shell: PanelShell): PanelContent<FromAudit> {
  let drill: (Drill & { analysis: Analysis }) | undefined;

  function detailOf(turn: number): AuditDetail {
    const audited = shell.analysis().audited.find((each) => each.turn === turn);
    const values = audited?.values.map((value) => ({ ...value, sources: undefined })) ?? [];
    return { turn, result: audited && { hashMatches: audited.hashMatches, values } };
  }

  function drillView(): DrillView | undefined {
    if (drill?.analysis !== shell.analysis()) return undefined;
    const { turn, before, after } = drill;
    const values = drill.analysis.audited.find((each) => each.turn === turn)?.values;
    return {
      turn,
      before,
      after,
      caught: values?.some(
        ({ key, sent, verdict }) => verdict === "drift" && `${key}: ${sent}`.startsWith(after),
      ),
    };
  }

  function startDrill(): void {
    const planted = plantMiscount(shell.analysis().events);
    if (!planted) throw new Error(vscode.l10n.t("This chat has no status block to plant a miscount in."));
    drill = { ...planted, analysis: createAnalysis(shell.onProgress) };
    drill.analysis.add(planted.events);
    shell.substitute(drill.analysis, planted.turn);
  }

  async function exportReport(): Promise<void> {
    const { audited, damage, stuck } = shell.analysis();
    if (stuck) throw new Error(vscode.l10n.t("The recount did not finish, so there is no report."));
    const report = reportOf(audited, damage);
    const target = await vscode.window.showSaveDialog({
      title: vscode.l10n.t("Export the audit as .json, or as text"),
      defaultUri: exportTarget("tally-audit.json"),
    });
    if (!target) return;
    if (throughLinks(target.fsPath) === throughLinks(shell.subject().file))
      throw new Error(vscode.l10n.t("That is the transcript itself. Pick another name."));
    const text = /\.json$/i.test(target.path)
      ? JSON.stringify(report, null, 2)
      : readable(formatReport(report));
    await vscode.workspace.fs.writeFile(target, Buffer.from(`${text}\n`));
  }

  return {
    detailOf,
    onUpdate: () =>
      shell.post({
        type: "summary",
        summary: summarize(shell.analysis().audited),
        drill: drillView(),
      } satisfies ToAudit),
    onMessage: ({ type }) =>
      ({ drill: startDrill, endDrill: () => shell.substitute(undefined), export: exportReport })[type](),
  };
}
