import type { Message, MessageBlock, RequestBody } from "./model";

// For servers that take no user message after another one, or after a tool's result. Old requests are rebuilt through
// this file, so every word is part of the encoding.

/** Stands between a tool's result and what the user says or shows next. */
export const BRIDGE = "I have the results.";
const FROM_THE_HARNESS = /^<(agent_status|tally_notice)>/;

const holdsResults = ({ content }: Message): boolean => content.some(({ type }) => type === "tool_result");

/** The harness's own text joins the message before it. The user's words never go into a result, where they would be data. */
export function withStrictRoles(messages: Message[]): Message[] {
  const fitted: Message[] = [];
  for (const message of messages) {
    const last = fitted.at(-1);
    if (last?.role !== "user" || message.role !== "user") fitted.push(message);
    else if (!holdsResults(last))
      fitted.splice(-1, 1, { ...last, content: [...last.content, ...message.content] });
    else if (isHarnessText(message) && !holdsImages(last))
      fitted.splice(-1, 1, withText(last, message.content));
    else fitted.push({ role: "assistant", content: [{ type: "text", text: BRIDGE }] }, message);
  }
  return fitted;
}

/** Which message the status block joins. */
export function placeOfBlock({ messages }: RequestBody): "result" | "user" {
  return withStrictRoles(messages).slice(-1).some(holdsResults) ? "result" : "user";
}

/** On some protocols they follow the results in a message of their own, and the block would not be last. */
function holdsImages({ content }: Message): boolean {
  return content.some((block) => block.type === "tool_result" && typeof block.content !== "string");
}

function isHarnessText({ content }: Message): boolean {
  return content.every((block) => block.type === "text" && FROM_THE_HARNESS.test(block.text));
}

function withText({ role, content }: Message, added: MessageBlock[]): Message {
  const text = added.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n\n");
  const extend = (block: MessageBlock): MessageBlock =>
    block.type === "tool_result" ? { ...block, content: `${block.content as string}\n\n${text}` } : block;
  return { role, content: [...content.slice(0, -1), ...content.slice(-1).map(extend)] };
}
