import { askUserTool } from "../../tools/ask-user";
import { delegateTool } from "../../tools/delegate";
import type { Tool } from "../../tools/tool";
import { webFetchTool } from "../../tools/web-fetch";
import type { Session } from "../session";
import { listKinds } from "../subagents/kinds";
import { mcpToolsOf } from "./mcp-tools";

/** Below this, every tool's description takes room that the work needs. */
const SMALL_WINDOW = 16_384;
const SPARED_IN_SMALL_WINDOW: Tool[] = [delegateTool, askUserTool, webFetchTool];

/** All that the model may call: the agent's own tools, and then those of the MCP servers. */
export function offeredTools(session: Session, windowTokens: number): Tool[] {
  const listed = listKinds(session.subagentKinds ?? []);
  const own = session.agent.tools
    .filter((tool) => windowTokens >= SMALL_WINDOW || !SPARED_IN_SMALL_WINDOW.includes(tool))
    .map((tool) =>
      tool === delegateTool && listed
        ? { ...tool, spec: { ...tool.spec, description: `${tool.spec.description}\n${listed}` } }
        : tool,
    );
  return [...own, ...mcpToolsOf(session)];
}
