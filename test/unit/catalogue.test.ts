import assert from "node:assert/strict";
import { modelSettings } from "../../src/cli/model-flags";
import { ANTHROPIC_URL, OPENAI_URL } from "../../src/models/endpoint";
import { costOf, priceOf } from "../../src/models/price";
import { profileOf } from "../../src/models/profile";
import { startAgent } from "../support/agent";
import { cleanUp } from "../support/scratch";

async function firstRequest(entry, settings = {}, step = "Done.") {
  const server = { pages: { "/v1/models": { data: [entry] } } };
  const agent = await startAgent({ provider: "openai", settings: { model: entry.id, ...settings }, server });
  await agent.task([step]);
  return { agent, limit: agent.server.requests[0].body.max_tokens };
}

describe("limits and prices", () => {
  afterEach(cleanUp);

  it("are found under the names that gateways give a model", () => {
    const names = [
      "anthropic/claude-haiku-4.5",
      "us.anthropic.claude-haiku-4-5-20251001-v1:0",
      "claude-haiku-4-5@20251001",
    ];
    for (const name of names) assert.equal(profileOf(name).maxOutputTokens, 64_000, name);
  });

  it("have a price only at the server that lists it", () => {
    const model = "claude-sonnet-5-6";
    const { input, cacheRead } = priceOf({ endpoint: ANTHROPIC_URL, model });
    assert.equal(cacheRead / input, 0.05);
    assert.equal(priceOf({ endpoint: "https://gateway.example", model }), undefined);
  });

  it("bill a long request at the higher rate", () => {
    const perToken = (input) =>
      costOf({ endpoint: OPENAI_URL, model: "gpt-5.6-sol" }, { input, output: 0 }) / input;
    assert.equal(perToken(400_000), 2 * perToken(100_000));
  });

  for (const [source, entry, settings, expected] of [
    ["the catalogue", { id: "gemini-2.5-pro" }, {}, 65_536],
    ["the server", { id: "gemini-2.5-pro", top_provider: { max_completion_tokens: 70_000 } }, {}, 70_000],
    ["the window", { id: "unlisted", max_model_len: 100_000 }, {}, 25_000],
    ["nowhere", { id: "unlisted" }, {}, 8192],
    ["the flag", { id: "gemini-2.5-pro" }, { profile: flagged("--max-output-tokens", "20k") }, 20_000],
  ]) {
    it(`take the output limit from ${source}`, async () =>
      assert.equal((await firstRequest(entry, settings)).limit, expected));
  }

  it("refuse a limit that is no number", () =>
    assert.throws(
      () => flagged("--max-output-tokens", "lots"),
      /--max-output-tokens takes a number of tokens/,
    ));

  it("take the price from the server, and keep it with the chat", async () => {
    const entry = { id: "unlisted", pricing: { prompt: "0.000002", completion: "0.00001" } };
    const { agent } = await firstRequest(
      entry,
      {},
      { text: "Done.", usage: { input_tokens: 1000, output_tokens: 100 } },
    );
    await agent.reopen();
    await agent.task([{ text: "Done.", usage: { input_tokens: 1000, output_tokens: 100 } }]);
    assert.equal(agent.chat.state.meter.read().cost.dollars, 0.006);
  });
});

function flagged(flag, value) {
  return modelSettings({ "base-url": "http://127.0.0.1:1", [flag.slice(2)]: value }).profile;
}
