// The least that an agent on the SDK can do: no log, no permissions and no status.
import { readFile } from "node:fs/promises";
import Anthropic from "@anthropic-ai/sdk";

const [baseURL, model, prompt] = process.argv.slice(2);
const client = new Anthropic({ baseURL, apiKey: "made-up-key" });
const input_schema = { type: "object", properties: { path: { type: "string" } } };
const tools = [{ name: "read_file", description: "Read a file.", input_schema }];
const messages = [{ role: "user", content: prompt }];
for (;;) {
  const { content } = await client.messages
    .stream({ model, max_tokens: 8192, tools, messages })
    .finalMessage();
  const call = content.find(({ type }) => type === "tool_use");
  if (!call) break;
  const result = {
    type: "tool_result",
    tool_use_id: call.id,
    content: await readFile(call.input.path, "utf8"),
  };
  messages.push({ role: "assistant", content }, { role: "user", content: [result] });
}
