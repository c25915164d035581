import assert from "node:assert/strict";
import { judgeCache } from "../../src/context/cache-verdict";
import { createTurnStats } from "../../src/context/turn-stats";
import { ANTHROPIC_URL } from "../../src/models/endpoint";
import { costOf, promptTokens } from "../../src/models/price";
import { startAgent } from "../support/agent";
import { call } from "../support/model-server";
import { cleanUp } from "../support/scratch";

function turnsOf({ chat }) {
  const stats = createTurnStats();
  chat.events.forEach(stats.fold);
  return stats.turns;
}

describe("what a turn's request was made of", () => {
  afterEach(cleanUp);
  const files = {
    "a.txt": "é".repeat(500),
    ".skills/tidy/SKILL.md": "---\ndescription: Tidies.\n---\nTidy.",
  };
  const read = call("read_file", { path: "a.txt" });

  for (const strategy of ["append", "replace", "off"]) {
    it(`has the sizes of what the server received, under ${strategy}`, async () => {
      const agent = await startAgent({ files, settings: { strategy, gaugesOff: ["time"] } });
      await agent.task([read, { text: "Again.", calls: [read] }, "Done."]);
      await agent.task(["Yes."]);
      agent.settings.model = "another";
      await agent.task(["No."]);
      for (const [index, { bytes }] of turnsOf(agent).entries()) {
        const { system, tools, messages } = agent.server.requests[index].body;
        const sent = {
          system: system[0].text,
          tools: JSON.stringify(tools),
          skills: "",
          history: "",
          status: "",
        };
        for (const block of messages.flatMap(({ content }) => content)) {
          const text =
            block.text ?? block.thinking ?? block.content ?? block.name + JSON.stringify(block.input);
          sent[
            text.startsWith("<agent_status>") ? "status" : text.includes("Tidies.") ? "skills" : "history"
          ] += text;
        }
        const sizes = Object.entries(sent).map(([part, text]) => [part, Buffer.byteLength(text)]);
        assert.deepEqual(bytes, Object.fromEntries(sizes));
      }
    });
  }

  it("gives each turn its own prompt, retries and reply", async () => {
    const agent = await startAgent({ files });
    await agent.task([read, { status: 529 }, { status: 500 }, "Done."], { prompt: "First." });
    await agent.task([{ status: 401 }], { prompt: "Second." });
    assert.deepEqual(
      turnsOf(agent).map(({ prompt, retries, reply }) => [prompt, retries, reply?.stopReason]),
      [
        ["First.", 0, "tool_use"],
        [undefined, 2, "end_turn"],
        ["Second.", 0, undefined],
      ],
    );
  });
});

describe("the verdict on the cached prefix", () => {
  const APPEND = {
    endpoint: "e",
    model: "m",
    system: "s",
    tools: [],
    strategy: "append",
    reason: "of a change",
  };
  const REPLACE = { ...APPEND, strategy: "replace" };
  // At four bytes a token, the block has 500 tokens.
  const earlier = (input, epoch = APPEND, discarded = false) => ({
    epoch,
    request: { at: 0 },
    status: { text: "x".repeat(2000) },
    bytes: { history: 4 * input - 2000, status: 2000 },
    reply: { usage: { input }, discarded },
  });
  const turn = (cacheRead, epoch = APPEND, at = 1000) => ({
    epoch,
    request: { at },
    reply: { usage: { input: 10, cacheRead } },
  });
  const changed = (change) => turn(0, { ...APPEND, ...change });

  for (const [name, now, before, verdict, text] of [
    ["a first turn", turn(0), undefined, "unknown", /No earlier request/],
    [
      "a turn with no reply",
      { ...turn(0), reply: undefined },
      earlier(9000),
      "unknown",
      /come with a full reply/,
    ],
    ["a server with no cache figures", turn(undefined), earlier(9000), "unknown", /no cache figures/],
    ["a server whose figures are all zero", turn(0), earlier(0), "unknown", /no cache figures/],
    ["a whole read", turn(9000), earlier(9000), "held", /^It held\.$/],
    ["a read in whole pages", turn(8960), earlier(9000), "held", /^It held\.$/],
    [
      "a small share but many tokens lost",
      turn(95_000),
      earlier(100_000),
      "broke",
      /only 95000 of about 100000/,
    ],
    ["a replaced block", turn(8400, REPLACE), earlier(9000, REPLACE), "held", /block, which was removed/],
    [
      "the block of a discarded reply",
      turn(8500),
      earlier(9000, APPEND, true),
      "held",
      /block, which was removed/,
    ],
    [
      "more lost than the block",
      turn(4000, REPLACE),
      earlier(9000, REPLACE),
      "broke",
      /of about 8500.*not say why/,
    ],
    ["a long pause", turn(0, APPEND, 600_000), earlier(9000), "broke", /expired after 10m/],
    ["a short prompt", turn(0), earlier(1000), "broke", /too short/],
    ["another model", changed({ model: "n" }), earlier(9000), "broke", /at the start, because of a change/],
    ["other tools", changed({ tools: [{}] }), earlier(9000), "broke", /at the tools/],
    ["another system prompt", changed({ system: "t" }), earlier(9000), "broke", /at the system prompt/],
    ["another strategy", turn(0, REPLACE), earlier(9000), "broke", /at the first old status block/],
  ]) {
    it(`is "${verdict}" for ${name}`, () => {
      const judged = judgeCache(now, before);
      assert.equal(judged.verdict, verdict);
      assert.match(judged.text, text);
    });
  }
});

describe("a turn's cost", () => {
  const usage = { input: 1e6, output: 2e6, cacheRead: 10e6, cacheWrite: 4e6 };

  it("prices cache reads and writes apart from other input", () => {
    assert.equal(promptTokens(usage), 15e6);
    assert.equal(costOf({ endpoint: ANTHROPIC_URL, model: "claude-sonnet-5-6" }, usage), 2 + 20 + 1 + 10);
    assert.equal(
      costOf({ endpoint: ANTHROPIC_URL, model: "claude-opus-5-6" }, { input: 1e6, output: 1e6 }),
      24,
    );
  });

  it("is unknown for another model or another server", () => {
    assert.equal(costOf({ endpoint: ANTHROPIC_URL, model: "constructor" }, usage), undefined);
    assert.equal(costOf({ endpoint: "http://127.0.0.1:1", model: "claude-sonnet-5-6" }, usage), undefined);
  });
});
