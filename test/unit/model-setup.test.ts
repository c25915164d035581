import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  ANTHROPIC_URL,
  isSetUp,
  normalizeBaseUrl,
  OPENAI_URL,
  resolveEndpoint,
  SetupError,
} from "../../src/models/endpoint";
import { profileOf } from "../../src/models/profile";
import { startAgent, TEST_KEY } from "../support/agent";
import { call, calls } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const LOCAL = "http://127.0.0.1:1";

describe("endpoints and keys", () => {
  afterEach(cleanUp);

  const both = { ANTHROPIC_API_KEY: "vendor", TALLY_API_KEY: "other" };
  for (const [baseUrl, env, url, key] of [
    [undefined, both, ANTHROPIC_URL, "vendor"],
    [`${ANTHROPIC_URL}/v1/`, both, ANTHROPIC_URL, "vendor"],
    [undefined, { TALLY_API_KEY: "other" }, ANTHROPIC_URL, undefined],
    [LOCAL, both, LOCAL, "other"],
    [LOCAL, { ANTHROPIC_API_KEY: "vendor", OPENAI_API_KEY: "third" }, LOCAL, undefined],
    [undefined, { ...both, ANTHROPIC_BASE_URL: `${LOCAL}/` }, LOCAL, "vendor"],
    [`${LOCAL}2`, { ...both, ANTHROPIC_BASE_URL: LOCAL }, `${LOCAL}2`, "other"],
    [`${ANTHROPIC_URL}.example`, both, `${ANTHROPIC_URL}.example`, "other"],
    ["http://api.anthropic.com", both, "http://api.anthropic.com", "other"],
    [` ${LOCAL}/gateway/v1/messages `, { TALLY_API_KEY: " other\n" }, `${LOCAL}/gateway`, "other"],
  ]) {
    it(`picks ${key ?? "no"} key for ${baseUrl ?? "the default"} given ${Object.keys(env)}`, () => {
      assert.deepEqual(resolveEndpoint(baseUrl, env), { url, key });
    });
  }

  const all = { ...both, OPENAI_API_KEY: "openai" };
  for (const [baseUrl, env, url, key] of [
    [undefined, all, OPENAI_URL, "openai"],
    ["https://api.openai.com", all, OPENAI_URL, "openai"],
    [undefined, both, OPENAI_URL, undefined],
    [LOCAL, all, `${LOCAL}/v1`, "other"],
    [LOCAL, { ...all, ANTHROPIC_BASE_URL: LOCAL }, `${LOCAL}/v1`, "other"],
    [undefined, { ...all, OPENAI_BASE_URL: `${LOCAL}/v1/` }, `${LOCAL}/v1`, "openai"],
    [`${LOCAL}/v2`, { ...all, OPENAI_BASE_URL: LOCAL }, `${LOCAL}/v2`, "other"],
    [ANTHROPIC_URL, all, `${ANTHROPIC_URL}/v1`, "other"],
    [`${LOCAL}/api/v4/chat/completions`, {}, `${LOCAL}/api/v4`, undefined],
    [`${LOCAL}/chat/completions`, {}, `${LOCAL}/chat/completions`, undefined],
  ]) {
    it(`picks ${key ?? "no"} key for chat completions at ${baseUrl ?? "the default"} given ${Object.keys(env)}`, () => {
      assert.deepEqual(resolveEndpoint(baseUrl, env, "openai"), { provider: "openai", url, key });
      assert.equal(normalizeBaseUrl(url, "openai"), url);
    });
  }

  it("refuses URLs that are not http, or that hold a secret, without repeating them", () => {
    for (const url of ["localhost:1", "ftp://a", "http://me:hunter2@a", "http://a?key=hunter2"]) {
      assert.throws(
        () => normalizeBaseUrl(url),
        (error) => error instanceof SetupError && !error.message.includes("hunter2"),
      );
    }
  });

  it("needs a key only for the vendor", () => {
    assert.deepEqual([isSetUp({ url: ANTHROPIC_URL }), isSetUp({ url: LOCAL })], [false, true]);
  });

  it("stays in one epoch when the key is part of the URL", async () => {
    const agent = await startAgent();
    agent.settings.endpoint.key = new URL(agent.server.url).host;
    await agent.task([call("find_files", { pattern: "*" }), "Done."]);
    assert.equal(agent.events("epoch").length, 1);
  });

  it("keeps the key out of the transcript and the requests, wherever it turns up", async () => {
    const agent = await startAgent({ files: { "config.txt": `key=${TEST_KEY}\nport=1\n` } });
    const steps = [
      calls(call("read_file", { path: "config.txt" }), call("search", { [TEST_KEY]: TEST_KEY })),
      call("edit_file", { path: "config.txt", old_text: "port=1", new_text: "port=2" }),
      call("write_file", { path: "config.txt", content: "port=[key hidden by Tally]\n" }),
      { status: 400, message: `Bad request from ${TEST_KEY}` },
    ];
    await agent.task(steps, { prompt: `My key is ${TEST_KEY}` });
    for (const text of [readFileSync(agent.file, "utf8"), ...agent.server.requests.map(({ raw }) => raw)])
      assert.ok(!text.includes(TEST_KEY));
    assert.equal(agent.read("config.txt"), `key=${TEST_KEY}\nport=2\n`);
  });
});

describe("model profiles", () => {
  afterEach(cleanUp);

  for (const [prefixBound, adaptiveThinking, ids] of [
    [true, true, ["claude-sonnet-5-6", "claude-haiku-5-5", "claude-fable-5-1", "anthropic/claude-opus-5.6"]],
    [true, true, ["claude-opus-6", "claude-new-name", "claude-sonnet-5-10", "Claude-Opus-5-6-20261101"]],
    [false, true, ["claude-opus-4-6", "claude-sonnet-5", "claude-mythos-5", "claude-opus-5-20260101"]],
    [false, false, ["claude-haiku-4-5-20251001", "claude-sonnet-4-20250514", "anthropic/claude-opus-4.5"]],
    [false, false, ["claude-3-5-haiku-latest", "claude-3-7-sonnet-latest", "qwen3:1.7b"]],
  ]) {
    for (const id of ids) {
      it(`knows ${id}`, () => {
        const profile = profileOf(id);
        assert.deepEqual([profile.prefixBound, profile.adaptiveThinking], [prefixBound, adaptiveThinking]);
      });
    }
  }

  it("sends the profile's parameters, with the user's overrides", async () => {
    const agent = await startAgent({ settings: { effort: "low", profile: { maxOutputTokens: 99 } } });
    await agent.task(["Done."]);
    const { max_tokens, thinking, output_config } = agent.server.requests[0].body;
    assert.deepEqual(
      [max_tokens, thinking, output_config],
      [99, { type: "adaptive", display: "summarized" }, { effort: "low" }],
    );
  });
});
