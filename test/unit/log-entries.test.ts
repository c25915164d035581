import assert from "node:assert/strict";
import { logEntryOf, ownWords } from "../../src/editor/log-entries";
import { startAgent, TEST_KEY } from "../support/agent";
import { call, run } from "../support/model-server";
import { cleanUp } from "../support/scratch";

describe("the log", () => {
  afterEach(cleanUp);

  for (const provider of ["anthropic", "openai"])
    it(`tells of requests, retries, failures and ends on ${provider}, with nothing that anyone said`, async () => {
      const agent = await startAgent({ provider, files: { "a.txt": "PRIVATE file" } });
      const refusal = (status) => ({ status, message: `Bad input PRIVATE ${TEST_KEY}` });
      await agent.task(
        [
          refusal(529),
          { text: "PRIVATE reply", calls: [call("read_file", { path: "a.txt" })] },
          run("echo PRIVATE; exit 1"),
          refusal(400),
        ],
        { prompt: "PRIVATE prompt" },
      );
      assert.match(agent.events("task_end")[0].message, /PRIVATE/);
      const text = agent.chat.events.flatMap((event) => logEntryOf(event)?.join(" ") ?? []).join("\n");
      for (const line of [
        /^info Turn 1: request of about \d+ tokens/m,
        /^warn Turn 1: attempt 1 failed.*529/m,
        /^info Turn 2: reply after \d+ ms \(tool_use\)/m,
        /^info run_command: command_failed/m,
        /^error Task ended: error\. The server refused the request.*400/m,
      ])
        assert.match(text, line);
      assert.doesNotMatch(text, new RegExp(`PRIVATE|${TEST_KEY}`));
    });

  it("leaves out of a message what it quotes, and keeps its addresses", () => {
    assert.equal(ownWords('No skill "a \\" b: c" here.'), 'No skill "…" here.');
    assert.equal(
      ownWords("Cannot reach http://127.0.0.1:1 (EPIPE)."),
      "Cannot reach http://127.0.0.1:1 (EPIPE).",
    );
    assert.equal(ownWords("没有技能“a”：原话"), "没有技能“…”: […]");
    assert.equal(ownWords("Server error: 500"), "Server error: 500 […]");
  });
});
