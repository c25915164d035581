import assert from "node:assert/strict";
import iconv from "iconv-lite";
import { historyOf } from "../../src/agent/writes/history";
import { changeOf } from "../../src/undo/changes";
import { hunksOf, reviewHunk } from "../../src/undo/hunks";
import { edit, run, write } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { linesOf, startUndoAgent } from "../support/undo";

const ORIGINAL = "a b c d e f g";
const EDITED = "A A b c e f G";

async function shown(agent, name = "x") {
  const change = await changeOf(agent.chat, historyOf(agent.chat.events), agent.at(name));
  return change ? hunksOf(change) : { hunks: [] };
}
const hunks = async (agent, name = "x") =>
  (await shown(agent, name)).hunks.map(({ line, added, removed }) => `${line}: +${added} -${removed}`);
const review = async (agent, action, index) =>
  reviewHunk(agent.chat, action, { file: agent.at("x"), index, basis: (await shown(agent)).basis });
const words = (agent) => agent.read("x").trim().replaceAll("\n", " ");

async function editedAgent() {
  const agent = await startUndoAgent({ files: { x: linesOf(ORIGINAL) } });
  await agent.task([edit("x", "a", "A\nA"), run("grep -v d x > t; mv t x"), edit("x", "g", "G"), "Done."]);
  return agent;
}

describe("reviewing one hunk at a time", () => {
  afterEach(cleanUp);

  it("lists the hunks of edits and commands, and none in a new file", async () => {
    const agent = await editedAgent();
    assert.deepEqual(await hunks(agent), ["0: +2 -1", "4: +0 -1", "6: +1 -1"]);
    await agent.task([write("y", linesOf("1 2 3")), "Done."]);
    assert.deepEqual(await hunks(agent, "y"), []);
  });

  for (const [steps, expected] of [
    ["keep 0, revert 0, keep 0", "A A b c d e f G"],
    ["revert 2, keep 1, revert 0", "a b c e f g"],
    ["revert 1, revert 1, revert 0", ORIGINAL],
    ["keep 2, keep 0, keep 0", EDITED],
  ])
    it(`ends as chosen after ${steps}, and a rewind still takes all back`, async () => {
      const agent = await editedAgent();
      for (const [done, step] of steps.split(", ").entries()) {
        const [action, index] = step.split(" ");
        assert.equal(await review(agent, action, Number(index)), true);
        await agent.reopen();
        assert.equal((await hunks(agent)).length, 2 - done);
      }
      assert.deepEqual([words(agent), await agent.changes()], [expected, []]);
      const rewound = await agent.rewind(0);
      assert.deepEqual([rewound.left, words(agent)], [[], ORIGINAL]);
      await agent.undo(rewound);
      assert.deepEqual([words(agent), await agent.changes()], [expected, []]);
    });

  it("leaves a kept hunk when the rest of the file is reverted", async () => {
    const agent = await editedAgent();
    await review(agent, "keep", 0);
    await agent.revert("x");
    assert.equal(words(agent), "A A b c d e f g");
  });

  it("tells the model of a reverted hunk, which stays so through a later rewind until it is undone", async () => {
    const agent = await editedAgent();
    await agent.task(["Nothing more."]);
    await review(agent, "revert", 2);
    const [reverted] = agent.events("review");
    assert.match(agent.notice(), /revert one hunk.*\n"x": partly restored/);
    await agent.undo(await agent.rewind(1));
    assert.equal(words(agent), "A A b c e f g");
    await agent.undo(reverted);
    assert.deepEqual([words(agent), (await hunks(agent)).length], [EDITED, 3]);
  });

  it("does nothing once the file is no longer as it was shown", async () => {
    const agent = await editedAgent();
    const { basis } = await shown(agent);
    agent.write({ x: linesOf("a b c e f G") });
    assert.equal(await reviewHunk(agent.chat, "revert", { file: agent.at("x"), index: 0, basis }), false);
    assert.equal(words(agent), "a b c e f G");
  });

  it("keeps the user's lines, the encoding, the byte order mark and the line ends", async () => {
    const encode = (text) => iconv.encode(`\uFEFF${text.replaceAll(" ", "\r\n")}`, "utf-16le");
    const agent = await startUndoAgent({ files: { x: encode("é b c d e") } });
    await agent.task([edit("x", "é", "É"), edit("x", "e", "E"), "Done."]);
    agent.write({ x: encode("É b mine d E") });
    assert.deepEqual(await hunks(agent), ["0: +1 -1", "4: +1 -1"]);
    await review(agent, "revert", 0);
    assert.deepEqual(agent.bytes("x"), encode("é b mine d E"));
  });
});
