import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { assertSound, startAgent } from "../support/agent";
import { call, calls, run } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const write = (path) => call("write_file", { path, content: "x" });
const stopAt = ({ chat }, type) => chat.subscribe((event) => event.type === type && chat.stop());
const failures = (agent) => agent.events("tool_result").map(({ failure }) => failure);

describe("Stop", () => {
  afterEach(cleanUp);

  it("leaves a sound chat that goes on, whichever event it follows", async () => {
    const approve = async () => ({ allowed: true });
    for (let count = 1, reason = "stopped"; reason === "stopped"; count++) {
      const agent = await startAgent({ settings: { approval: "ask" }, host: { approve } });
      agent.server.script.push({ status: 500 }, calls(write("a"), run("touch b")), "Done.");
      let seen = 0;
      let requestsAtStop;
      const unsubscribe = agent.chat.subscribe(() => {
        if (++seen !== count) return;
        agent.chat.stop();
        requestsAtStop = agent.server.requests.length;
      });
      ({ reason } = await agent.chat.send("Go."));
      unsubscribe();
      assert.match(reason, /^(stopped|done)$/);
      assert.equal(agent.server.requests.length, requestsAtStop ?? 3);
      agent.server.script.length = 0;
      const again = reason === "stopped" && count % 2 ? agent.resume(["Done."]) : agent.task(["Done."]);
      assert.equal((await again).reason, "done");
      await cleanUp();
    }
  });

  it("works before the task has logged anything", async () => {
    const agent = await startAgent();
    const task = agent.task([]);
    agent.chat.stop();
    assert.equal((await task).reason, "stopped");
    assert.equal(agent.chat.isBusy(), false);
  });

  it("ends the wait for a retry", async () => {
    const agent = await startAgent();
    stopAt(agent, "retry");
    assert.equal((await agent.task([{ status: 429, headers: { "retry-after": "240" } }])).reason, "stopped");
    assert.equal(agent.events("retry")[0].waitMs, 240_000);
  });

  it("ends the wait for a server that says nothing", async () => {
    const agent = await startAgent();
    assert.equal((await agent.task([() => (agent.chat.stop(), new Promise(() => {}))])).reason, "stopped");
  });

  it("keeps the text that the user has read, and runs none of that reply's calls", async () => {
    const agent = await startAgent({
      host: { onDelta: ({ text }) => text.endsWith("!") && agent.chat.stop() },
    });
    await agent.task([{ text: "Half a thought!", calls: [write("a")], stalls: true }]);
    await agent.resume(["Done."]);
    assert.match(agent.server.requests[1].raw, /Half a thought!.*The user stopped your last reply/);
    assert.deepEqual(readdirSync(agent.root), []);
  });

  for (const [name, approve] of [
    ["says yes too late", (_, signal) => once(signal, "abort").then(() => ({ allowed: true }))],
    ["rejects", (_, signal) => once(signal, "abort").then(() => signal.throwIfAborted())],
  ]) {
    it(`runs nothing when an open approval ${name}`, async () => {
      const host = { approve: (ask, signal) => (setImmediate(agent.chat.stop), approve(ask, signal)) };
      const agent = await startAgent({ settings: { approval: "ask" }, host });
      assert.equal((await agent.task([calls(write("a"), write("b"))])).reason, "stopped");
      assert.deepEqual(readdirSync(agent.root), []);
      assert.equal(failures(agent).filter(Boolean).length, 2);
    });
  }

  it("finishes one call's record and skips the rest", async () => {
    const agent = await startAgent();
    stopAt(agent, "tool_result");
    await agent.task([calls(write("a"), write("b"))]);
    assert.deepEqual(failures(agent), [undefined, "not_run"]);
    assert.deepEqual(readdirSync(agent.root), ["a"]);
  });

  it("is part of closing the chat", async () => {
    const agent = await startAgent();
    agent.server.script.push(() => (void agent.chat.close(), { text: "Never ends", stalls: true }));
    assert.equal((await agent.chat.send("Go.")).reason, "stopped");
    assertSound(agent.file, agent.server);
  });
});
