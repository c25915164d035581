import * as vscode from "vscode";
import { registerFixAction } from "./editor/compose/fix-action";
import { registerUntilFirstUse } from "./editor/first-use";
import { log } from "./editor/log";
import { registerRulesDiagnostics } from "./editor/rules-diagnostics";
import { registerSkillAssistance } from "./editor/skills/assistance";
import { registerSkillDiagnostics } from "./editor/skills/diagnostics";
import { createLibrary } from "./editor/skills/library";
import { registerRoutingTests } from "./editor/skills/routing-tests";
import { setBundle } from "./text/l10n";

let closeChat: (() => Promise<void>) | undefined;

/** Only what must work in the user's documents before Tally is asked for. The rest is in `editor/features.ts`. */
export function activate(context: vscode.ExtensionContext): void {
  setBundle(vscode.l10n.bundle);
  const { version } = context.extension.packageJSON as { version: string };
  context.subscriptions.push(log());
  log().info(`Tally ${version} in ${vscode.env.appName} ${vscode.version} on ${process.platform}.`);

  const library = createLibrary(context);
  registerFixAction(context);
  registerRulesDiagnostics(context);
  registerSkillDiagnostics(context, library);
  registerSkillAssistance(context, library);
  registerRoutingTests(context, library);
  closeChat = registerUntilFirstUse(context, library);
}

export async function deactivate(): Promise<void> {
  await closeChat?.();
}
