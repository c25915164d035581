import assert from "node:assert/strict";
import { startAgent } from "../support/agent";
import { readPage, startSmall } from "../support/long-chats";
import { call, calls } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const BOUND = "claude-sonnet-5-6";
const UNBOUND = "claude-opus-4-6";
let serial = 0;
const find = () => call("find_files", { pattern: `name${serial++}` });
const isStatus = ({ content }) => content[0].text?.startsWith("<agent_status>") ?? false;

/** How many status blocks and thinking blocks the last request held. */
function carried({ server }) {
  const { messages } = server.requests.at(-1).body;
  const thinking = messages.flatMap(({ content }) => content).filter(({ type }) => type === "thinking");
  return { blocks: messages.filter(isStatus).length, thinking: thinking.length };
}

const breakpoints = ({ body }) =>
  body.messages.flatMap(({ content }, index) =>
    content.some((block) => block.cache_control) ? [index] : [],
  );

describe("status delivery", () => {
  afterEach(cleanUp);

  for (const [model, strategy, blocks, thinking] of [
    [BOUND, "auto", 7, 6],
    [BOUND, "append", 7, 6],
    [BOUND, "replace", 1, 0],
    [BOUND, "off", 0, 6],
    [UNBOUND, "auto", 1, 6],
    [UNBOUND, "append", 7, 6],
    [UNBOUND, "replace", 1, 6],
    [UNBOUND, "off", 0, 6],
  ]) {
    it(`${strategy} on ${model} holds through a retry, Stop, an error, an empty reply and a reopen`, async () => {
      const agent = await startAgent({ settings: { model, strategy } });
      const stop = () => (agent.chat.stop(), { status: 500 });
      await agent.task([calls(find(), find()), { status: 529 }, find(), stop]);
      await agent.resume([find(), { status: 400 }]);
      await agent.task([{}, find(), "Done."]);
      await agent.reopen();
      await agent.task([find(), "Done."]);
      assert.deepEqual(carried(agent), { blocks, thinking });
      assert.equal(agent.events("epoch").length, 1);
      for (const { body } of agent.server.requests) {
        const last = body.messages.at(-1);
        assert.equal(isStatus(last) && last.role === "user", strategy !== "off");
      }
    });
  }

  it("survives every switch of strategy and model, also in the middle of a round", async () => {
    const agent = await startAgent();
    const setups = [BOUND, UNBOUND].flatMap((model) =>
      ["auto", "append", "replace", "off"].map((strategy) => ({ model, strategy })),
    );
    const switchTo = (setup) => () => ((agent.settings = { ...agent.settings, ...setup }), find());
    agent.settings.maxTurns = 200;
    const steps = setups.flatMap((from, index) =>
      setups.slice(index + 1).flatMap((to) => [from, to].map(switchTo)),
    );
    assert.equal((await agent.task([...steps, find(), "Done."])).reason, "done");
  });

  it("leaves out another model's thinking, and thinking with no signature", async () => {
    const agent = await startAgent({ settings: { model: "local" } });
    await agent.task([
      { thinking: "Hm.", unsigned: true, calls: [find()] },
      { thinking: "Hm.", text: "Done." },
    ]);
    assert.equal(carried(agent).thinking, 0);
    agent.settings.model = BOUND;
    await agent.task([find(), "Done."]);
    assert.equal(carried(agent).thinking, 1);
    assert.equal(agent.events("epoch")[1].reason, "the model changed");
  });

  for (const [strategy, after] of [
    ["auto", { blocks: 3, thinking: 2 }],
    ["replace", { blocks: 1, thinking: 0 }],
  ]) {
    for (const maxTurns of [100, 1]) {
      it(`${strategy} recovers for good from rejected thinking, at ${maxTurns} turns a task`, async () => {
        const settings = { model: UNBOUND, strategy, maxTurns };
        const agent = await startAgent({ settings, server: { isBound: true } });
        agent.server.script.push(find(), find(), find(), "Done.");
        let end = await agent.chat.send("Go.");
        for (let tries = 0; end.reason === "max_turns" && tries < 6; tries++) {
          await agent.reopen();
          end = await agent.chat.resume();
        }
        assert.equal(end.reason, "done");
        assert.deepEqual(agent.server.rejections, ["The block is bound to a different conversation"]);
        assert.deepEqual(carried(agent), after);
      });
    }
  }

  it("does not loop when thinking is rejected though none was sent", async () => {
    const agent = await startAgent();
    const rejected = { status: 400, message: "The block is bound to a different conversation" };
    assert.equal((await agent.task([rejected, rejected])).reason, "error");
  });

  for (const [name, usageAt, strategies] of [
    [
      "moves to append when each removal loses a long reply",
      (turn) => ({ cache_read_input_tokens: 1000 * turn, input_tokens: 1100, output_tokens: 900 }),
      ["replace", "append"],
    ],
    [
      "keeps replace when the cache holds",
      (turn) => ({ cache_read_input_tokens: 1000 * turn, input_tokens: 990, output_tokens: 10 }),
      ["replace"],
    ],
    [
      "keeps replace after a single miss",
      (turn) => ({
        cache_read_input_tokens: turn === 3 ? 1 : 1000 * turn,
        input_tokens: 990,
        output_tokens: 10,
      }),
      ["replace"],
    ],
    ["keeps replace with no cache figures", () => ({ output_tokens: 900 }), ["replace"]],
  ]) {
    it(`auto ${name}`, async () => {
      const agent = await startAgent({ settings: { model: "local" } });
      await agent.task([
        ...[1, 2, 3, 4, 5, 6].map((turn) => ({ calls: [find()], usage: usageAt(turn) })),
        "Done.",
      ]);
      await agent.reopen();
      await agent.task(["Done."]);
      const epochs = agent.events("epoch");
      assert.deepEqual(
        epochs.map(({ strategy }) => strategy),
        strategies,
      );
      assert.match(epochs.at(-1).strategyReason, epochs.length > 1 ? /\d+ cached tokens lost/ : /allows/);
    });
  }

  /** From a server that keeps its last context: each removal loses about `lost` tokens, and the chat grows by 300. */
  const losing = (agent, lost, turns) =>
    Array.from({ length: turns }, (_, turn) => () => {
      const block = Math.ceil(agent.block().length / 3);
      const cached = 4000 + 300 * turn;
      return {
        text: "Some words. ".repeat(60),
        calls: [find()],
        usage: { cache_read_input_tokens: cached, input_tokens: 300 + block, output_tokens: lost },
      };
    });
  const strategiesOf = (agent) => agent.events("epoch").map(({ strategy }) => strategy);

  for (const [contextWindow, lost, strategies] of [
    [16_000, 80, ["replace"]],
    [1_000_000, 80, ["replace", "append"]],
    [16_000, 900, ["replace", "append"]],
  ]) {
    it(`auto weighs ${lost} lost tokens against the compactions of a window of ${contextWindow}`, async () => {
      const agent = await startAgent({ settings: { model: "local", profile: { contextWindow } } });
      await agent.task([...losing(agent, lost, 6), "Done."]);
      assert.deepEqual(strategiesOf(agent), strategies);
    });
  }

  for (const [lost, strategy] of [
    [80, "replace"],
    [900, "append"],
  ]) {
    it(`auto goes on with ${strategy} after a compaction that it did not foresee, at ${lost} lost tokens`, async () => {
      const agent = await startAgent({ settings: { model: "local", profile: { contextWindow: 64_000 } } });
      agent.server.onSideRequest = "Notes.";
      await agent.task([...losing(agent, lost, 12), "Done."]);
      await agent.chat.compact("");
      await agent.reopen();
      await agent.task([find(), "Done."]);
      assert.deepEqual(strategiesOf(agent), ["replace", "append", strategy]);
    });
  }

  for (const [strategy, expected] of [
    ["replace", [[], [2], [2, 4]]],
    ["off", [[0], [0, 2], [2, 4]]],
    ["append", [[0], [0, 3], [3, 6]]],
  ]) {
    it(`${strategy} marks the last message that stays, and the one marked before`, async () => {
      const agent = await startAgent({ settings: { strategy } });
      await agent.task([find(), calls(...Array.from({ length: 25 }, find)), "Done."]);
      assert.deepEqual(agent.server.requests.map(breakpoints), expected);
      assert.ok(agent.server.requests.every(({ body }) => body.system[0].cache_control));
    });
  }

  for (const [strategy, marked] of [
    ["replace", 1],
    ["append", 3],
  ]) {
    it(`${strategy} leaves the user's words last, and their attachments in the cached prefix`, async () => {
      const agent = await startAgent({ files: { "a.txt": "a" }, settings: { strategy } });
      const lastTexts = () => agent.server.requests.at(-1).body.messages.at(-1).content;
      const openings = () => lastTexts().map(({ text }) => text.slice(0, 5));
      await agent.task(["Done."], { prompt: "First" });
      assert.deepEqual(openings(), ["<agen", "[sent", "First"]);
      await agent.task([{ status: 400 }], { prompt: "Again" });
      await agent.resume(["Done."]);
      assert.deepEqual(openings(), ["<agen", "[sent", "Again"]);
      await agent.task(["Done."], {
        prompt: { text: "Read it.", mentions: [{ kind: "file", path: "a.txt" }] },
      });
      assert.deepEqual(openings(), ["[sent", "<tall", "<agen", "Read "]);
      assert.deepEqual(
        lastTexts().flatMap(({ cache_control }, at) => (cache_control ? at : [])),
        [marked],
      );
    });
  }

  for (const strategy of ["replace", "append"]) {
    it(`${strategy} leaves the user's words last when they bring on a compaction`, async () => {
      const agent = await startSmall({ settings: { strategy } });
      const words = "More words. ".repeat(400);
      for (let n = 0; agent.views().length === 0; n++)
        await agent.task([`Answer ${n}. ${words}`], { prompt: `Question ${n}. ${words}` });
      const { messages } = agent.turns().at(-1).body;
      const [summary, said] = messages.slice(-2).map(({ content }) => content.map(({ text }) => text));
      assert.match(summary[0], /^<tally_notice>\nA summary/);
      assert.deepEqual(
        said.map((text) => text.slice(0, 5)),
        ["<agen", "[sent", "Quest"],
      );
      await agent.task([readPage(0), "Done."]);
      const later = agent
        .turns()
        .at(-1)
        .body.messages.flatMap(({ content }) => content);
      assert.equal(later.filter(({ text }) => text === said[2]).length, 1);
    });
  }

  it("orders the tail as results, notices, status, the user's words", async () => {
    const agent = await startAgent({ settings: { maxTurns: 1 } });
    await agent.task([find()]);
    agent.chat.editTodo({ action: "add", title: "Mine" });
    await agent.task(["Done."], { prompt: "Second" });
    const tail = agent.server.requests[1].body.messages.slice(-3).flatMap(({ content }) => content);
    assert.deepEqual(
      tail.map(({ type, text }) => text?.slice(0, 6) ?? type),
      ["tool_result", "<tally", "<agent", "[sent ", "Second"],
    );
  });
});
