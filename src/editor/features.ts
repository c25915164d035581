import type * as vscode from "vscode";
import { registerAttention } from "./attention";
import { registerChanges } from "./changes/register";
import { registerChatCommands } from "./chat-commands";
import { registerChatView } from "./chat-view";
import { registerComposer } from "./compose/register";
import { createCurrentChat } from "./current-chat";
import { registerEventLogging } from "./event-logging";
import type { Features, Trees } from "./first-use";
import { registerHistory } from "./history/register";
import { showTitleIn } from "./history/title";
import { registerMcp } from "./mcp/register";
import { registerModels } from "./models/register";
import { registerPanels } from "./panels/register";
import { registerPermissions } from "./permissions";
import { registerPlanView } from "./plan-view";
import type { Library } from "./skills/library";
import { registerSkills } from "./skills/register";
import { registerStatusItems } from "./status-item";
import { registerTerminal } from "./terminal";
import { registerWalkthrough } from "./walkthrough";

/** All that needs the chat. It is loaded on first use, and registers every command of the manifest. */
export function registerFeatures(context: vscode.ExtensionContext, trees: Trees, library: Library): Features {
  const current = createCurrentChat(context, registerMcp(context));
  const page = registerChatView(context, current);
  registerComposer(context, current, page);
  registerEventLogging(context, current);
  registerChatCommands(context, current);
  registerHistory(context, current);
  registerWalkthrough(context, current);
  const setBadge = registerPlanView(context, current, trees.plan);
  registerAttention(context, current, page.place, setBadge);
  registerStatusItems(context, current);
  registerPanels(context, current);
  registerSkills(context, current, page, library, trees.skills);
  registerTerminal(context, current, page);
  registerChanges(context, current, page);
  registerPermissions(context);
  registerModels(context, current, page);
  return {
    current,
    showChatInTab: page.place.showInTab,
    showChatIn(view) {
      page.place.showInView(view);
      showTitleIn(view, current);
    },
  };
}
