import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { InputError } from "../../src/agent/input-error";
import { startAgent } from "../support/agent";
import { call, calls } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const write = call("write_file", { path: "a.txt", content: "whole" });
const cutWrite = call("write_file", '{"path": "a.txt", "content": "half", "mo');
const find = (pattern, id = undefined) => call("find_files", { pattern }, id);
const thrice = (step) => [step, step, step];

const full = { calls: [cutWrite], stop: "model_context_window_exceeded" };

describe("replies", () => {
  afterEach(cleanUp);

  for (const [name, steps, reason] of [
    ["end_turn", ["Done."], "done"],
    ["stop_sequence", [{ text: "Done.", stop: "stop_sequence" }], "done"],
    ["a stop reason from the future", [{ text: "Done.", stop: "new_reason" }], "done"],
    ["tool_use with no call", [{ text: "Done.", stop: "tool_use" }], "done"],
    ["pause_turn", [{ text: "So far", stop: "pause_turn" }, "Done."], "done"],
    ["max_tokens once", [{ text: "So far", stop: "max_tokens" }, "Done."], "done"],
    ["max_tokens in thinking", [{ stop: "max_tokens" }, "Done."], "done"],
    ["max_tokens in a call", [{ calls: [write, cutWrite], stop: "max_tokens" }, "Done."], "done"],
    ["max_tokens every time", thrice({ calls: [cutWrite], stop: "max_tokens" }), "max_tokens"],
    ["a cut-off call passed off as tool_use", [calls(cutWrite), "Done."], "done"],
    ["a cut-off call under another name", [{ calls: [cutWrite], stop: "length" }, "Done."], "done"],
    ["refusal", [{ text: "No", calls: [write], stop: "refusal" }], "refusal"],
    ["schema_enforcement_failed", [{ calls: [write], stop: "schema_enforcement_failed" }, "Done."], "done"],
    ["a full window once", [full, "Done."], "done"],
    ["a full window again after compaction", [full, full], "context_full"],
    ["an empty reply", [{ thinking: "" }, "Done."], "done"],
    ["a blank reply", [" \n", "Done."], "done"],
    ["nothing but thinking, every time", thrice({}), "empty_reply"],
  ]) {
    for (const strategy of ["auto", "off"]) {
      it(`${name} ends as ${reason}, runs nothing, and the chat goes on (${strategy})`, async () => {
        const agent = await startAgent({ settings: { strategy } });
        assert.equal((await agent.task(steps)).reason, reason);
        assert.deepEqual(readdirSync(agent.root), []);
        assert.equal(
          (await (reason === "done" ? agent.task(["More."]) : agent.resume(["More."]))).reason,
          "done",
        );
      });
    }
  }

  it("runs the calls of a reply that says end_turn", async () => {
    const agent = await startAgent();
    await agent.task([{ calls: [write], stop: "end_turn" }, "Done."]);
    assert.equal(agent.read("a.txt"), "whole");
  });

  it("answers an empty reply with a new message, and never sends a refused one back", async () => {
    const agent = await startAgent();
    await agent.task([{}, { text: "REFUSED", stop: "refusal" }]);
    assert.match(agent.server.requests[1].raw, /No usable reply arrived/);
    await agent.task(["Done."]);
    assert.doesNotMatch(agent.server.requests[2].raw, /REFUSED/);
  });

  it("counts only setbacks in a row", async () => {
    const agent = await startAgent();
    assert.equal((await agent.task([{}, {}, find("a"), {}, {}, "Done."])).reason, "done");
  });

  it("streams thinking and text to the host", async () => {
    const seen = { text: "", thinking: "" };
    const agent = await startAgent({ host: { onDelta: ({ kind, text }) => (seen[kind] += text) } });
    await agent.task([{ thinking: "Hm.", text: "All 👍 done" }]);
    assert.deepEqual(seen, { text: "All 👍 done", thinking: "Hm." });
  });

  it("sends no lone surrogate, wherever it comes from", async () => {
    const utf16 = Buffer.from("\ufeffa\ud83d", "utf16le");
    const agent = await startAgent({ files: { "a.txt": utf16 } });
    const odd = [call("read_file", { path: "a.txt" }), find("\udc00"), call("search", { "\ud83d": 1 })];
    const end = await agent.task([{ text: "x\ud83d", calls: odd }, "Done."], { prompt: "Fix \ud83d" });
    assert.equal(end.reason, "done");
  });

  it("repairs odd and reused ids, also after a reopen", async () => {
    const agent = await startAgent();
    const ids = ["same", "same", "functions.find:0", "", "x".repeat(300), "tally_2_1", "tally_2_0"];
    await agent.task([calls(...ids.map((id, index) => find(`a${index}`, id))), find("b", "same"), "Done."]);
    await agent.reopen();
    await agent.task([find("c", "same"), "Done."]);
    assert.equal(new Set(agent.events("tool_result").map(({ callId }) => callId)).size, ids.length + 2);
  });

  it("sends back no tool name that the API rejects, and runs none", async () => {
    const agent = await startAgent();
    const names = ["find files", "functions.find_files", "搜索", "x".repeat(300), ""];
    await agent.task([calls(...names.map((name) => call(name, { pattern: "*" }))), "Done."]);
    assert.deepEqual(
      agent.events("tool_result").map(({ failure }) => failure),
      names.map(() => "unknown_tool"),
    );
  });

  it("stops at the turn cap, and gives the same number again on resume", async () => {
    const agent = await startAgent({ settings: { maxTurns: 2 } });
    const end = await agent.task([find("a"), find("b")]);
    assert.deepEqual([end.reason, end.message], ["max_turns", "Stopped at the limit of 2 turns."]);
    await agent.reopen();
    assert.equal((await agent.resume([find("c"), find("d")])).reason, "max_turns");
    assert.equal((await agent.resume([find("e"), "Done."])).reason, "done");
    assert.match(agent.line("turn"), /^6/);
    await assert.rejects(agent.chat.resume(), InputError);
  });

  it("refuses a blank or huge message, and a second task, without logging them", async () => {
    const agent = await startAgent();
    await assert.rejects(agent.chat.send(" \n"), InputError);
    await assert.rejects(agent.chat.send("x".repeat(1_000_001)), InputError);
    const first = agent.task(["Done."]);
    await assert.rejects(agent.chat.send("Another"), InputError);
    await first;
    assert.equal(agent.events("user").length, 1);
  });
});
