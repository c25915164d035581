import assert from "node:assert/strict";
import { stopClock } from "../../eval/clock";
import { readPage, readPages, startSmall, WINDOW } from "../support/long-chats";
import { call, calls } from "../support/model-server";
import { breakpointCache, totalOf } from "../support/prompt-cache";
import { cleanUp, onCleanup } from "../support/scratch";

const talk = (count) =>
  Array.from({ length: count }, (_, n) => ({
    text: `Thought ${n}. ${"More words. ".repeat(150)}`,
    calls: [readPage(n)],
  }));
const lastSummary = (agent) => agent.views().at(-1).summary;
const haveTools = (agent) => agent.summaryRequests().map(({ body }) => !!body.tools);

/** Each request for a summary, with the request before it. */
const withLastTurns = (agent) =>
  agent
    .summaryRequests()
    .map((each) => [each, agent.server.requests[agent.server.requests.indexOf(each) - 1]]);

/** A chat that `/compact` needs a summary for. */
async function startTalked(options = {}) {
  const agent = await startSmall({ window: 200_000, server: { cache: breakpointCache() }, ...options });
  await agent.task([...talk(12), "Done."]);
  return agent;
}

describe("the request for a summary", () => {
  afterEach(cleanUp);

  for (const settings of [
    { model: "claude-sonnet-5-6", strategy: "auto", effort: "high" },
    { model: "claude-sonnet-5-6", strategy: "replace" },
    { model: "claude-sonnet-5-6", strategy: "off" },
    { model: "claude-opus-4-6", strategy: "auto" },
  ]) {
    it(`reads all that the chat has cached and writes nothing, with ${Object.values(settings)}`, async () => {
      const agent = await startSmall({ settings, server: { cache: breakpointCache() } });
      await agent.task([...talk(20), "Done."]);
      assert.ok(agent.summaryRequests().length > 1);
      for (const [{ usage }, last] of withLastTurns(agent)) {
        assert.equal(usage.cache_read_input_tokens, totalOf(last.usage) - last.usage.input_tokens);
        assert.equal(usage.cache_creation_input_tokens, 0);
        assert.ok(usage.input_tokens < 300);
      }
      assert.match(lastSummary(agent).text, /The pages were read/);
      assert.ok(agent.events("epoch").at(-1).usage.cacheRead > WINDOW / 2);
    });
  }

  for (const [provider, model, rules] of [
    ["openai", "local", []],
    ["openai", "local", ["mistral"]],
    ["openai", "local", ["alternating", "gemma 2"]],
    ["openai", "local", ["deepseek"]],
    ["openai", "local", ["gemini"]],
    ["openai", "gpt-5.6", ["gpt"]],
    ["openai-responses", "gpt-5", []],
    ["anthropic", "local", ["alternating"]],
  ]) {
    it(`begins with the last turn's, on ${provider} as ${[model, ...rules]}, and asks as the user`, async () => {
      const agent = await startSmall({
        provider,
        settings: { model, strategy: "append" },
        server: { rules, window: WINDOW },
      });
      await agent.task([...talk(12), "Done."]);
      const itemsOf = ({ body }) => body.messages ?? body.input;
      const prefixOf = (request, length) =>
        JSON.stringify([request.url, request.body.tools, itemsOf(request).slice(0, length)], (key, value) =>
          /^(cache_control|prompt_cache_breakpoint)$/.test(key) ? undefined : value,
        );
      assert.ok(agent.summaryRequests().length > 0);
      for (const [summary, last] of withLastTurns(agent)) {
        const { length } = itemsOf(last);
        assert.equal(prefixOf(summary, length), prefixOf(last, length));
        assert.equal(itemsOf(summary).at(-1).role, "user");
        assert.doesNotMatch(JSON.stringify(itemsOf(summary).at(-1)), /tool_result/);
      }
      assert.deepEqual([agent.server.overflows, lastSummary(agent).failure], [0, undefined]);
    });
  }

  const write = call("write_file", { path: "page0.txt", content: "gone" });
  for (const [what, reply] of [
    ["calls a tool", { text: "Let me see.", calls: [write] }],
    ["writes a call as text", '<tool_call>{"name": "read_file", "arguments": {"path": "a"}}</tool_call>'],
    ["only thinks", { thinking: "Hm.", stop: "max_tokens" }],
    ["is refused", { status: 400, message: "prompt is too long" }],
  ]) {
    it(`is made again without tools if the reply ${what}, and all is paid for`, async () => {
      const agent = await startTalked();
      agent.server.onSideRequest = ({ body }) => (body.tools ? reply : "The real notes.");
      const { usage } = await agent.chat.compact("");
      assert.deepEqual(haveTools(agent), [true, false]);
      assert.equal(lastSummary(agent).narrative, "The real notes.");
      assert.match(agent.read("page0.txt"), /^marker0x/);
      const billed = agent.summaryRequests().flatMap((each) => (each.usage ? totalOf(each.usage) : []));
      assert.equal(
        usage.input + usage.cacheRead + usage.cacheWrite,
        billed.reduce((a, b) => a + b),
      );
    });
  }

  it("reads the cache after an overflow, as the request before that one did fit", async () => {
    const agent = await startTalked();
    await agent.task([calls(...readPages(8, 20)), { status: 400, message: "prompt is too long" }, "Done."]);
    const [{ body, usage }, ...more] = agent.summaryRequests();
    assert.deepEqual([!!body.tools, more], [true, []]);
    assert.ok(usage.cache_read_input_tokens > 0.95 * totalOf(usage));
  });

  it("stands on its own when the window turns out too small for what is cached", async () => {
    const agent = await startTalked();
    await agent.task([{ status: 400, message: "prompt is too long: 30000 tokens > 16384 maximum" }, "Done."]);
    assert.deepEqual(haveTools(agent), [false]);
  });

  for (const [what, change] of [
    ["another model", (agent) => (agent.settings.model = "claude-opus-4-6")],
    ["another effort", (agent) => (agent.settings.effort = "low")],
    ["a long pause", (_, clock) => clock.advance(301_000)],
    [
      "a reply that shows no cache",
      (agent) =>
        agent.task([{ text: "So.", usage: { cache_read_input_tokens: 0, cache_creation_input_tokens: 0 } }]),
    ],
  ]) {
    it(`does not send the whole chat at the full price after ${what}`, async () => {
      const clock = stopClock();
      onCleanup(clock.restore);
      const agent = await startTalked();
      await change(agent, clock);
      await agent.chat.compact("");
      assert.deepEqual(haveTools(agent), [false]);
      assert.match(agent.summaryRequests()[0].raw, /Thought 0\./);
    });
  }

  it("is given the earlier notes when it stands on its own", async () => {
    const agent = await startSmall();
    agent.server.onSideRequest = ({ body }) => (body.tools ? { text: " " } : "The port is 6543.");
    await agent.task([...talk(20), "Done."]);
    assert.deepEqual(haveTools(agent).slice(0, 4), [true, false, true, false]);
    assert.match(agent.summaryRequests()[3].raw, /Earlier notes:\\nThe port is 6543/);
  });

  it("reads the cache of a chat that was reopened", async () => {
    const agent = await startTalked();
    await agent.reopen();
    await agent.chat.compact("");
    assert.ok(agent.summaryRequests()[0].usage.cache_read_input_tokens > 20_000);
  });

  it("holds a reply that leaves the view without ever having been sent", async () => {
    const agent = await startSmall({ window: 40_000, settings: { contextMode: "recent" } });
    await agent.task([...talk(6), `The port is 6543. ${"Long report. ".repeat(2000)}`]);
    await agent.task(["Done."], { prompt: "Details. ".repeat(4000) });
    assert.doesNotMatch(agent.sent(), /The port is 6543/);
    assert.deepEqual(haveTools(agent), [true]);
    assert.match(agent.summaryRequests()[0].raw, /The port is 6543/);
  });

  it("gives a focus the results that the chat holds only stubs of", async () => {
    const agent = await startSmall();
    await agent.task([...Array.from({ length: 12 }, (_, n) => readPage(n)), "Done."]);
    assert.doesNotMatch(agent.sent(), /marker0x/);
    await agent.chat.compact("the markers");
    assert.match(agent.summaryRequests().at(-1).raw, /marker0x.*the markers/);
  });
});
