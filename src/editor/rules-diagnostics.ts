import * as vscode from "vscode";
import { findRulesFile, loadRules } from "../rules/file";
import { onFileEvent } from "./file-events";
import { soon } from "./timing";

/** Marks the line at which `.tally/status.yaml`, as saved, goes wrong. */
export function registerRulesDiagnostics({ subscriptions }: vscode.ExtensionContext): void {
  const diagnostics = vscode.languages.createDiagnosticCollection("tally");
  let latest = 0;

  async function check(): Promise<void> {
    const run = ++latest;
    const root = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
    const file = root && findRulesFile(root);
    const loaded =
      root && file ? await loadRules(root, (await import("../tools/registry")).TOOL_FIELDS) : undefined;
    if (run !== latest) return;
    diagnostics.clear();
    if (!file || !loaded || !("problem" in loaded)) return;
    const { line, message } = loaded.problem;
    const range = new vscode.Range(line - 1, 0, line - 1, Number.MAX_SAFE_INTEGER);
    const diagnostic = new vscode.Diagnostic(
      range,
      vscode.l10n.t("{0} Until this is fixed, a chat keeps the last good rules that it had.", message),
    );
    diagnostics.set(vscode.Uri.file(file), [Object.assign(diagnostic, { source: "Tally" })]);
  }

  const checkSoon = soon(() => void check(), 100);
  const onChange = ({ path }: vscode.Uri): unknown => /\/\.tally(\/|$)/i.test(path) && checkSoon();
  subscriptions.push(
    diagnostics,
    onFileEvent(onChange),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => onChange(uri)),
    vscode.workspace.onDidOpenTextDocument(({ uri }) => onChange(uri)),
  );
  checkSoon();
}
