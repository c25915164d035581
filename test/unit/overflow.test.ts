import assert from "node:assert/strict";
import { readPage, readPages, size, startSmall } from "../support/long-chats";
import { call, calls } from "../support/model-server";
import { cleanUp } from "../support/scratch";

describe("an overflow", () => {
  afterEach(cleanUp);

  for (const [status, message, window] of [
    [400, "prompt is too long: 13000 tokens > 12288 maximum", 12_288],
    [400, "input length and `max_tokens` exceed context limit: 9000 + 8192 > 12288", 12_288],
    [400, '{"type":"exceed_context_size_error","n_prompt_tokens":13000,"n_ctx":12288}', 12_288],
    [
      400,
      "The number of tokens to keep is greater than the context length (n_keep: 13000 >= n_ctx: 12288)",
      12_288,
    ],
    [400, "This model's maximum context length is 12288 tokens. However, you requested 13000", 12_288],
    [400, "Your request exceeded model token limit: 12288", 12_288],
    [400, "prompt is too long"],
    [413, "Request too large"],
  ]) {
    it(`leads to a compaction and one retry: ${message}`, async () => {
      const agent = await startSmall({ window: 200_000 });
      assert.equal((await agent.task([...readPages(8), { status, message }, "Done."])).reason, "done");
      const [refused, retried] = agent.turns().slice(-2);
      assert.ok(size(retried) < 0.65 * size(refused));
      const learnt = agent.events("epoch").at(-1).window.tokens;
      assert.ok(window ? learnt === window : learnt < size(refused) * 1.1, String(learnt));

      const end = await agent.task([
        { status, message },
        { status, message },
      ]);
      assert.equal(end.reason, "context_full");
      assert.match(end.message, /Start a new chat/);
    });
  }

  it("gets its retry on the last turn allowed, and no more", async () => {
    const agent = await startSmall({ settings: { maxTurns: 2 } });
    const end = await agent.task([...readPages(1), { status: 413 }, ...readPages(1, 1)]);
    assert.equal(end.reason, "max_turns");
    assert.match(agent.line("urgency"), /^this is the last turn/);
  });

  it("teaches the window in full too, where only the room for the reply was too large", async () => {
    const agent = await startSmall({
      window: 8192,
      settings: { model: "local", profile: {}, contextMode: "full" },
    });
    assert.equal((await agent.task([readPage(0), "Done."])).reason, "done");
    assert.deepEqual([agent.server.overflows, agent.views()], [1, []]);
  });

  it("gets its retry on the last turn allowed, and no more", async () => {
    const agent = await startSmall({ settings: { maxTurns: 2 } });
    const end = await agent.task([...readPages(1), { status: 413 }, ...readPages(1, 1)]);
    assert.equal(end.reason, "max_turns");
    assert.match(agent.line("urgency"), /^this is the last turn/);
  });

  it("teaches the window once, even when one result is larger than it", async () => {
    const agent = await startSmall({
      settings: { model: "local", profile: {} },
      files: { "big.txt": "Some words.\n".repeat(1900).replaceAll("Some", "Some more of the many") },
    });
    const steps = [calls(call("read_file", { path: "big.txt" }), ...readPages(4)), ...readPages(25), "Done."];
    assert.equal((await agent.task(steps)).reason, "done");
    await agent.reopen();
    await agent.task([...readPages(12), "Done."]);
    assert.equal(agent.server.overflows, 1);
  });
});
