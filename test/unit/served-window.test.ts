import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startAgent } from "../support/agent";
import { PAGES, readPage, readPages, size } from "../support/long-chats";
import { call, isSideRequest } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { skill } from "../support/skills";

const write = call("write_file", { path: "a.txt", content: "x" });
const longPrompt = Object.values(PAGES).slice(0, 8).join("\n");
const counting = (input_tokens, step) => ({ calls: [step], usage: { input_tokens } });

async function start(provider, pages, settings = {}) {
  const warnings = [];
  const agent = await startAgent({
    provider,
    files: PAGES,
    settings: { model: "m", ...settings },
    server: { pages },
    host: { onWarning: (text) => warnings.push(text) },
  });
  agent.server.onSideRequest = "OK";
  return Object.assign(agent, {
    warnings,
    windows: () => agent.events("epoch").map(({ window }) => window.tokens),
    turns: () => agent.server.requests.filter(({ body }) => !isSideRequest(body)),
    cutReplies: () => agent.events("reply").filter(({ stopReason }) => stopReason === "truncated_request"),
  });
}

/** It names a window only once a request has made it load the model. */
async function startOllama(provider, window, settings = {}) {
  const ollama = {
    window,
    requestsAtStart: 0,
    restart: (next) => Object.assign(ollama, { window: next, requestsAtStart: agent.server.requests.length }),
  };
  const isLoaded = () => agent.server.requests.length > ollama.requestsAtStart;
  const pages = {
    "/v1/models": { data: [{ id: "m:latest", owned_by: "library" }] },
    "/api/ps": () => ({ models: isLoaded() ? [{ name: "m:latest", context_length: ollama.window }] : [] }),
  };
  const agent = await start(provider, pages, settings);
  return { agent, ollama };
}

const llama = (n_ctx) => ({ "/v1/models": { data: [{ id: "any.gguf", meta: { n_ctx } }] } });

describe("the window that a server names", () => {
  afterEach(cleanUp);

  for (const provider of ["anthropic", "openai"]) {
    it(`holds from the first request on ${provider}, and is asked for once`, async () => {
      const agent = await start(provider, llama(20_000));
      await agent.task([readPage(0), "Done."]);
      await agent.task(["Done."]);
      assert.deepEqual([agent.windows(), agent.server.lookups], [[20_000], ["/v1/models"]]);
      await agent.reopen();
      await agent.task(["Done."]);
      assert.deepEqual([agent.windows(), agent.warnings], [[20_000], []]);
    });

    it(`keeps a request that Ollama would cut from being sent on ${provider}, until it has more room`, async () => {
      const { agent, ollama } = await startOllama(provider, 4096);
      assert.equal((await agent.task([], { prompt: longPrompt })).reason, "budget_too_small");
      assert.deepEqual(agent.turns(), []);
      assert.match(agent.warnings.join(), /only 4096 tokens.*OLLAMA_CONTEXT_LENGTH=32768/);
      ollama.restart(32_768);
      assert.equal((await agent.resume(["Done."])).reason, "done");
      assert.deepEqual([agent.windows(), agent.warnings.length], [[4096, 32_768], 1]);
    });
  }

  it("is waited for, when it comes later than a reading of the workspace may", async () => {
    const slow = () => new Promise((resolve) => setTimeout(resolve, 200, llama(20_000)["/v1/models"]));
    const agent = await startAgent({ server: { pages: { "/v1/models": slow } }, host: { probeWaitMs: 0 } });
    await agent.task(["Done."]);
    assert.equal(agent.events("epoch")[0].window.tokens, 20_000);
  });

  it("gives way to the user's setting, unless the server would then cut requests", async () => {
    const set = (contextWindow) => ({ profile: { contextWindow } });
    for (const [agent, window] of [
      [await start("openai", llama(20_000), set(50_000)), 50_000],
      [(await startOllama("openai", 20_000, set(50_000))).agent, 20_000],
      [(await startOllama("openai", 20_000, set(18_000))).agent, 18_000],
    ]) {
      await agent.task(["Done."]);
      assert.deepEqual(agent.windows(), [window]);
    }
  });

  it("is asked for again after a task that lacked room, and for another model", async () => {
    const agent = await start("openai", llama(4096));
    assert.equal((await agent.task([], { prompt: longPrompt })).reason, "budget_too_small");
    const data = [20_000, 30_000].map((max_model_len, index) => ({ id: ["m", "n"][index], max_model_len }));
    agent.server.pages["/v1/models"] = { data };
    await agent.resume(["Done."]);
    agent.settings.model = "n";
    await agent.task(["Done."]);
    assert.deepEqual(agent.windows(), [4096, 20_000, 30_000]);
  });

  it("is asked for again in the next task, if the server had no list while it loaded the model", async () => {
    const agent = await start("openai", { "/v1/models": undefined });
    await agent.task(["Done."]);
    Object.assign(agent.server.pages, llama(20_000));
    await agent.task(["Done."]);
    assert.deepEqual(agent.windows(), [128_000, 20_000]);
  });

  it("holds for a /compact that comes straight after a switch of models", async () => {
    const data = [200_000, 20_000].map((max_model_len, index) => ({ id: ["m", "n"][index], max_model_len }));
    const agent = await start("openai", { "/v1/models": { data } });
    await agent.task([...readPages(30), "Done."]);
    agent.settings.model = "n";
    assert.equal((await agent.chat.compact("the markers")).window.tokens, 20_000);
    assert.equal(agent.server.requests.at(-1).body.model, "n");
    assert.ok(size(agent.server.requests.at(-1)) < 20_000);
  });

  it("holds for a skill that begins the chat", async () => {
    const agent = await start("openai", llama(16_384));
    agent.write({
      ".skills/long/SKILL.md": skill(
        "name: long\ndescription: Long.",
        Object.values(PAGES).slice(0, 20).join("\n"),
      ),
    });
    assert.equal((await agent.task(["Done."], { prompt: "/long" })).reason, "done");
  });

  it("is not sought with a request in each task from a server that never names one", async () => {
    const { agent } = await startOllama("openai", undefined);
    await agent.task(["Done."]);
    agent.settings.profile = { contextWindow: 200_000 };
    await agent.task(["Done."]);
    assert.deepEqual([agent.server.requests.length, agent.windows()], [3, [128_000, 200_000]]);
  });
});

