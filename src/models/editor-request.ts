import type { MessageBlock, RequestBody, ResultPart } from "./model";

type EditorContent = { type: "text"; value: string } | { type: "image"; mimeType: string; data: string };

export type EditorPart =
  | EditorContent
  | { type: "toolCall"; callId: string; name: string; input: object }
  | { type: "toolResult"; callId: string; content: EditorContent[] };

/** The arguments of `LanguageModelChat.sendRequest`, as JSON. */
export interface EditorRequest {
  model: string;
  tools?: { name: string; description: string; inputSchema: object }[];
  messages: { role: "user" | "assistant"; content: EditorPart[] }[];
}

/** The editor's API has no system role, thinking, cache markers, error flag or parameters that every model knows. */
export function editorRequest({ model, system, tools, messages }: RequestBody): EditorRequest {
  return {
    model,
    tools: tools?.map(({ name, description, input_schema }) => ({
      name,
      description,
      inputSchema: input_schema,
    })),
    messages: [{ role: "user", content: system } as const, ...messages]
      .map(({ role, content }) => ({ role, content: content.flatMap(partsOf) }))
      .filter(({ content }) => content.length > 0),
  };
}

function partsOf(block: MessageBlock): EditorPart[] {
  switch (block.type) {
    case "text":
    case "image":
      return [contentOf(block)];
    case "tool_use":
      return [{ type: "toolCall", callId: block.id, name: block.name, input: block.input }];
    case "tool_result": {
      const parts: ResultPart[] =
        typeof block.content === "string" ? [{ type: "text", text: block.content }] : block.content;
      return [{ type: "toolResult", callId: block.tool_use_id, content: parts.map(contentOf) }];
    }
    case "thinking":
    case "redacted_thinking":
      return [];
  }
}

function contentOf(part: ResultPart): EditorContent {
  return part.type === "text"
    ? { type: "text", value: part.text }
    : { type: "image", mimeType: part.source.media_type, data: part.source.data };
}
