import assert from "node:assert/strict";
import { createMeter } from "../../src/context/meter";
import { ANTHROPIC_URL } from "../../src/models/endpoint";
import { costOf } from "../../src/models/price";
import { formatDollars, parseDollars } from "../../src/text/counts";
import { readTranscript } from "../../src/transcript/read";
import { describeMeter } from "../../src/webview/chat/meter-text";
import { startAgent } from "../support/agent";
import { readPages, startSmall } from "../support/long-chats";
import { call } from "../support/model-server";
import { cleanUp, until } from "../support/scratch";

/** A dollar for a thousand tokens in or a hundred out. */
const PRICES = { priced: { input: 1000, output: 10_000, cacheRead: 100 } };
const usage = (input_tokens, output_tokens = 0, cache_read_input_tokens = undefined) => ({
  input_tokens,
  output_tokens,
  cache_read_input_tokens,
});
const look = (pattern, figures) => ({ calls: [call("find_files", { pattern })], usage: figures });
const answer = (figures) => ({ text: "Done.", usage: figures });
const start = (settings = {}, more = {}) =>
  startAgent({ settings: { model: "priced", prices: PRICES, ...settings }, ...more });
const read = (agent) => agent.chat.state.meter.read(agent.settings.prices);
const brief = (agent) => describeMeter(read(agent)).brief;

describe("the meter", () => {
  afterEach(cleanUp);

  for (const provider of ["anthropic", "openai"]) {
    it(`adds up the figures of an ${provider} server, and reads the same after the chat is reopened`, async () => {
      const agent = await start({}, { provider });
      assert.deepEqual(brief(agent), { context: "context 0", cache: "cache –", cost: "cost –" });
      await agent.task([look("a", usage(3000, 100)), answer(usage(1000, 50, 3000))]);
      const live = read(agent);
      assert.deepEqual(live, {
        context: { tokens: 4050, window: 128_000, estimated: false },
        cache: { read: 3000, sent: 7000 },
        tokensIn: 7000,
        tokensOut: 150,
        cost: { dollars: 5.8, unpriced: [], unreported: 0, estimated: false },
      });
      assert.deepEqual(brief(agent), { context: "4.05k / 128k", cache: "cache 42%", cost: "$5.80" });
      await agent.reopen();
      assert.deepEqual(read(agent), live);
    });
  }

  it("shows an unknown price as unknown, until a price covers the whole chat", async () => {
    const agent = await start({ model: "unlisted" });
    await agent.task([answer(usage(3000))]);
    assert.equal(brief(agent).cost, "cost unknown");
    assert.deepEqual(describeMeter(read(agent)).notes, ["The price of unlisted is unknown."]);
    agent.settings.model = "priced";
    await agent.task([answer(usage(4000))]);
    assert.equal(brief(agent).cost, "$4.00 + unknown");
    agent.settings.prices = { ...PRICES, unlisted: { input: 500, output: 0 } };
    assert.equal(brief(agent).cost, "$5.50");
    agent.settings.prices = { priced: { input: 0, output: 0 }, unlisted: { input: 0, output: 0 } };
    assert.equal(brief(agent).cost, "$0.00");
  });

  it("takes neither zeros nor a stopped request for a request that cost nothing", async () => {
    const agent = await start();
    await agent.task([answer(usage(0))]);
    assert.equal(brief(agent).cost, "cost unknown");
    assert.match(brief(agent).context, /^≈\d/);
    await agent.task([answer(usage(3000))]);
    const ending = agent.task([{ stalls: true }]);
    await until(() => agent.server.script.length === 0);
    agent.chat.stop();
    await ending;
    await agent.task([{ status: 400, message: "Refused, and so not billed" }]);
    assert.deepEqual([brief(agent).cost, read(agent).cost.unreported], ["$3.00 + unknown", 2]);
  });

  it("takes the context back with a rewind, but not the cost", async () => {
    const agent = await start();
    await agent.task([answer(usage(3000))]);
    await agent.task([answer(usage(4000))]);
    await agent.chat.amend(async ({ log }) =>
      log.append({ type: "rewind", to: agent.events("user")[1].seq }),
    );
    assert.deepEqual([read(agent).context.tokens, read(agent).cost.dollars], [3000, 7]);
  });

  it("shrinks with a compaction, and charges for its summary", async () => {
    const agent = await startSmall({ window: 200_000 });
    await agent.task([...readPages(12), "Done."]);
    const before = read(agent);
    const epoch = await agent.chat.compact("the markers");
    assert.ok(epoch.view.after < before.context.tokens && epoch.usage.input > 0);
    assert.deepEqual(
      [read(agent).context, read(agent).tokensIn],
      [{ tokens: epoch.view.after, window: 200_000, estimated: true }, before.tokensIn + epoch.usage.input],
    );
  });

  for (const version of [1, 2]) {
    it(`reads a stored chat of version ${version}`, () => {
      const { events } = readTranscript(`test/fixtures/chat-v${version}.jsonl`);
      const meter = createMeter();
      for (const event of events) meter.fold(event);
      const output = events.reduce((sum, event) => sum + (event.usage?.output ?? 0), 0);
      assert.ok(output > 0);
      assert.equal(meter.read().tokensOut, output);
      assert.doesNotMatch(JSON.stringify(describeMeter(meter.read())), /NaN|undefined/);
    });
  }

  it("prefers the user's price, and assumes no discount for the cache", () => {
    const figures = { input: 1e6, output: 1e6, cacheRead: 1e6, cacheWrite: 1e6 };
    const prices = { "claude-sonnet-5-6": { input: 4, output: 1 } };
    assert.equal(
      costOf({ endpoint: ANTHROPIC_URL, model: "claude-sonnet-5-6" }, figures, prices),
      4 + 1 + 4 + 5,
    );
  });

  it("never rounds a cost down to nothing, and guesses at no amount", () => {
    assert.deepEqual([0, 0.000042, 0.5, 1234.5].map(formatDollars), [
      "$0.00",
      "$0.000042",
      "$0.50",
      "$1,234.50",
    ]);
    assert.deepEqual([" $2.50 ", ".5", "3.", "０．５"].map(parseDollars), [2.5, 0.5, 3, 0.5]);
    for (const text of ["", "1,5", "-1", "1e3", "0x10", "Infinity", "2 dollars", "9".repeat(400)])
      assert.equal(parseDollars(text), undefined, text);
  });
});

