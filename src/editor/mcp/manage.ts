import * as vscode from "vscode";
import { recordAnswer } from "../../mcp/approvals";
import { toolsOf } from "../../mcp/catalog";
import { isAdmitted, type McpServer, type ServerState } from "../../mcp/server";
import type { McpServers } from "../../mcp/servers";
import { plural } from "../../text/plural";
import { visible } from "../../text/visible";
import { plainText } from "../plain-text";
import { openSource } from "./dialogs";
import { serverOutput } from "./output";

interface Item extends vscode.QuickPickItem {
  act?(): unknown;
}

const STATES: Record<ServerState, [icon: string, label: string]> = {
  "needs approval": ["shield", "Needs your approval"],
  declined: ["circle-slash", "Not allowed"],
  "needs input": ["key", "Needs an input"],
  "not started": ["circle-large-outline", "Starts with your next message"],
  starting: ["loading~spin", "Starting"],
  running: ["pass", "Running"],
  failed: ["error", "Failed"],
};

const shown = (text: string): string => plainText(visible(text.replace(/\s+/g, " ").slice(0, 600)));

export async function manage(servers: McpServers): Promise<void> {
  if (!vscode.workspace.isTrusted)
    return void vscode.window.showInformationMessage("No MCP server starts in Restricted Mode.");
  await servers.refresh();
  const items: Item[] = [
    ...servers.all.map((server) => ({
      label: `$(${STATES[server.state][0]}) ${server.definition.id}`,
      description: shown(server.definition.source),
      detail: describe(server),
      act: () => manageOne(server),
    })),
    ...servers.problems.map(({ file, message }) => ({
      label: "$(warning) A definition cannot be used",
      detail: shown(message),
      // The list cuts a long message short.
      act: () => Promise.all([vscode.window.showErrorMessage(shown(message)), openSource(file)]),
    })),
    {
      label: "$(add) Add a Server…",
      detail: "Opens your settings. Tally also reads .vscode/mcp.json and .mcp.json.",
      act: () => openSource(undefined),
    },
  ];
  await choose(items, "MCP servers", "Choose a server");
}

async function choose(items: Item[], title: string, placeHolder: string): Promise<void> {
  await (await vscode.window.showQuickPick(items, { title, placeHolder }))?.act?.();
}

function describe(server: McpServer): string {
  const [, label] = STATES[server.state];
  if (server.state === "failed") return `${label}: ${shown(server.problem ?? "")}`;
  return server.state === "running" ? `${label}, ${plural(toolsOf(server).size, "tool")}` : label;
}

function manageOne(server: McpServer): Promise<void> {
  const { definition, state } = server;
  const isAllowed = state !== "needs approval" && state !== "declined";
  const start = state === "running" || state === "starting" ? "$(debug-restart) Restart" : "$(play) Start";
  const actions: (Item | false)[] = [
    { label: isAllowed ? start : "$(shield) Review and Allow…", act: () => restart(server, "if lacking") },
    isAdmitted(server) &&
      definition.inputs.length > 0 && {
        label: "$(key) Change Inputs…",
        act: () => restart(server, "for inputs"),
      },
    isAllowed &&
      definition.root !== undefined && {
        label: "$(circle-slash) Withdraw Approval",
        act: () => withdraw(server),
      },
    { label: "$(go-to-file) Open Definition", act: () => openSource(definition.file) },
    { label: "$(output) Show Log", act: () => serverOutput().show() },
  ];
  const tools = [...toolsOf(server)].map(([name, { description }]) => ({
    label: `$(tools) ${name}`,
    description: shown(description),
    act: () => copyName(name),
  }));
  const separator = {
    label: "Tools (choose one to copy its name)",
    kind: vscode.QuickPickItemKind.Separator,
  };
  const items = [...actions.filter((action) => !!action), separator, ...tools];
  return choose(items, `MCP server "${definition.id}"`, describe(server));
}

async function restart(server: McpServer, again: "if lacking" | "for inputs"): Promise<void> {
  const { id } = server.definition;
  await server.admit(again);
  if (!isAdmitted(server)) return;
  const progress = {
    location: vscode.ProgressLocation.Notification,
    title: `Starting the MCP server "${id}"…`,
  };
  await vscode.window.withProgress(progress, () => server.restart());
  if (server.state === "failed")
    throw new Error(`The MCP server "${id}" failed. ${visible(server.problem ?? "")}`);
  if (server.state === "running")
    void vscode.window.showInformationMessage(
      `The MCP server "${id}" is running, with ${plural(toolsOf(server).size, "tool")}.`,
    );
}

async function withdraw(server: McpServer): Promise<void> {
  await recordAnswer(server.definition, false);
  await server.checkApproval();
  void vscode.window.showInformationMessage(
    `The MCP server "${server.definition.id}" is stopped, and no longer approved.`,
  );
}

async function copyName(name: string): Promise<void> {
  await vscode.env.clipboard.writeText(name);
  vscode.window.setStatusBarMessage(`Copied ${name}`, 3000);
}
