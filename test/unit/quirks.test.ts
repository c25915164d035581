import assert from "node:assert/strict";
import { rebuildRequest } from "../../src/context/rebuild";
import { placeOfBlock } from "../../src/models/strict-roles";
import { startAgent } from "../support/agent";
import { PAGES, PICTURE, readPages } from "../support/long-chats";
import { calls, isSideRequest, read } from "../support/model-server";
import { cleanUp } from "../support/scratch";

async function start(rules, { model = "local", provider = "openai", ...settings } = {}) {
  const files = { ...PAGES, "a.txt": "a", "a.png": PICTURE };
  const agent = await startAgent({ provider, files, settings: { model, ...settings }, server: { rules } });
  agent.server.onSideRequest = "Notes.";
  return agent;
}
const lastMessages = (agent) => agent.server.requests.at(-1).body.messages;
const lastReplies = (agent) => lastMessages(agent).filter(({ role }) => role === "assistant");

/** Six turns that read, each with what `thought` gives for its number, then a compaction and one more task. */
async function workAndCompact(agent, thought) {
  await agent.task([
    ...readPages(6).map((each, at) => ({ ...thought(at), calls: [each] })),
    { ...thought(6), text: "Done." },
  ]);
  await agent.chat.compact("");
  assert.equal((await agent.task(["Again."])).reason, "done");
  assert.ok(lastReplies(agent).length > 1);
}

describe("reasoning", () => {
  afterEach(cleanUp);

  for (const [model, refusals] of [
    ["deepseek-v4-pro", 0],
    ["behind-a-gateway", 1],
  ]) {
    it(`goes back to DeepSeek as ${model} with every reply, after a compaction too`, async () => {
      const agent = await start(["deepseek"], { model });
      await workAndCompact(agent, (at) => ({ thinking: at === 5 ? undefined : `Thought ${at}.` }));
      assert.deepEqual(
        lastReplies(agent)
          .slice(-3)
          .map((reply) => reply.reasoning_content),
        ["Thought 4.", " ", "Thought 6."],
      );
      assert.equal(agent.server.refusals.length, refusals);
    });
  }

  it("goes back to Gemini on the call that it came with, after a compaction too", async () => {
    const agent = await start(["gemini"]);
    await workAndCompact(agent, (at) => ({ signature: `sealed ${at}` }));
    assert.equal(lastReplies(agent).at(-2).tool_calls[0].extra_content.google.thought_signature, "sealed 5");
    assert.deepEqual(agent.server.refusals, []);
  });

  it("of another model is not sent to Gemini, which gets Google's stand-in", async () => {
    const agent = await start(["gemini"]);
    await agent.task([{ signature: "sealed", calls: [read("a.txt")] }, "Done."]);
    agent.settings.model = "other";
    await agent.task(["Again."]);
    assert.match(JSON.stringify(lastReplies(agent)[0]), /"skip_thought_signature_validator"/);
  });

  it("goes back to OpenRouter as whole details, after a compaction too", async () => {
    const agent = await start([]);
    const piece = (fields) => ({ type: "reasoning.text", index: 0, format: "f", ...fields });
    const encrypted = { type: "reasoning.encrypted", index: 1, data: "sealed" };
    const details = [
      piece({ text: "Look " }),
      piece({ text: "first." }),
      piece({ signature: "s" }),
      encrypted,
    ];
    await workAndCompact(agent, () => ({ details }));
    assert.deepEqual(lastReplies(agent).at(-2).reasoning_details, [
      piece({ text: "Look first.", signature: "s" }),
      encrypted,
    ]);
    assert.equal(agent.events("reply")[0].content[0].thinking, "Look first.");
  });
});

describe("a server that is strict about roles", () => {
  afterEach(cleanUp);

  for (const [rules, provider] of [
    [["mistral"], "openai"],
    [["alternating", "gemma 2"], "openai"],
    [["alternating"], "anthropic"],
  ]) {
    for (const strategy of ["replace", "append"]) {
      it(`gets every block, as ${rules} on ${provider} under ${strategy}`, async () => {
        const agent = await start(rules, { provider, strategy, profile: { images: true } });
        const stop = () => (agent.chat.stop(), read("a.txt"));
        await agent.task([calls(read("a.txt"), read("a.png")), read("a.txt"), stop]);
        await workAndCompact(agent, () => ({}));
        const sent = agent.server.requests.filter(({ body }) => !isSideRequest(body));
        const answered = agent
          .events("status")
          .filter(({ seq }) => agent.chat.events[seq + 2]?.type !== "epoch");
        assert.deepEqual(
          sent.map(({ body }, at) =>
            JSON.stringify(body.messages.at(-1)).includes(JSON.stringify(answered[at].text).slice(1, -1)),
          ),
          sent.map(() => true),
        );
        assert.ok(agent.server.refusals.length <= 2);
      });
    }
  }

  it("never has the user's words inside a result, and the inspector knows where the block went", async () => {
    const agent = await start(["mistral"], { maxTurns: 9 });
    await agent.task([read("a.txt"), "Done."]);
    agent.settings.maxTurns = 1;
    await agent.task([read("a.txt")]);
    await agent.task(["Done."], { prompt: "My own words." });
    assert.deepEqual(
      lastMessages(agent)
        .slice(-3)
        .map(({ role }) => role),
      ["tool", "assistant", "user"],
    );
    assert.match(lastMessages(agent).at(-1).content, /^<agent_status>[^]*My own words\.$/);
    const places = agent
      .events("request")
      .map((request) => placeOfBlock(rebuildRequest(agent.chat.events, request).body));
    assert.deepEqual(places.slice(-3), ["result", "user", "user"]);
  });

  it("has its content read whole when that comes as a list", async () => {
    const agent = await start([]);
    const lists = [
      [
        { type: "thinking", thinking: [{ type: "text", text: "Hm." }] },
        { type: "text", text: "Do" },
      ],
      "ne.",
    ];
    await agent.task([
      { chunks: lists.map((content) => ({ choices: [{ delta: { content }, finish_reason: "stop" }] })) },
    ]);
    assert.deepEqual(
      agent.events("reply")[0].content.map((block) => block.thinking ?? block.text),
      ["Hm.", "Done."],
    );
  });
});

describe("Claude elsewhere", () => {
  afterEach(cleanUp);

  it("on AWS gets the key in one header, and the workspace's id", async () => {
    const agent = await start(["aws", "workspaces"], { provider: "anthropic" });
    agent.settings.endpoint.workspaceId = "wrkspc_1";
    assert.equal((await agent.task(["Done."])).reason, "done");
    assert.equal(agent.server.requests[0].headers["anthropic-workspace-id"], "wrkspc_1");
  });

  it("is not told the workspace's id unless it asks", async () => {
    const agent = await start([], { provider: "anthropic" });
    agent.settings.endpoint.workspaceId = "wrkspc_1";
    await agent.task(["Done."]);
    assert.equal(agent.server.requests[0].headers["anthropic-workspace-id"], undefined);
  });

  it("names the setting when a key needs a workspace's id and there is none", async () => {
    const agent = await start(["workspaces"], { provider: "anthropic" });
    assert.match((await agent.task([])).message, /Set tally\.workspaceId, or ANTHROPIC_WORKSPACE_ID/);
  });
});
