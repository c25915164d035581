import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { openChat } from "../../src/agent/chat";
import { MAIN_AGENT } from "../../src/agent/profile";
import { startAgent } from "../support/agent";
import { call, calls, run, write } from "../support/model-server";
import { cleanUp, onCleanup, scratchFolder, until } from "../support/scratch";

describe("an agent's profile", () => {
  afterEach(cleanUp);

  it("gives a chat its prompt, tools, policy and gauges", async () => {
    const tools = MAIN_AGENT.tools.filter(({ spec }) => ["read_file", "write_file"].includes(spec.name));
    const profile = {
      prompt: "Only look.",
      tools,
      usesMcp: false,
      loosestMode: "read-only",
      gauges: ["calls"],
    };
    const agent = await startAgent({ profile, files: { a: "text" } });
    await agent.task([calls(call("read_file", { path: "a" }), write("b", ""), run("touch c")), "Done."]);

    const { system, tools: offered } = agent.server.requests.at(-1).body;
    assert.deepEqual(
      [system[0].text, offered.map(({ name }) => name)],
      ["Only look.", ["read_file", "write_file"]],
    );
    assert.deepEqual(
      agent.events("tool_result").map(({ failure }) => failure),
      [undefined, "refused", "unknown_tool"],
    );
    assert.ok(!existsSync(join(agent.root, "b")));
    assert.deepEqual(agent.block().match(/^\w+(?=:)/gm), ["turn", "tool_calls"]);
  });

  it("cannot loosen the user's mode", async () => {
    const agent = await startAgent({
      profile: { ...MAIN_AGENT, loosestMode: "edits" },
      settings: { approval: "ask" },
    });
    await agent.task([write("b", ""), "Done."]);
    assert.equal(agent.events("tool_result")[0].failure, "refused");
  });
});

describe("chats that share a host", () => {
  afterEach(cleanUp);

  it("ask one question at a time, and one that is stopped leaves the queue", async () => {
    const { server, settings, root } = await startAgent({ settings: { approval: "ask" } });
    const answers = [];
    const host = {
      workspace: { roots: [root], trusted: true },
      settings: async () => settings,
      approve: () => new Promise((resolve) => answers.push(resolve)),
    };
    const chats = [1, 2, 3].map(() => openChat(join(scratchFolder(), "chat.jsonl"), host));
    const ends = [];
    for (const [index, chat] of chats.entries()) {
      onCleanup(() => chat.close());
      server.script.push(write(`file${index}`, ""));
      ends.push(chat.send("Write."));
      await until(() => chat.events.some(({ type }) => type === (index === 0 ? "ask" : "reply")));
    }
    chats[1].stop();
    assert.deepEqual([(await ends[1]).reason, answers.length], ["stopped", 1]);

    server.script.push("Done.", "Done.");
    answers[0]({ allowed: true });
    await until(() => answers.length === 2);
    answers[1]({ allowed: true });
    await Promise.all(ends);
    assert.deepEqual(
      [0, 1, 2].map((index) => existsSync(join(root, `file${index}`))),
      [true, false, true],
    );
  });
});
