import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { normalizeBaseUrl, OPENAI_URL } from "../../src/models/endpoint";
import { promptTokens } from "../../src/models/price";
import { testConnection } from "../../src/models/provider";
import { protocolOf, withQuirks } from "../../src/models/quirks";
import { startAgent, TEST_KEY } from "../support/agent";
import { PAGES, PICTURE, readPages } from "../support/long-chats";
import { call, calls, read, write } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const start = ({ model = "gpt-5.6-sol", ...rest } = {}) =>
  startAgent({ provider: "openai-responses", files: { "a.txt": "a" }, settings: { model }, ...rest });
const lastInput = (agent) => agent.server.requests.at(-1).body.input;

describe("the Responses API", () => {
  afterEach(cleanUp);

  it("gets its reasoning and each message's phase back, in order", async () => {
    const agent = await start();
    await agent.task([{ thinking: "Look first.", text: "Reading.", calls: [read("a.txt")] }, "Done."]);
    assert.deepEqual(
      lastInput(agent)
        .slice(-5)
        .map(({ type, role, phase }) => phase ?? type ?? role),
      ["reasoning", "commentary", "function_call", "function_call_output", "user"],
    );
    assert.equal(agent.events("reply")[0].content[0].thinking, "Look first.");
  });

  it("gets an image inside the result that it belongs to", async () => {
    const agent = await start({ files: { "a.png": PICTURE } });
    await agent.task([read("a.png"), "Done."]);
    assert.equal(
      lastInput(agent).at(-2).output[1].image_url,
      `data:image/png;base64,${PICTURE.toString("base64")}`,
    );
  });

  for (const [model, strategy, from] of [
    // All of a first request but its instructions comes after the block, so it has nothing to mark.
    ["gpt-5.6-sol", "replace", 2],
    ["my-deployment", "append", 4],
  ]) {
    it(`has its cache read under the default settings, for ${model}`, async () => {
      const agent = await start({ model, files: PAGES });
      await agent.task([...readPages(6), "Done."]);
      const usages = agent.events("reply").map(({ usage }) => usage);
      for (let at = from; at < usages.length; at++)
        assert.ok(usages[at].cacheRead > 0.9 * promptTokens(usages[at - 1]), JSON.stringify(usages));
      assert.equal(agent.events("epoch").at(-1).strategy, strategy);
    });
  }

  for (const model of ["gpt-4o", "gpt-5.1-codex"]) {
    it(`sends ${model} nothing that it does not take`, async () => {
      const agent = await start({ model });
      assert.equal((await agent.task([read("a.txt"), "Done."])).reason, "done");
    });
  }

  for (const [name, step, reason] of [
    ["the output limit", { calls: [write("b.txt", "b")], stop: "max_tokens" }, "done"],
    ["cut-off arguments", calls(write("b.txt", "b"), call("read_file", '{"pa')), "done"],
    ["a failure in the stream", { calls: [write("b.txt", "b")], breaks: "error" }, "done"],
    ["a stream that just ends", { calls: [write("b.txt", "b")], breaks: "early" }, "done"],
    ["a content filter", { calls: [write("b.txt", "b")], stop: "refusal" }, "refusal"],
  ]) {
    it(`runs no call after ${name}`, async () => {
      const agent = await start();
      assert.equal((await agent.task(reason === "done" ? [step, "Done."] : [step])).reason, reason);
      assert.deepEqual(readdirSync(agent.root), ["a.txt"]);
    });
  }

  it("is taken when a server says that it must be, and kept when the chat is reopened", async () => {
    const agent = await start({ provider: "openai", server: { rules: ["gpt", "unverified"] } });
    agent.settings.maxTurns = 1;
    assert.equal((await agent.task(["Done."])).reason, "done");
    await agent.reopen();
    await agent.task(["Again."]);
    assert.equal(agent.server.refusals.length, 2);
    assert.deepEqual(
      agent.server.requests.map(({ url }) => url),
      ["/v1/responses", "/v1/responses"],
    );
  });

  it("is taken at once for OpenAI and Azure, and for no other", () => {
    const urls = [
      OPENAI_URL,
      "https://a.openai.azure.com",
      "https://a.services.ai.azure.com/openai/v1",
      "https://api.openai.com.example",
    ];
    assert.deepEqual(
      urls.map((url) =>
        protocolOf(withQuirks({ provider: "openai", url: normalizeBaseUrl(url, "openai") }, "m")),
      ),
      ["openai-responses", "openai-responses", "openai-responses", "openai"],
    );
  });

  for (const [pasted, rules, url, model] of [
    ["/openai/deployments/mine/chat/completions?api-version=2024-10-21", [], undefined, "gpt-5.6-sol"],
    [
      "/openai/deployments/mine/chat/completions?api-version=2024-10-21",
      ["gpt"],
      "/openai/v1/responses",
      "mine",
    ],
    ["/openai/responses?api-version=2025-04-01-preview", ["gpt"], undefined, "gpt-5.6-sol"],
  ]) {
    it(`reaches ${url ?? "that"} from Azure's ${pasted}`, async () => {
      const agent = await start({ server: { rules: ["azure", ...rules] } });
      agent.settings.endpoint = {
        provider: "openai",
        url: normalizeBaseUrl(agent.server.url + pasted, "openai"),
        key: TEST_KEY,
      };
      assert.equal((await agent.task(["Done."])).reason, "done");
      const [request] = agent.server.requests;
      assert.deepEqual([request.url, request.body.model], [url ?? pasted, model]);
    });
  }

  it("is found by the connection test, which fails for a model that takes no tools", async () => {
    const { server, settings } = await start({ provider: "openai", server: { rules: ["gpt"] } });
    server.script.push("OK", { status: 400, message: "llama2 does not support tools" });
    await testConnection(settings.endpoint, "gpt-6-sol");
    assert.deepEqual([server.requests[0].url, server.requests[0].body.tools.length], ["/v1/responses", 1]);
    await assert.rejects(testConnection(settings.endpoint, "llama2"), /Tally needs tool calls/);
  });
});
