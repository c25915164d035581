// What particular servers demand beyond their protocol, in the words that their users have reported.
// Each takes a request and what the server has given so far, and returns its refusal.

const replies = ({ messages }) => messages.filter(({ role }) => role === "assistant");
const hasResults = ({ role, content }) => role === "tool" || content?.[0]?.type === "tool_result";

export const VENDOR_RULES = {
  gpt: ({ body, url }) =>
    url.includes("/chat/completions") &&
    body.tools &&
    `Function tools with reasoning_effort are not supported for ${body.model} in /v1/chat/completions. To use function tools, use /v1/responses.`,
  unverified: ({ body }) =>
    body.reasoning?.summary && "Your organization must be verified to generate reasoning summaries.",
  mistral: ({ body: { messages } }) =>
    messages.some(({ role }, at) => role === "user" && messages[at - 1]?.role === "tool")
      ? "Unexpected role 'user' after role 'tool'"
      : messages.some(({ tool_call_id: id }) => id && !/^[a-zA-Z0-9]{9}$/.test(id)) &&
        "Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9.",
  /** As in Mistral's open template, calls and their results are not counted. */
  alternating: ({ body: { messages } }) =>
    messages
      .filter((message) => message.role !== "system" && !hasResults(message))
      .filter(({ tool_calls, content }) => !tool_calls && !content.at(-1)?.input)
      .some(({ role }, at) => (role === "user") !== (at % 2 === 0)) &&
    "Conversation roles must alternate user/assistant/user/assistant/...",
  "gemma 2": ({ body }) => body.messages[0].role === "system" && "System role not supported",
  deepseek: ({ body }) =>
    replies(body).some(({ reasoning_content }) => !reasoning_content) &&
    "The `reasoning_content` in the thinking mode must be passed back to the API.",
  gemini: ({ body }) =>
    replies(body).some(
      ({ tool_calls }) => tool_calls && !tool_calls[0].extra_content?.google.thought_signature,
    ) && "Function call is missing a thought_signature in functionCall parts.",
  aws: ({ headers }) =>
    headers.authorization &&
    headers["x-api-key"] && [401, "request must not include both 'authorization' and 'x-api-key' headers"],
  workspaces: ({ headers }) =>
    !headers["anthropic-workspace-id"] &&
    "anthropic-workspace-id is required when authenticating with this key",
  azure: ({ headers, url }) =>
    !url.includes("/v1/") && !(headers["api-key"] && url.includes("?api-version=")) && [401, "Access denied"],
};
