import * as vscode from "vscode";
import { recordAnswer } from "../../mcp/approvals";
import { toolsOf } from "../../mcp/catalog";
import { isAdmitted, isApproved, type McpServer, type ServerState } from "../../mcp/server";
import type { McpServers } from "../../mcp/servers";
import { oneLine, startOf } from "../../text/clip";
import { tCount } from "../../text/l10n";
import { readable, visible } from "../../text/quote";
import { mcpLog } from "../log";
import { plainLabel } from "../plain-text";
import { openSource } from "./dialogs";

interface Item extends vscode.QuickPickItem {
  act?(): unknown;
}

const STATES: Record<ServerState, [icon: string, label: string]> = {
  "needs approval": ["shield", vscode.l10n.t("Needs your approval")],
  declined: ["circle-slash", vscode.l10n.t("Not allowed")],
  "needs input": ["key", vscode.l10n.t("Needs an input")],
  "not started": ["circle-large-outline", vscode.l10n.t("Starts with your next message")],
  starting: ["loading~spin", vscode.l10n.t("Starting")],
  running: ["pass", vscode.l10n.t("Running")],
  failed: ["error", vscode.l10n.t("Failed")],
};

const shown = (text: string): string => plainLabel(startOf(oneLine(text), 600));

export async function manage(servers: McpServers): Promise<void> {
  if (!vscode.workspace.isTrusted)
    return void vscode.window.showInformationMessage(
      vscode.l10n.t("No MCP server starts in Restricted Mode."),
    );
  await servers.refresh();
  const items: Item[] = [
    ...servers.all.map((server) => ({
      label: `$(${STATES[server.state][0]}) ${server.definition.id}`,
      description: shown(server.definition.source),
      detail: describe(server),
      act: () => manageOne(server),
    })),
    ...servers.problems.map(({ file, message }) => ({
      label: `$(warning) ${vscode.l10n.t("A definition cannot be used")}`,
      detail: shown(readable(message)),
      // The list cuts a long message short.
      act: () => Promise.all([vscode.window.showErrorMessage(shown(readable(message))), openSource(file)]),
    })),
    {
      label: `$(add) ${vscode.l10n.t("Add a Server…")}`,
      detail: vscode.l10n.t("Opens your settings. Tally also reads .vscode/mcp.json and .mcp.json."),
      act: () => openSource(undefined),
    },
  ];
  await choose(items, vscode.l10n.t("MCP servers"), vscode.l10n.t("Choose a server"));
}

async function choose(items: Item[], title: string, placeHolder: string): Promise<void> {
  await (await vscode.window.showQuickPick(items, { title, placeHolder }))?.act?.();
}

function describe(server: McpServer): string {
  const [, label] = STATES[server.state];
  if (server.state === "failed") return vscode.l10n.t("Failed: {0}", shown(readable(server.problem ?? "")));
  return server.state === "running"
    ? tCount(toolsOf(server).size, "Running, {0} tool", "Running, {0} tools")
    : label;
}

function manageOne(server: McpServer): Promise<void> {
  const { definition, state } = server;
  const isAllowed = isApproved(server);
  const start =
    state === "running" || state === "starting"
      ? `$(debug-restart) ${vscode.l10n.t("Restart")}`
      : `$(play) ${vscode.l10n.t("Start")}`;
  const actions: (Item | false)[] = [
    {
      label: isAllowed ? start : `$(shield) ${vscode.l10n.t("Review and Allow…")}`,
      act: () => restart(server, "if lacking"),
    },
    isAdmitted(server) &&
      definition.inputs.length > 0 && {
        label: `$(key) ${vscode.l10n.t("Change Inputs…")}`,
        act: () => restart(server, "for inputs"),
      },
    isAllowed &&
      definition.approvalScope !== undefined && {
        label: `$(circle-slash) ${vscode.l10n.t("Withdraw Approval")}`,
        act: () => withdraw(server),
      },
    { label: `$(go-to-file) ${vscode.l10n.t("Open Definition")}`, act: () => openSource(definition.file) },
    { label: `$(output) ${vscode.l10n.t("Show Log")}`, act: () => mcpLog().show() },
  ];
  const tools = [...toolsOf(server)].map(([name, { description }]) => ({
    label: `$(tools) ${name}`,
    description: shown(description),
    act: () => copyName(name),
  }));
  const separator = {
    label: vscode.l10n.t("Tools (choose one to copy its name)"),
    kind: vscode.QuickPickItemKind.Separator,
  };
  const items = [...actions.filter((action) => !!action), separator, ...tools];
  return choose(items, vscode.l10n.t('MCP server "{0}"', definition.id), describe(server));
}

async function restart(server: McpServer, again: "if lacking" | "for inputs"): Promise<void> {
  const { id } = server.definition;
  await server.admit(again);
  if (!isAdmitted(server)) return;
  const progress = {
    location: vscode.ProgressLocation.Notification,
    title: vscode.l10n.t('Starting the MCP server "{0}"…', id),
  };
  await vscode.window.withProgress(progress, () => server.restart());
  if (server.state === "failed")
    throw new Error(vscode.l10n.t('The MCP server "{0}" failed. {1}', id, visible(server.problem ?? "")));
  if (server.state === "running")
    void vscode.window.showInformationMessage(
      tCount(
        toolsOf(server).size,
        'The MCP server "{1}" is running, with {0} tool.',
        'The MCP server "{1}" is running, with {0} tools.',
        id,
      ),
    );
}

async function withdraw(server: McpServer): Promise<void> {
  await recordAnswer(server.definition, false);
  await server.checkApproval();
  void vscode.window.showInformationMessage(
    vscode.l10n.t('The MCP server "{0}" is stopped, and no longer approved.', server.definition.id),
  );
}

async function copyName(name: string): Promise<void> {
  await vscode.env.clipboard.writeText(name);
  vscode.window.setStatusBarMessage(vscode.l10n.t("Copied {0}", name), 3000);
}
