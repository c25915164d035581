import { quote } from "../text/quote";
import { restoreTags } from "../text/tags";
import { type ToolContext, ToolError } from "../tools/tool";
import type { ToolCall } from "../transcript/events";
import { toolsOf } from "./catalog";
import { toolPrefix } from "./names";
import { readResult } from "./result";
import { acceptableSchema, type Json, mapStrings } from "./schema";
import type { McpServer } from "./server";

/** Runs a call of a tool that the epoch lists. The server checks the input. */
export async function callMcpTool(
  servers: McpServer[],
  call: Pick<ToolCall, "name" | "input">,
  context: ToolContext,
): Promise<string> {
  const server = servers.find(({ definition }) => call.name.startsWith(toolPrefix(definition.id)));
  const send = await server?.reach(context.signal);
  const tool = server && toolsOf(server).get(call.name);
  if (!send || !tool)
    throw new ToolError("unavailable", `${quote(call.name)} is no longer offered.`, "Go on without it.");
  const input = inputFor(tool.inputSchema, call.input);
  await context.permit({
    effect: "mcp",
    name: call.name,
    server: server.definition.id,
    tool: tool.name,
    input: JSON.stringify(input, undefined, 2),
  });
  // Files that change during the call count as changed by the agent, as during a command.
  const span = await context.recordWork({ line: "", cwd: context.workspace.roots[0] });
  const result = await send(tool, input).finally(() => span.end());
  return readResult(result, context);
}

function inputFor(original: unknown, given: Json): Json {
  const { schema, fields } = acceptableSchema(original);
  // Many models write null for a field that they mean to leave out.
  const takesNull = (name: string): boolean =>
    /null/.test(JSON.stringify((schema.properties as Json)[name]) ?? "") ||
    ((schema.required ?? []) as string[]).includes(name);
  return Object.fromEntries(
    Object.entries(mapStrings(given, restoreTags))
      .filter(([name, value]) => value !== null || takesNull(name))
      .map(([name, value]) => [fields.get(name) ?? name, value]),
  );
}
