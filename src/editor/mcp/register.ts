import * as vscode from "vscode";
import { SETTING } from "../../mcp/definitions";
import { isObject } from "../../mcp/schema";
import { createServers, type McpServers } from "../../mcp/servers";
import { mcpLog } from "../log";
import { showError } from "../plain-text";
import { validSettings } from "../settings";
import { openFolders } from "../workspace";
import { askFor, confirm } from "./dialogs";
import { manage } from "./manage";

/** The window's servers. None starts before a task, or before the user asks. */
export function registerMcp({ secrets, subscriptions }: vscode.ExtensionContext): McpServers {
  const servers = createServers({
    workspace() {
      const [first, ...others] = openFolders();
      return first === undefined
        ? undefined
        : { roots: [first, ...others], trusted: vscode.workspace.isTrusted };
    },
    setting() {
      // Only the user's own value: a workspace's servers need approval.
      const own = vscode.workspace.getConfiguration().inspect(SETTING)?.globalValue;
      return isObject(own) ? own : undefined;
    },
    modelKey: async () => (await validSettings(secrets))?.endpoint.key,
    confirm,
    askFor: (input, definition, afresh) => askFor(secrets, input, definition, afresh),
    log: (id, line) => mcpLog().info(`${id}: ${line}`),
  });
  subscriptions.push(
    { dispose: () => void servers.close() },
    vscode.commands.registerCommand("tally.manageMcpServers", () => manage(servers).catch(showError)),
  );
  return servers;
}
