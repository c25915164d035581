import { callMcpTool } from "../../mcp/call";
import { catalogOf, MAX_TOOLS, toolsOf } from "../../mcp/catalog";
import { isMcpTool, toolPrefix } from "../../mcp/names";
import { acceptableSchema } from "../../mcp/schema";
import type { McpServer } from "../../mcp/server";
import { loadRules } from "../../rules/file";
import { quote } from "../../text/quote";
import { TOOL_FIELDS } from "../../tools/registry";
import type { Tool } from "../../tools/tool";
import type { ToolSpec } from "../../transcript/events";
import { currentWindow } from "../current-settings";
import type { Hooks } from "../hooks";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";

const WINDOW_SHARE = 1 / 4;
const HOW_TO_MANAGE = 'Use "Tally: Manage MCP Servers", or tally mcp on the command line.';

export const offerMcp: Hooks = {
  beforeTurn: ({ session, settings, isFirst, signal }) =>
    isFirst && !session.parent && session.agent.usesMcp
      ? offerMcpTools(session, settings, signal)
      : undefined,
  beforeCall: ({ session }) => hideMcpSecrets(session),
};

export function mcpToolsOf(session: Session): Tool[] {
  const asTool = (spec: ToolSpec): Tool => ({
    spec,
    effect: "run",
    run: (input, context) => callMcpTool(session.host.mcp?.all ?? [], { name: spec.name, input }, context),
  });
  return mcpSpecsOf(session).map(asTool);
}

/** Until its first task has looked, a reopened chat has the tools that it had. */
function mcpSpecsOf({ agent, mcpOffer, state }: Session): ToolSpec[] {
  if (!agent.usesMcp) return [];
  return mcpOffer?.specs ?? state.lastEpoch?.tools.filter(({ name }) => isMcpTool(name)) ?? [];
}

/** Settles the MCP tools for a task. They stay the same throughout it, whatever their servers do. */
async function offerMcpTools(session: Session, settings: AgentSettings, signal: AbortSignal): Promise<void> {
  const { host, log } = session;
  let isWaiting = false;
  await host.mcp?.prepare(signal, () => {
    isWaiting = true;
    host.onActivity?.("starting_mcp");
  });
  if (isWaiting) host.onActivity?.();
  signal.throwIfAborted();
  hideMcpSecrets(session);

  const all = host.mcp?.all ?? [];
  const aboutServers = (): string[] => [
    ...(host.mcp?.problems ?? []).map(({ message }) => message),
    ...(host.mcp?.all ?? []).flatMap((server) => warningAbout(server) ?? []),
  ];
  const fixable = aboutServers();
  const maxTokens = currentWindow(session, settings).tokens * WINDOW_SHARE;
  const { specs, cut } = catalogOf(all, mcpSpecsOf(session), maxTokens, (text) => log.redact(text));
  const warnings = [
    ...fixable,
    ...cut.map(
      ({ id, offered, total }) =>
        `Only ${offered} of the ${total} tools of the MCP server "${id}" are offered: all servers together get ${MAX_TOOLS} tools and a quarter of the context window. Name those that you need in its "tools".`,
    ),
    ...(specs.length > 0 ? await idleCounters(all, host.workspace.roots[0]) : []),
  ];
  for (const warning of warnings)
    if (!session.mcpOffer?.warnings.includes(warning))
      host.onWarning?.(
        warning,
        fixable.includes(warning) ? () => aboutServers().includes(warning) : undefined,
      );
  session.mcpOffer = { specs, warnings };
}

/** The user may give a server a new secret at any time. */
export function hideMcpSecrets({ host, log }: Session): void {
  for (const secret of host.mcp?.secrets() ?? []) log.hide(secret);
}

function warningAbout({
  definition: { id, source, wantsSandbox },
  state,
  problem,
}: McpServer): string | undefined {
  switch (state) {
    case "needs approval":
      return `The MCP server "${id}" in ${source} was not started, as it needs your approval${wantsSandbox ? " to run without the sandbox that it asks for" : ""}. ${HOW_TO_MANAGE}`;
    case "needs input":
      return `The MCP server "${id}" in ${source} was not started, as one of its inputs got no answer.`;
    case "starting":
      return `The MCP server "${id}" is still starting. The task goes on, and your next message will get its tools.`;
    case "failed":
      return `The MCP server "${id}" in ${source} failed. ${problem}`;
    default:
      return undefined;
  }
}

/** The rules file is checked without the servers, and a slip in a name would leave a limit that never applies. */
async function idleCounters(servers: McpServer[], root: string): Promise<string[]> {
  const loaded = await loadRules(root, TOOL_FIELDS);
  const counters = "rules" in loaded ? loaded.rules.counters : [];
  return counters.flatMap(({ name, tool, match }) => {
    const server = servers.find(({ definition }) => tool.startsWith(toolPrefix(definition.id)));
    if (!isMcpTool(tool) || (server && !server.tools)) return [];
    const listed = server && toolsOf(server).get(tool);
    if (!listed) return `The counter ${quote(name)} counts nothing, as no MCP server offers ${quote(tool)}.`;
    const { fields } = acceptableSchema(listed.inputSchema);
    return Object.keys(match)
      .filter((field) => !fields.has(field))
      .map(
        (field) => `The counter ${quote(name)} matches ${quote(field)}, which is not an input of ${tool}.`,
      );
  });
}
