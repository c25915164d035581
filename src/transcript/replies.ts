import type { ReplyBlock, ToolCall } from "./events";

export function callsOf(reply: { content: ReplyBlock[]; discarded: boolean }): ToolCall[] {
  return reply.discarded ? [] : reply.content.filter((block) => block.type === "tool_use");
}

export function textOf(reply: { content: ReplyBlock[] }): string {
  return reply.content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");
}
