import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { startAgent } from "../support/agent";
import { call, calls, read } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const order = (agent) =>
  agent.chat.events.flatMap(({ type, callId }) =>
    ["ask", "answer", "tool_start", "tool_result"].includes(type) ? [`${type} ${callId}`] : [],
  );
const named = (...list) => calls(...list.map((each, index) => ({ ...each, id: "abcdef"[index] })));

describe("the calls of one reply", () => {
  afterEach(cleanUp);
  const files = { "big.txt": "x\n".repeat(2_000_000), "a.txt": "one", "b.txt": "two" };

  it("run together when they only read, and their results keep the order of the calls", async () => {
    const agent = await startAgent({ files });
    await agent.task([named(read("big.txt"), read("a.txt"), read("gone.txt")), "Done."]);
    assert.deepEqual(order(agent), [
      ...["tool_start a", "tool_start b", "tool_start c"],
      ...["tool_result a", "tool_result b", "tool_result c"],
    ]);
    assert.match(agent.results()[1], /one$/);
  });

  it("do not read past a write", async () => {
    const agent = await startAgent({ files });
    const edit = call("edit_file", { path: "a.txt", old_text: "one", new_text: "uno" });
    await agent.task([named(read("a.txt"), edit, read("b.txt"), read("a.txt")), "Done."]);
    assert.match(agent.results()[0], /one$/);
    assert.match(agent.results()[3], /uno$/);
  });

  it("ask one question at a time, in order", async () => {
    let open = 0;
    const approve = async () => {
      assert.equal(++open, 1);
      await sleep(20);
      open--;
      return { allowed: true };
    };
    const agent = await startAgent({
      files: { ".env": "A=1", ".env.local": "B=2", "a.txt": "one" },
      settings: { approval: "ask" },
      host: { approve },
    });
    await agent.task([
      named(read(".env"), call("read_file", {}), read(".env.local"), read("a.txt")),
      "Done.",
    ]);
    assert.deepEqual(
      order(agent).filter((step) => !step.startsWith("tool_result")),
      ["ask a", "answer a", "tool_start a", "ask c", "answer c", "tool_start c", "tool_start d"],
    );
    assert.match(agent.results()[2], /B=2$/);
  });

  it("keep within a counter's limit", async () => {
    const rules = "counters:\n  - { name: reads, tool: read_file, limit: 1, at_limit: block }\n";
    const agent = await startAgent({
      files: { "a.txt": "one", "b.txt": "two", ".tally/status.yaml": rules },
    });
    await agent.task([calls(read("a.txt"), read("b.txt")), "Done."]);
    assert.match(agent.results()[1], /^\[error: refused/);
  });
});
