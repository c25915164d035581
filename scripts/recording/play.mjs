// Run by ../recording.ts. It is JavaScript because the tests' scripted model has no types.
import assert from "node:assert/strict";
import { homedir } from "node:os";
import { join } from "node:path";
import { receiptAsMarkdown } from "../../src/block/receipt-text";
import { startAgent } from "../../test/support/agent";
import { FILES, PROMPT, REPLIES } from "./task.mjs";

const agent = await startAgent({
  files: FILES,
  root: join(homedir(), "shop"),
  file: join(homedir(), "chat.jsonl"),
  settings: { model: "scripted" },
});
try {
  // This also audits the chat, and rebuilds each of its requests.
  await agent.task(REPLIES, { prompt: PROMPT });
  const [{ receipt }] = agent.events("task_end");
  assert.equal(receipt.verdict, "verified");
  console.log([...agent.server.requests.map(({ block }) => block), receiptAsMarkdown(receipt)].join("\n\n"));
} finally {
  await agent.chat.close();
  await agent.server.close();
}
