import { parseArgs } from "node:util";
import { InputError } from "../agent/input-error";
import { recordAnswer } from "../mcp/approvals";
import { toolsOf } from "../mcp/catalog";
import type { McpHost } from "../mcp/host";
import type { McpServer } from "../mcp/server";
import { createServers, type McpServers } from "../mcp/servers";
import { quote, readable, visible } from "../text/quote";
import { requireFolder, rootNamed, WORKSPACE_FLAGS } from "./flags";
import { hasTerminal, readAnswer, tell, YES } from "./terminal";
import { EXIT } from "./usage";

const FLAGS = { ...WORKSPACE_FLAGS, "no-sandbox": { type: "boolean" } } as const;
const ACTIONS = { approve, withdraw, tools: listTools };

/** Without `onInterrupt` there is nobody to ask. What servers print is dropped, but for a failed one's error. */
export function mcpHost(root: string, modelKey: string | undefined, onInterrupt?: () => void): McpHost {
  const host: McpHost = {
    workspace: () => ({ roots: [root], trusted: true }),
    modelKey: () => Promise.resolve(modelKey),
    log: () => undefined,
  };
  if (!onInterrupt) return host;
  return {
    ...host,
    async confirm(question, { summary }) {
      tell(`\n${question}\n${summary}\ny: from now on. never: do not ask again. n: not now.`);
      const answer = (await readAnswer("Allow? [y/never/N] ", undefined, onInterrupt)) ?? "";
      return YES.test(answer) || (/^never$/i.test(answer) ? false : undefined);
    },
    async askFor({ id, description = id, password, options, default: draft = "" }, definition) {
      const choices = options ? ` (${options.join(", ")})` : "";
      const question = visible(`The MCP server "${definition.id}" asks for: ${description}${choices}: `);
      const how = password ? { isSecret: true } : { draft: visible(draft) };
      return readAnswer(question, undefined, onInterrupt, how);
    },
  };
}

export async function mcp(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: FLAGS });
  const [action, name] = positionals;
  const act = Object.entries(ACTIONS).find(([word]) => word === action)?.[1];
  if (positionals.length !== (act ? 2 : 0))
    throw new InputError("Use tally mcp, or tally mcp approve, withdraw or tools with a server's name.");
  const root = requireFolder("workspace", rootNamed(values.workspace));
  const servers = createServers(mcpHost(root, undefined, hasTerminal() ? () => undefined : undefined));
  try {
    await servers.refresh();
    if (!act) return list(servers, values.json);
    for (const { message } of servers.problems) tell(`Warning: ${readable(message)}`);
    const server = servers.all.find(({ definition }) => definition.id === name || definition.name === name);
    if (!server) throw new InputError(`There is no MCP server ${quote(name ?? "")}. tally mcp lists them.`);
    if (act === approve && server.definition.wantsSandbox && !values["no-sandbox"])
      throw new InputError(
        `"${server.definition.id}" asks for a sandbox, which Tally cannot give it. Add --no-sandbox to let it run without one.`,
      );
    await act(server);
    return EXIT.ok;
  } finally {
    await servers.close();
  }
}

function list({ all, problems }: McpServers, json = false): number {
  const servers = all.map(({ definition: { id, source, summary }, state }) => ({
    name: id,
    source,
    state: state === "not started" ? "allowed" : state,
    summary,
  }));
  const blocks = servers.map(
    ({ name, source, state, summary }) => `${name} (${source}): ${state}\n${summary.replace(/^/gm, "  ")}`,
  );
  if (json) console.log(JSON.stringify({ servers, problems: problems.map(({ message }) => message) }));
  else {
    console.log(
      visible(blocks.join("\n")) ||
        "No MCP server is set up in ~/.tally/mcp.json, .vscode/mcp.json or .mcp.json.",
    );
    for (const { message } of problems) tell(`tally: ${readable(message)}`);
  }
  return problems.length > 0 ? EXIT.failed : EXIT.ok;
}

function requireWorkspaceServer({ definition: { id, approvalScope, source } }: McpServer): void {
  if (!approvalScope)
    throw new InputError(`"${id}" is your own and needs no approval. To turn it off, edit ${source}.`);
}

async function approve(server: McpServer): Promise<void> {
  requireWorkspaceServer(server);
  const { id, summary } = server.definition;
  await recordAnswer(server.definition, true);
  console.log(`Approved the MCP server "${id}", for as long as it stays like this:\n${summary}`);
}

async function withdraw(server: McpServer): Promise<void> {
  requireWorkspaceServer(server);
  await recordAnswer(server.definition, false);
  console.log(`The MCP server "${server.definition.id}" is no longer approved.`);
}

async function listTools(server: McpServer): Promise<void> {
  await server.admit("if lacking");
  await server.start();
  const { definition, state, problem = `Its state is "${state}".` } = server;
  if (state !== "running") throw new Error(`The MCP server "${definition.id}" is not running. ${problem}`);
  console.log([...toolsOf(server).keys()].join("\n"));
}
