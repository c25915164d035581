import * as vscode from "vscode";
import { readRules, removeRules } from "../permissions/remembered";
import { StoreError } from "../permissions/store";
import { tCount } from "../text/l10n";
import { plainLabel, plainText, showError } from "./plain-text";
import { openFolders } from "./workspace";

const DESCRIPTIONS = {
  run: vscode.l10n.t("commands that start this way"),
  write: vscode.l10n.t("changes to files here"),
  mcp: vscode.l10n.t("calls of this MCP tool"),
  connect: vscode.l10n.t("a host that sandboxed commands may reach"),
  fetch: vscode.l10n.t("a host that pages may be fetched from"),
  secret: vscode.l10n.t("a secret file that sandboxed commands may read"),
};

export function registerPermissions({ subscriptions }: vscode.ExtensionContext): void {
  subscriptions.push(
    vscode.commands.registerCommand("tally.managePermissions", () => manage().catch(report)),
  );
}

async function manage(): Promise<void> {
  const [root] = openFolders();
  const rules = root === undefined ? [] : await readRules(root);
  if (root === undefined || rules.length === 0) {
    return void vscode.window.showInformationMessage(
      vscode.l10n.t('Nothing is remembered in this workspace. "Always…" on an approval adds a rule.'),
    );
  }
  const items = rules.map((rule) => ({
    rule,
    label: plainLabel(rule.prefix),
    description: DESCRIPTIONS[rule.effect],
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: vscode.l10n.t("Always allowed in this workspace"),
    placeHolder: vscode.l10n.t("Tick the rules to remove, then press OK"),
    canPickMany: true,
  });
  if (!picked?.length) return;
  await removeRules(
    root,
    picked.map(({ rule }) => rule),
  );
  void vscode.window.showInformationMessage(tCount(picked.length, "Removed {0} rule.", "Removed {0} rules."));
}

function report(error: Error): void {
  if (!(error instanceof StoreError)) return showError(error);
  void vscode.window
    .showErrorMessage(plainText(error.message), vscode.l10n.t("Open File"))
    .then((choice) => choice && vscode.commands.executeCommand("vscode.open", vscode.Uri.file(error.file)));
}
