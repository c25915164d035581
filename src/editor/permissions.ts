import * as vscode from "vscode";
import { readRules, removeRules } from "../permissions/remembered";
import { StoreError } from "../permissions/store";
import { plural } from "../text/plural";
import { visible } from "../text/visible";
import { plainText } from "./plain-text";
import { openFolders } from "./workspace";

const DESCRIPTIONS = {
  run: "commands that start this way",
  write: "changes to files here",
  mcp: "calls of this MCP tool",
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
      'Nothing is remembered in this workspace. "Always…" on an approval adds a rule.',
    );
  }
  const items = rules.map((rule) => ({
    rule,
    label: plainText(visible(rule.prefix)),
    description: DESCRIPTIONS[rule.effect],
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: "Always allowed in this workspace",
    placeHolder: "Tick the rules to remove, then press OK",
    canPickMany: true,
  });
  if (!picked?.length) return;
  await removeRules(
    root,
    picked.map(({ rule }) => rule),
  );
  void vscode.window.showInformationMessage(`Removed ${plural(picked.length, "rule")}.`);
}

function report(error: Error): void {
  if (!(error instanceof StoreError)) return void vscode.window.showErrorMessage(plainText(error.message));
  void vscode.window
    .showErrorMessage(plainText(error.message), "Open File")
    .then((choice) => choice && vscode.commands.executeCommand("vscode.open", vscode.Uri.file(error.file)));
}