describe("a server that cuts requests silently", () => {
  afterEach(cleanUp);

  it("is caught when it loads the model again with less room, and none of that reply runs", async () => {
    const { agent, ollama } = await startOllama("openai", 32_768);
    await agent.task([...readPages(10), "Done."]);
    const cut = () => ((ollama.window = 8192), counting(7500, write));
    assert.equal((await agent.task([cut, "Done."])).reason, "done");
    assert.deepEqual([agent.cutReplies().length, existsSync(join(agent.root, "a.txt"))], [1, false]);
    assert.match(agent.warnings.join(), /cut the request.*8192 tokens.*OLLAMA_CONTEXT_LENGTH/);
    assert.ok(size(agent.turns().at(-1)) < 8192);
  });

  for (const [how, count] of [
    ["to the token", () => 8192],
    ["by whole messages", (turn) => 7900 - turn],
  ]) {
    it(`is caught behind a gateway, where it cuts ${how}`, async () => {
      const agent = await start("openai", {});
      const step = (turn) => (request) => {
        const tokens = Math.ceil(request.raw.length / 4);
        return counting(tokens > 8192 ? count(turn) : tokens, readPage(turn));
      };
      const steps = Array.from({ length: 20 }, (_, turn) => step(turn));
      assert.equal((await agent.task([...steps, "Done."])).reason, "done");
      assert.deepEqual([agent.cutReplies().length, agent.windows().at(-1)], [1, 8192]);
      assert.match(agent.warnings.join(), /cut the request.*8192 tokens.*larger window on the server/);
    });
  }

  for (const [name, count] of [
    ["counts only what it had not cached", (turn) => (turn === 0 ? 3900 : 900 - turn)],
    ["counts nothing", () => 0],
    ["passes a round number on its way", (turn) => 3196 + turn * 900],
  ]) {
    it(`is not suspected in one that ${name}`, async () => {
      const { agent: ollama } = await startOllama("openai", 32_768);
      for (const agent of [await start("openai", {}), ollama]) {
        await agent.task([...readPages(12).map((read, turn) => counting(count(turn), read)), "Done."]);
        assert.deepEqual([agent.cutReplies(), agent.warnings], [[], []]);
      }
    });
  }
});
