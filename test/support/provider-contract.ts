import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { auditTurns } from "../../src/audit/audit";
import { reportOf } from "../../src/audit/report";
import { rebuildRequest } from "../../src/context/rebuild";
import { assertSound, startAgent, TEST_KEY } from "./agent";
import { readPages, PAGES } from "./long-chats";
import { call, calls, isSideRequest, run, startModelServer } from "./model-server";
import { cleanUp, onCleanup, until } from "./scratch";

/** A provider with a scripted model behind it. */
export interface Rig {
  /** What `AgentSettings` needs to reach it. */
  settings: { endpoint: object; model: string };
  /**
   * As `startModelServer` has them. The suite's steps are text, a call, `{ text, thinking, calls, stalls: true }`
   * and `{ status, message }` for a failure. A request is `{ raw, body, block, results }`, where `raw` is the JSON
   * of what the model received. `onSideRequest` is the text for a request that is no turn.
   */
  server: { script: unknown[]; requests: unknown[]; rejections: string[]; onSideRequest?: string };
}

/** What must hold on every provider. Call it inside a `describe`. */
export function providerContract(startRig: () => Promise<Rig>) {
  afterEach(cleanUp);

  async function start(files = {}) {
    const rig = await startRig();
    const deltas = [];
    const host = { onDelta: (delta) => deltas.push(delta) };
    const agent = await startAgent({ files, host, settings: rig.settings, scripted: rig.server });
    const streamed = (kind) => deltas.flatMap((each) => (each.kind === kind ? each.text : [])).join("");
    return {
      agent,
      rig,
      streamed,
      turns: () => rig.server.requests.filter(({ body }) => !isSideRequest(body)),
    };
  }

  it("does a task with several calls in a reply, a failed one among them", async () => {
    const { agent, streamed, turns } = await start({ "a.txt": "één\n" });
    const end = await agent.task([
      {
        text: "Looking. ",
        calls: [call("read_file", { path: "a.txt" }), call("read_file", { path: "no.txt" })],
      },
      calls(call("edit_file", { path: "a.txt", old_text: "één", new_text: '"二" 🙂' }), run("echo ran")),
      "Done.",
    ]);
    assert.deepEqual([end.reason, agent.read("a.txt")], ["done", '"二" 🙂\n']);
    assert.equal(streamed("text"), "Looking. Done.");
    assert.deepEqual(
      turns().flatMap(({ results }) => results),
      agent.results(),
    );
    assert.match(agent.results().join("\n"), /één[^]*error[^]*ran/);
  });

  it("ends each request with that turn's status block, as a message of its own", async () => {
    const { agent, turns } = await start({ "a.txt": "a" });
    await agent.task([call("read_file", { path: "a.txt" }), "Done."]);
    await agent.task(["Done again."]);
    assert.deepEqual(
      turns().map(({ block }) => block),
      agent.events("status").map(({ text }) => text),
    );
    assert.deepEqual([agent.line("turn"), agent.line("tool_calls")], ["3", "1 (read_file 1)"]);
  });

  it("rebuilds each request as the model received it, and audits clean, after the chat is reopened", async () => {
    const { agent, turns } = await start({ "a.txt": "a" });
    await agent.task([{ thinking: "Read it.", calls: [call("read_file", { path: "a.txt" })] }, "Done."]);
    await agent.reopen();
    await agent.task(["Done again."]);
    const { events } = agent.chat;
    assert.deepEqual(
      agent.events("request").map((request) => {
        const { json, matchesHash } = rebuildRequest(events, request);
        return [json, matchesHash];
      }),
      turns().map(({ raw }) => [raw, true]),
    );
    assert.equal(agent.events("epoch").length, 1);
    const audited = auditTurns(events);
    assert.deepEqual([audited.length, reportOf(audited, undefined).clean], [3, true]);
  });

  it("stops in the middle of a reply, keeps its text, runs none of its calls, and goes on", async () => {
    const { agent, rig, streamed, turns } = await start();
    const write = call("write_file", { path: "a.txt", content: "x" });
    const ending = agent.task([{ text: "Half a thought", calls: [write], stalls: true }]);
    await until(() => streamed("text") === "Half a thought");
    agent.chat.stop();
    assert.equal((await ending).reason, "stopped");
    assert.ok(!existsSync(join(agent.root, "a.txt")));
    assert.equal((await agent.resume(["Done."])).reason, "done");
    assert.match(turns().at(-1).raw, /Half a thought/);
    assertSound(agent.file, rig.server);
  });

  it("sends the same request again after a failure that may pass", async () => {
    const { agent, turns } = await start();
    assert.equal(
      (await agent.task([{ status: 429, message: "Rate limit reached" }, "Done."])).reason,
      "done",
    );
    assert.equal(agent.events("retry").length, 1);
    assert.equal(turns()[0].raw, turns()[1].raw);
  });

  it("ends the task at once on a failure that needs the user, and goes on afterwards", async () => {
    const { agent } = await start();
    const end = await agent.task([{ status: 403, message: "Not for you" }]);
    assert.deepEqual([end.reason, agent.events("retry")], ["error", []]);
    assert.match(end.message, /Not for you/);
    assert.equal((await agent.resume(["Done."])).reason, "done");
  });

  it("compacts after an overflow, with a summary from the same provider, and goes on", async () => {
    const { agent, rig, turns } = await start(PAGES);
    rig.server.onSideRequest = "The pages were read.";
    const overflow = { status: 400, message: "This model's maximum context length is 12288 tokens." };
    // Leaving out the results would make room without a summary, so the replies are long too.
    const steps = readPages(8).map((read) => ({ text: "Some words on it. ".repeat(200), calls: [read] }));
    assert.equal((await agent.task([...steps, overflow, "Done."])).reason, "done");
    const [refused, retried] = turns().slice(-2);
    assert.ok(retried.raw.length < refused.raw.length * 0.8);
    assert.match(retried.raw, /The pages were read\./);
  });

  for (const provider of ["anthropic", "openai"]) {
    it(`switches to and from an ${provider} server in mid-chat, and leaves out the other's thinking`, async () => {
      const { agent, rig, turns } = await start({ "a.txt": "the file's text" });
      const other = await startModelServer();
      onCleanup(other.close);
      const read = (thinking) => ({ thinking, calls: [call("read_file", { path: "a.txt" })] });
      await agent.task([read("First thoughts."), "Done here."]);

      const endpoint = {
        provider,
        url: provider === "openai" ? `${other.url}/v1` : other.url,
        key: TEST_KEY,
      };
      Object.assign(agent.settings, { endpoint, model: "other" });
      other.script.push(read("Second thoughts."), "Done there.");
      assert.equal((await agent.task([])).reason, "done");
      assertSound(agent.file, other);
      assert.deepEqual(other.rejections, []);
      assert.match(other.requests[0].raw, /the file's text[^]*Done here\./);
      assert.match(other.requests[1].raw, /Second thoughts/);
      assert.doesNotMatch(other.requests[1].raw, /First thoughts/);

      Object.assign(agent.settings, rig.settings);
      assert.equal((await agent.task(["Back."])).reason, "done");
      assert.match(turns().at(-1).raw, /Done here\.[^]*Done there\./);
      assert.doesNotMatch(turns().at(-1).raw, /(First|Second) thoughts/);
    });
  }
}