describe("the spend limit", () => {
  afterEach(cleanUp);

  it("pauses a task with every call answered, and allows as much again each time that it is continued", async () => {
    const agent = await start({ spendLimit: 5 });
    const paused = await agent.task([look("a", usage(3000)), look("b", usage(3000))]);
    assert.deepEqual(
      [paused.reason, paused.message, agent.results().length],
      [
        "spend_limit",
        "Paused at the spend limit of $5.00, with $6.00 spent. Continuing allows another $5.00.",
        2,
      ],
    );
    await agent.reopen();
    assert.equal(
      (await agent.resume([look("c", usage(3000)), look("d", usage(3000))])).reason,
      "spend_limit",
    );
    assert.equal((await agent.resume([answer(usage(6000))])).reason, "done");
    assert.equal((await agent.task([answer(usage(3000))])).reason, "done");
    assert.equal(brief(agent).cost, "$21.00");
  });

  it("gives no new allowance to a task that goes on after another kind of stop", async () => {
    const agent = await start({ spendLimit: 5, maxTurns: 1 });
    assert.equal((await agent.task([look("a", usage(3000))])).reason, "max_turns");
    agent.settings.maxTurns = 10;
    assert.equal((await agent.resume([look("b", usage(3000))])).reason, "spend_limit");
  });

  for (const [model, figures, cause] of [
    ["other", usage(9000), "the price of other is unknown"],
    ["priced", usage(0), "the server does not report the tokens used"],
  ]) {
    it(`says once that it cannot be enforced when ${cause}`, async () => {
      const warnings = [];
      const host = { onWarning: (message) => warnings.push(message) };
      const agent = await start({ spendLimit: 1, model }, { host });
      assert.equal((await agent.task([look("a", figures), look("b", figures), "Done."])).reason, "done");
      assert.deepEqual(warnings, [`The spend limit of $1.00 cannot be enforced: ${cause}.`]);
    });
  }
});
