import * as vscode from "vscode";
import { registerChanges } from "./editor/changes/register";
import { registerChatCommands } from "./editor/chat-commands";
import { registerChatView } from "./editor/chat-view";
import { registerComposer } from "./editor/compose/register";
import { createCurrentChat, type CurrentChat } from "./editor/current-chat";
import { registerPanels } from "./editor/panels";
import { registerPermissions } from "./editor/permissions";
import { registerPlanView } from "./editor/plan-view";
import { registerRulesDiagnostics } from "./editor/rules-diagnostics";
import { connectServer, removeApiKey, setApiKey } from "./editor/setup";
import { registerSkills } from "./editor/skills/register";
import { registerStatusItems } from "./editor/status-item";
import { registerTerminal } from "./editor/terminal";

let current: CurrentChat | undefined;

export function activate(context: vscode.ExtensionContext): void {
  current = createCurrentChat(context);
  const page = registerChatView(context, current);
  registerComposer(context, current, page);
  registerChatCommands(context, current);
  registerPlanView(context, current);
  registerStatusItems(context, current);
  registerPanels(context, current);
  registerRulesDiagnostics(context);
  registerSkills(context, current, page);
  registerTerminal(context, current, page);
  registerChanges(context, current, page);
  registerPermissions(context);
  context.subscriptions.push(
    vscode.commands.registerCommand("tally.setApiKey", () => setApiKey(context.secrets)),
    vscode.commands.registerCommand("tally.removeApiKey", () => removeApiKey(context.secrets)),
    vscode.commands.registerCommand("tally.connectServer", () => connectServer(context.secrets)),
  );
}

export async function deactivate(): Promise<void> {
  await current?.chat?.close();
}
