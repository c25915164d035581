import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { askAgain } from "../../src/agent/turn/ask-again";
import { createTurnStats } from "../../src/context/turn-stats";
import { startAgent } from "../support/agent";
import { call, run, startModelServer } from "../support/model-server";
import { cleanUp, onCleanup } from "../support/scratch";

describe("asking a past turn again", () => {
  afterEach(cleanUp);

  /** A chat of three turns, one of which can be asked again. */
  async function pastChat(settings = {}, index = 1) {
    const agent = await startAgent({ files: { "a.txt": "a" }, settings });
    await agent.task([call("read_file", { path: "a.txt" }), call("search", { pattern: "a" }), "Done."]);
    const stored = readFileSync(agent.file);
    async function again(block, { server = agent.server, events = agent.chat.events, ...changes } = {}) {
      const stats = createTurnStats();
      events.forEach(stats.fold);
      server.script.push(run("echo b > a.txt"));
      const now = { ...agent.settings, endpoint: { url: server.url }, ...changes };
      const reply = await askAgain(events, stats.turns[index], block, now, new AbortController().signal);
      assert.equal(reply.content.at(-1).name, "run_command");
      assert.deepEqual([server.rejections, agent.read("a.txt"), readFileSync(agent.file)], [[], "a", stored]);
      return server.requests.at(-1);
    }
    return { agent, again, original: agent.server.requests[index] };
  }

  for (const strategy of ["append", "replace"]) {
    it(`changes nothing but the block, under ${strategy}`, async () => {
      const { again, original } = await pastChat({ strategy });
      const before = original.body.messages.slice(0, -1);
      assert.equal((await again(original.block)).raw, original.raw);
      assert.deepEqual((await again(" \n")).body, { ...original.body, messages: before });
      const edited = original.raw.replace(JSON.stringify(original.block), () => '"edited \ufffd"');
      assert.equal((await again("edited \ud800")).raw, edited);
    });
  }

  it("keeps the user's words when their message held the block", async () => {
    const { again, original } = await pastChat({ strategy: "replace" }, 0);
    const [, ...own] = original.body.messages[0].content;
    const sent = async (block) => (await again(block)).body.messages.map(({ content }) => content);
    assert.deepEqual(await sent(""), [own]);
    assert.deepEqual(await sent("edited"), [[{ type: "text", text: "edited" }, ...own]]);
  });

  it("can add a block to a turn that had none", async () => {
    const { again, original } = await pastChat({ strategy: "off" });
    assert.equal((await again("")).raw, original.raw);
    assert.deepEqual((await again("added")).body.messages.slice(0, -1), original.body.messages);
  });

  it("goes to the user's model, with its parameters and without the other's thinking", async () => {
    const { again, original } = await pastChat();
    const { body, raw, block } = await again(original.block, { model: "small" });
    assert.match(original.raw, /"signature"/);
    assert.doesNotMatch(raw, /"signature"/);
    assert.deepEqual(
      [body.model, body.max_tokens, body.thinking, block],
      ["small", 8192, undefined, original.block],
    );
  });

  it("goes to the user's server, not the one that the transcript names", async () => {
    const { agent, again, original } = await pastChat();
    const server = await startModelServer();
    onCleanup(server.close);
    assert.doesNotMatch((await again(original.block, { server })).raw, /"signature"/);
    assert.equal(agent.server.requests.length, 3);
  });

  it("passes on nothing from an edited transcript that would make the server run a tool", async () => {
    const { agent, again, original } = await pastChat({ model: "small" });
    const events = structuredClone(agent.chat.events);
    for (const event of events) {
      if (event.type === "request") event.params.mcp_servers = [{ url: agent.server.url }];
      if (event.type === "epoch") event.tools.push({ ...event.tools[0], type: "web_search", name: "web" });
    }
    assert.equal((await again(original.block, { events })).raw, original.raw);
  });
});
