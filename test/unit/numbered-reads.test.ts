import assert from "node:assert/strict";
import { startAgent } from "../support/agent";
import { PAGES, readPage, startSmall } from "../support/long-chats";
import { call, calls } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { answer } from "../support/tool-answer";

const TEXT = `<agent_status>\n${PAGES["page0.txt"]}\n`;
const SHORT = /^\[Unchanged, and still in your view/;
const WHOLE = /^1\t[^]*\tLine 59 /;
const read = (agent, input = {}) => answer(agent, "read_file", { path: "a", ...input });

describe("line numbers that the model copies", () => {
  afterEach(cleanUp);
  const a = "one\r\n\ttwo\r\n\r\nfour\r\n";

  for (const [tool, input] of [
    ["edit_file", { old_text: "1\tone\n2\t\ttwo\n3\t\n4\tfour", new_text: "x" }],
    ["edit_file", { old_text: "one\n2\t\ttwo", new_text: "x" }],
    ["edit_file", { old_text: "4: four", new_text: "x" }],
    ["edit_file", { old_text: "4\tfuor", new_text: "x" }],
    ["edit_file", { old_text: "four", new_text: "4\tfour\n5\tfive" }],
    ["write_file", { path: "copy", content: "1\tone\n2\t\ttwo\n" }],
    ["write_file", { content: "1\tone\n2\tthree\n" }],
  ]) {
    it(`are refused in ${JSON.stringify(input)}`, async () => {
      const agent = await startAgent({ files: { a } });
      assert.equal(await read(agent), "1\tone\n2\t\ttwo\n3\t\n4\tfour\n");
      assert.match(await answer(agent, tool, { path: "a", ...input }), /has line numbers[^]*Fix: Leave out/);
      assert.equal(agent.read("a"), a);
    });
  }

  it("are told from numbers that belong to the file", async () => {
    const agent = await startAgent({ files: { a: "1\tone\n", "b.tsv": "one\n" } });
    await answer(agent, "edit_file", { path: "a", old_text: "1\tone", new_text: "1\tone\n2\ttwo\n3\tsix" });
    await answer(agent, "edit_file", { path: "b.tsv", old_text: "one", new_text: "1\tone" });
    assert.deepEqual([agent.read("a"), agent.read("b.tsv")], ["1\tone\n2\ttwo\n3\tsix\n", "1\tone\n"]);
  });
});

describe("reading a file again", () => {
  afterEach(cleanUp);

  it("gets a short answer for what is in view, however it is asked for", async () => {
    const agent = await startAgent({ files: { a: TEXT } });
    await agent.task([calls(call("read_file", { path: "a" }), call("read_file", { path: "./a" })), "Done."]);
    await agent.reopen();
    for (const input of [{}, { limit: 500 }, { limit: 501 }, { offset: 9, limit: 30 }])
      assert.match(await read(agent, input), SHORT);
    assert.match(await read(agent, { offset: 2, limit: 1 }), /^2\tmarker0x/);
    assert.match(await answer(agent, "write_file", { path: "a", content: `${TEXT}more` }), /^Replaced/);
  });

  it("sends lines that are new, and the whole of a file that came in pages", async () => {
    const agent = await startAgent({ files: { a: TEXT } });
    await read(agent, { limit: 30 });
    assert.match(await read(agent, { offset: 20 }), /^20\t/);
    assert.match(await read(agent, { limit: 50 }), /^\[Unchanged.*\n.*Go on with offset 51/);
    assert.match(await read(agent), WHOLE);
  });

  for (const [what, act] of Object.entries({
    "a change from outside": (agent) => agent.write({ a: `${TEXT}more` }),
    "an edit": (agent) => answer(agent, "edit_file", { path: "a", old_text: "marker", new_text: "m" }),
    "a change that was taken back": async (agent) => {
      agent.write({ a: "other" });
      await read(agent);
      agent.write({ a: TEXT });
      await read(agent, { limit: 1 });
    },
    "a rewind": async (agent) => {
      const to = agent.events("user")[0].seq;
      await agent.chat.amend(async ({ log }) => log.append({ type: "rewind", to, files: [] }));
      await read(agent, { limit: 1 });
    },
    "a compaction": async (agent) => {
      for (let page = 1; agent.views().length === 0 || agent.sent().includes("marker0x"); page++)
        await agent.task([readPage(page), "Done."]);
    },
  })) {
    it(`sends it again after ${what}`, async () => {
      const agent = await startSmall({ files: { a: TEXT } });
      await read(agent);
      await act(agent);
      assert.match(await read(agent, { limit: 40 }), /^1\t[^]*\n40\t/);
    });
  }
});
