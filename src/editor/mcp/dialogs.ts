import * as vscode from "vscode";
import * as z from "zod";
import type { Input } from "../../mcp/config-file";
import { type Definition, SETTING } from "../../mcp/definitions";
import { plainLabel, plainText } from "../plain-text";

const keptSchema = z.object({ sha256: z.string(), value: z.string() });

export async function confirm(question: string, definition: Definition): Promise<boolean | undefined> {
  const stakes =
    "url" in definition.launch()
      ? vscode.l10n.t("Tally will send it these headers, and the arguments of the calls that you allow.")
      : vscode.l10n.t("It runs with your rights, and can do whatever you can.");
  // The question comes just after the Enter that sent a message, so its default button must allow nothing.
  const open = { title: vscode.l10n.t("Open the File"), allowed: undefined };
  const allow = definition.wantsSandbox ? vscode.l10n.t("Run Without Sandbox") : vscode.l10n.t("Allow");
  const choices = [
    open,
    { title: allow, allowed: true },
    { title: vscode.l10n.t("Never"), allowed: false },
    { title: vscode.l10n.t("Not Now"), allowed: undefined, isCloseAffordance: true },
  ];
  const detail = `${definition.summary}\n\n${stakes}`;
  const choice = await vscode.window.showWarningMessage(
    plainText(question),
    { modal: true, detail },
    ...choices,
  );
  if (choice === open) void openSource(definition.file);
  return choice?.allowed;
}

/** An answer is kept in the secret storage, for the definition that it was given to and no other. */
export async function askFor(
  secrets: vscode.SecretStorage,
  input: Input,
  { name, id, file, sha256 }: Definition,
  afresh: boolean,
): Promise<string | undefined> {
  const key = `mcpInput:${JSON.stringify([file, name, input.id])}`;
  const kept = keptSchema.safeParse(JSON.parse((await secrets.get(key)) ?? "null")).data;
  if (kept?.sha256 === sha256 && !afresh) return kept.value;
  const value = await prompt(input, vscode.l10n.t('Input for the MCP server "{0}"', id));
  if (value !== undefined) await secrets.store(key, JSON.stringify({ sha256, value }));
  return value;
}

async function prompt(input: Input, title: string): Promise<string | undefined> {
  const { id, description = id, password, options } = input;
  const question = plainLabel(description);
  if (!options) {
    // A default behind dots would be a part of the command that nobody has seen.
    const value = password ? undefined : input.default;
    return vscode.window.showInputBox({ title, prompt: question, password, value, ignoreFocusOut: true });
  }
  const items = options.map((value) => ({ value, label: plainLabel(value) }));
  return (await vscode.window.showQuickPick(items, { title, placeHolder: question, ignoreFocusOut: true }))
    ?.value;
}

export function openSource(file: string | undefined): Thenable<unknown> {
  return file
    ? vscode.commands.executeCommand("vscode.open", vscode.Uri.file(file))
    : vscode.commands.executeCommand("workbench.action.openSettingsJson", {
        revealSetting: { key: SETTING, edit: true },
      });
}
