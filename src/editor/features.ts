import * as vscode from "vscode";
import { registerAttention } from "./attention";
import { registerChanges } from "./changes/register";
import { registerChatCommands } from "./chat-commands";
import type { ChatPlace } from "./chat-place";
import { registerChatView } from "./chat-view";
import { registerComposer } from "./compose/register";
import { createCurrentChat, type CurrentChat } from "./current-chat";
import { registerHistory } from "./history/register";
import { log } from "./log";
import { logEntryOf } from "./log-entries";
import { registerMcp } from "./mcp/register";
import { registerModels } from "./models/register";
import { registerPanels } from "./panels/register";
import { registerPermissions } from "./permissions";
import type { PlanNode } from "./plan-nodes";
import { registerPlanView } from "./plan-view";
import { registerRecording } from "./recording";
import type { Library } from "./skills/library";
import { registerSkills } from "./skills/register";
import type { SkillNode } from "./skills/tree";
import { registerStatusItems } from "./status-item";
import { registerTerminal } from "./terminal";
import type { Tree } from "./trees";
import { registerWalkthrough } from "./walkthrough";

export interface Trees {
  plan: Tree<PlanNode>;
  skills: Tree<SkillNode>;
}

export interface Features {
  current: CurrentChat;
  place: ChatPlace;
}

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
  registerRecording(context, current);
  registerSkills(context, current, page, library, trees.skills);
  registerTerminal(context, current, page);
  registerChanges(context, current, page);
  registerPermissions(context);
  registerModels(context, current, page);
  return { current, place: page.place };
}

function registerEventLogging({ subscriptions }: vscode.ExtensionContext, current: CurrentChat): void {
  subscriptions.push(
    vscode.commands.registerCommand("tally.showLog", () => log().show()),
    current.onChange(({ event }) => {
      const entry = event && logEntryOf(event);
      if (entry) log()[entry[0]](entry[1]);
    }),
  );
}
