import { LEAST_USEFUL_WINDOW } from "../../context/window";
import { askUserTool } from "../../tools/ask-user";
import { delegateTool } from "../../tools/delegate";
import type { Tool } from "../../tools/tool";
import { webFetchTool } from "../../tools/web-fetch";
import type { Session } from "../session";
import { mcpToolsOf } from "./mcp-tools";

const SPARED_IN_SMALL_WINDOW: Tool[] = [delegateTool, askUserTool, webFetchTool];

/** All that the model may call: the agent's own tools, and then those of the MCP servers. */
export function offeredTools(session: Session, windowTokens: number): Tool[] {
  const own = session.agent.tools
    .filter((tool) => windowTokens >= LEAST_USEFUL_WINDOW || !SPARED_IN_SMALL_WINDOW.includes(tool))
    .map((tool) => (tool === delegateTool && session.subagentKinds?.tool) || tool);
  return [...own, ...mcpToolsOf(session)];
}
