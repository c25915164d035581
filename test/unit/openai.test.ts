import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { startAgent } from "../support/agent";
import { PICTURE } from "../support/long-chats";
import { call, calls } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const start = ({ settings = {}, ...rest } = {}) =>
  startAgent({ provider: "openai", settings: { model: "local", ...settings }, ...rest });
const chunk = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] });
const piece = (fields, name, json) =>
  chunk({ tool_calls: [{ ...fields, function: { name, arguments: json } }] });
const write = call("write_file", { path: "a.txt", content: "whole" });
const [A, B] = ['{"pattern":"a"}', '{"pattern":"b"}'];

describe("chat completions", () => {
  afterEach(cleanUp);

  for (const [style, pieces] of Object.entries({
    "in pieces that take turns": [
      piece({ index: 0, id: "x" }, "search", A.slice(0, 5)),
      piece({ index: 1, id: "y" }, "search", B.slice(0, 5)),
      piece({ index: 0 }, undefined, A.slice(5)),
      piece({ index: 1 }, undefined, B.slice(5)),
    ],
    "under one index": [piece({ index: 0, id: "x" }, "search", A), piece({ index: 0, id: "y" }, "search", B)],
    "with no index or id": [piece({}, "search", A), piece({}, "search", B)],
    "under one id": [piece({ index: 0, id: "x" }, "search", A), piece({ index: 1, id: "x" }, "search", B)],
    "with the name on each piece": [A, B].flatMap((json, index) =>
      [json.slice(0, 5), json.slice(5)].map((part) => piece({ index, id: `id${index}` }, "search", part)),
    ),
    "with objects for arguments": [A, B].map((json, index) => piece({ index }, "search", JSON.parse(json))),
    "encoded twice": [A, B].map((json, index) => piece({ index }, "search", JSON.stringify(json))),
  })) {
    it(`runs two calls that arrive ${style}`, async () => {
      const agent = await start();
      await agent.task([{ chunks: [{}, { choices: [] }, ...pieces, chunk({}, "stop")] }, "Done."]);
      const { content, stopReason, usage } = agent.events("reply")[0];
      assert.deepEqual(
        content.map(({ name, input }) => name + JSON.stringify(input)),
        [`search${A}`, `search${B}`],
      );
      assert.deepEqual(
        [stopReason, usage, agent.server.requests[1].results.length],
        ["tool_use", undefined, 2],
      );
    });
  }

  const broken = calls(write, call("write_file", '{"path": "b.txt", "content": "ha'));
  for (const [name, steps, reason, told] of [
    ["cut-off arguments", [broken, "Done."], "done", /not a valid JSON object/],
    [
      "a list for arguments",
      [calls(write, call("search", "[1]")), "Done."],
      "done",
      /not a valid JSON object/,
    ],
    ["cut-off arguments every time", [broken, broken, broken], "empty_reply", /not a valid JSON object/],
    ["the output limit", [{ calls: [write], stop: "max_tokens" }, "Done."], "done", /output limit/],
    ["a content filter", [{ calls: [write], stop: "refusal" }], "refusal", /^$/],
    ["a server that gives up", [{ calls: [write], stop: "abort" }, "Done."], "done", /^$/],
  ]) {
    it(`runs no call of a reply with ${name}`, async () => {
      const agent = await start();
      assert.equal((await agent.task(steps)).reason, reason);
      assert.deepEqual(readdirSync(agent.root), []);
      assert.match(agent.results()[0] ?? "", told);
    });
  }

  for (const fields of [["reasoning_content"], ["reasoning"], ["reasoning_content", "reasoning"]]) {
    it(`shows reasoning in ${fields.join(" and ")} once, and sends back that which led to a call`, async () => {
      const deltas = [];
      const agent = await start({ host: { onDelta: (delta) => deltas.push(delta) } });
      const think = (text) => chunk(Object.fromEntries(fields.map((field) => [field, text])));
      await agent.task([
        { chunks: [think("Look first."), piece({ index: 0 }, "search", A), chunk({}, "tool_calls")] },
        { chunks: [think("Enough."), chunk({ content: "Done." }, "stop")] },
      ]);
      await agent.task(["Again."]);
      assert.deepEqual(deltas.slice(0, 3), [
        { kind: "thinking", text: "Look first." },
        { kind: "thinking", text: "Enough." },
        { kind: "text", text: "Done." },
      ]);
      const replies = agent.server.requests[2].body.messages.filter(({ role }) => role === "assistant");
      assert.deepEqual(
        replies.map((message) => message[fields[0]]),
        ["Look first.", undefined],
      );
    });
  }

  it("counts cached tokens apart from the others", async () => {
    const agent = await start();
    const usage = { input_tokens: 700, cache_read_input_tokens: 2048, output_tokens: 5 };
    await agent.task([{ text: "Done.", usage }]);
    const { input, cacheRead, output } = agent.events("reply")[0].usage;
    assert.deepEqual([input, cacheRead, output], [700, 2048, 5]);
  });

  it("sends a tool's image after all the results, and before the status block", async () => {
    const agent = await start({ files: { "a.png": PICTURE }, settings: { model: "gpt-4o" } });
    await agent.task([calls(call("read_file", { path: "a.png" }, "seen"), call("search", A)), "Done."]);
    const { body, block } = agent.server.requests[1];
    const [first, second, images, last] = body.messages.slice(-4);
    assert.deepEqual([first.role, second.role, last.content], ["tool", "tool", block]);
    assert.match(images.content[0].text, /call seen/);
    assert.equal(images.content[1].image_url.url, `data:image/png;base64,${PICTURE.toString("base64")}`);
  });

  it("sends a pasted image in a chat's first message, to a model that only its server says can see", async () => {
    const data = [{ id: "local", architecture: { input_modalities: ["text", "image"] } }];
    const agent = await start({ server: { pages: { "/v1/models": { data } } } });
    const image = { mediaType: "image/png", data: PICTURE.toString("base64") };
    await agent.play(["Seen."], () =>
      agent.chat.send({ text: "Look.", mentions: [{ kind: "image", image }] }),
    );
    const parts = agent.server.requests[0].body.messages.flatMap(({ content }) => content);
    assert.deepEqual(
      parts.flatMap((part) => part.image_url?.url ?? []),
      [`data:image/png;base64,${image.data}`],
    );
  });

  it("shortens a call's id that is too long for OpenAI, in the call and in its result", async () => {
    const agent = await start();
    const ids = ["a", "b"].map((end) => "x".repeat(60) + end);
    await agent.task([calls(...ids.map((id) => call("search", A, id))), "Done."]);
    const results = agent.server.requests[1].body.messages.filter(({ role }) => role === "tool");
    assert.equal(new Set(results.map(({ tool_call_id }) => tool_call_id)).size, 2);
  });

  it("sends the effort, and none of Anthropic's parameters to a Claude model behind a gateway", async () => {
    const agent = await start({ settings: { model: "anthropic/claude-opus-5.6", effort: "low" } });
    await agent.task(["Done."]);
    assert.equal(agent.server.requests[0].body.reasoning_effort, "low");
    assert.doesNotMatch(agent.server.requests[0].raw, /cache_control|"thinking"|output_config/);
  });

  it("takes an error inside the stream by its code", async () => {
    const agent = await start();
    const failure = (code, message) => ({
      chunks: [chunk({ content: "Hal" }), { error: { code, message } }],
    });
    const end = await agent.task([failure(502, "Upstream is down"), failure(402, "Pay first")]);
    assert.deepEqual([end.reason, agent.events("retry").length], ["error", 1]);
    assert.match(end.message, /spending limit.*Pay first/);
  });
});
