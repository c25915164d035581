import * as vscode from "vscode";

const TITLE = vscode.l10n.t("Fix with Tally");

export function isProblem({ severity }: vscode.Diagnostic): boolean {
  return severity <= vscode.DiagnosticSeverity.Warning;
}

/** It is offered before the chat is loaded, so this file imports none of it. */
export function registerFixAction({ subscriptions }: vscode.ExtensionContext): void {
  const kind = vscode.CodeActionKind.QuickFix;
  const provider: vscode.CodeActionProvider = {
    provideCodeActions({ uri }, place, context) {
      const diagnostics = context.diagnostics.filter(isProblem);
      if (diagnostics.length === 0 || !vscode.workspace.getWorkspaceFolder(uri)) return [];
      const command = { command: "tally.fixProblem", title: TITLE, arguments: [uri, place] };
      return [Object.assign(new vscode.CodeAction(TITLE, kind), { diagnostics, command })];
    },
  };
  subscriptions.push(
    vscode.languages.registerCodeActionsProvider({ scheme: "file" }, provider, {
      providedCodeActionKinds: [kind],
    }),
  );
}
