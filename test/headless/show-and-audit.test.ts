import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { startAgent } from "../support/agent";
import { call } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { startTally } from "../support/tally-process";

async function recorded(settings = {}) {
  const agent = await startAgent({ files: { "a.txt": "File text é" }, settings });
  await agent.task([{ text: "Early reply", calls: [call("read_file", { path: "a.txt" })] }, "Last reply"]);
  const { command } = await startTally();
  return {
    requests: agent.server.requests,
    change: (edit) => writeFileSync(agent.file, edit(readFileSync(agent.file, "utf8"))),
    tally: (name, ...flags) => command([name, agent.file, ...flags]),
  };
}

describe("tally show and tally audit", () => {
  afterEach(cleanUp);

  it("print the exact block and request, and find a true chat clean", async () => {
    const { tally, requests } = await recorded({ strategy: "replace" });
    assert.deepEqual(await tally("show", "--turn", "1"), { code: 0, stdout: requests[0].block, stderr: "" });
    assert.equal((await tally("show", "--turn", "2", "--request")).stdout, requests[1].raw);
    const { code, stdout } = await tally("audit", "--json");
    assert.deepEqual([code, JSON.parse(stdout).clean, JSON.parse(stdout).turns], [0, true, 2]);
  });

  it("say so when a turn has no block, or does not exist", async () => {
    const { tally } = await recorded({ strategy: "off" });
    assert.match((await tally("show", "--turn", "1")).stderr, /no status block/);
    const { code, stderr } = await tally("show", "--turn", "3");
    assert.equal(code, 2);
    assert.match(stderr, /from 1 to 2/);
  });

  for (const [what, from, to, finding] of [
    ["block", "tool_calls: 1", "tool_calls: 7", /Turn 2, tool_calls: drift/],
    ["tool result", "File text", "Fake text", /hash: 1\/2/],
    ["user's message", "Do the task", "Do no task", /hash: 0\/2/],
    ["reply", "Early reply", "Other reply", /hash: 1\/2/],
  ]) {
    it(`exit with 1 for an edited ${what}`, async () => {
      const { tally, change } = await recorded();
      change((text) => text.replace(from, to));
      const [audit, show] = await Promise.all([tally("audit"), tally("show", "--turn", "2")]);
      assert.deepEqual([audit.code, show.code], [1, 1]);
      assert.match(audit.stdout, finding);
      assert.match(show.stderr, /not what was sent/);
    });
  }

  for (const [what, edit, code, said] of [
    [
      "an edited last reply",
      (text) => text.replace("Last reply", "Fake reply"),
      1,
      /line \d+: hash mismatch/,
    ],
    ["a torn last line", (text) => text.slice(0, -9), 0, /Clean: 2 turns[^]*cut short/],
    [
      "a broken line",
      (text) => text.replace('{"type":"tool_result"', "x"),
      1,
      /1 turn[^]*line \d+: .*not valid JSON/,
    ],
    [
      "a newer format",
      (text) => text.replace(/"version":\d+/, '"version":9'),
      2,
      /line 1: format version 9 needs a newer Tally/,
    ],
    [
      "a chat that a newer Tally went on with",
      (text) => `${text}{"type":"chat","seq":${text.split("\n").length - 1},"at":0,"version":9}\n`,
      1,
      /2 turns[^]*line \d+: format version 9 needs a newer Tally/,
    ],
    ["an empty file", () => "", 2, /is empty/],
  ]) {
    it(`audit exits with ${code} for ${what}`, async () => {
      const { tally, change } = await recorded();
      change(edit);
      const ended = await tally("audit");
      assert.equal(ended.code, code);
      assert.match(ended.stdout + ended.stderr, said);
    });
  }
});
