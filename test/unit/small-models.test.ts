import assert from "node:assert/strict";
import { withPlainValues, writesCallAsText } from "../../src/agent/turn/loose-calls";
import { sortingThinkTags, withoutThinkTags } from "../../src/models/think-tags";
import { TOOLS } from "../../src/tools/registry";
import { startAgent } from "../support/agent";
import { call, read } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const SPECS = TOOLS.map(({ spec }) => spec);
const JSON_CALL = '{"name": "read_file", "arguments": {"path": "a.txt"}}';
const start = () =>
  startAgent({ provider: "openai", files: { "a.txt": "1\n2\n3\n" }, settings: { model: "small" } });
const said = (text) => [{ type: "text", text }];

describe("thinking in a reply's text", () => {
  afterEach(cleanUp);

  for (const [text, expected] of [
    ["<think>Hm.</think>Done.", ["Hm.", "Done."]],
    ["\n<think>\n\n</think>\n\nDone.", ["Done."]],
    ["Hm.\n</think>\n\nDone.", ["Hm.", "Done."]],
    ["Hm.</think>Done.", ["Hm.", "Done."]],
    ["<think>Hm, and", ["Hm, and"]],
    ["It strips `</think>` now.", undefined],
    ["It ends at </think> as before.", undefined],
    ["It drops all up to </think>\nThe tests pass.", undefined],
    ["So:\n```\n</think>\n```", undefined],
    ["A pair is <think> and </think>\nas before.", undefined],
  ]) {
    it(`is ${expected ? "taken out of" : "not seen in"} ${JSON.stringify(text)}`, () => {
      assert.deepEqual(
        withoutThinkTags(said(text)).map((block) => block.thinking ?? block.text),
        expected ?? [text],
      );
    });
  }

  it("streams as thinking, wherever the pieces are cut", () => {
    const text = " <think>Hm, a < b.</think>Done.";
    for (let size = 1; size <= text.length; size++) {
      const seen = { text: "", thinking: "" };
      const add = sortingThinkTags((delta) => (seen[delta.kind] += delta.text));
      for (let at = 0; at < text.length; at += size) add({ kind: "text", text: text.slice(at, at + size) });
      assert.deepEqual(seen, { text: "Done.", thinking: "Hm, a < b." });
    }
  });

  it("is no answer by itself, and is not sent back", async () => {
    const agent = await start();
    await agent.task(["<think>Only this.</think>", "<think>Hm.</think>Done."]);
    await agent.task(["Again."]);
    assert.doesNotMatch(agent.server.requests.at(-1).raw, /Only this|Hm\./);
  });
});

describe("values in strings", () => {
  afterEach(cleanUp);

  it("are taken for what they mean, and the call runs", async () => {
    const agent = await start();
    const todos = JSON.stringify([{ content: "2", status: "completed" }]);
    await agent.task([
      read("a.txt", { offset: "2", limit: "1" }),
      call("edit_file", { path: "a.txt", old_text: "3", new_text: "true", replace_all: "True" }),
      call("write_todos", { todos }),
      "Done.",
    ]);
    assert.deepEqual(
      agent.events("tool_result").map(({ failure }) => failure),
      [undefined, undefined, undefined],
    );
    assert.equal(agent.read("a.txt"), "1\n2\ntrue\n");
  });

  it("stay as they are where they mean nothing plainly, or text is allowed", () => {
    const properties = {
      a: { type: "integer" },
      b: { type: ["number", "string"] },
      c: { type: "array" },
      d: { type: "number" },
    };
    const input = { a: "two", b: "2", c: "{}", d: "12345678901234567890", e: "2" };
    const [block] = withPlainValues(
      [{ type: "tool_use", id: "x", name: "t", input }],
      [{ name: "t", input_schema: { properties } }],
    );
    assert.deepEqual(block.input, input);
  });
});

describe("a call that is written as text", () => {
  afterEach(cleanUp);

  for (const [text, isCall] of [
    [`<tool_call>\n${JSON_CALL}\n</tool_call>`, true],
    [
      "I will look.\n<tool_call><function=read_file><parameter=path>a</parameter></function></tool_call>",
      true,
    ],
    ['[TOOL_CALLS]read_file{"path": "a"}', true],
    [JSON_CALL, true],
    [`Let me read it.\n\`\`\`json\n${JSON_CALL}\n\`\`\``, true],
    [`I will read it. ${JSON_CALL}`, true],
    [`{"tool_calls": [{"function": ${JSON_CALL}}]}`, true],
    ['[read_file(path="a.txt")]', true],
    ['```tool_code\nprint(default_api.read_file(path="a.txt"))\n```', true],
    ['<tool_call>{"name": "bash", "arguments": {}}</tool_call>', true],
    ["The parser now handles <tool_call> tags, and [TOOL_CALLS] in the search results.", false],
    ["Here is the next call:\n\n[ok; exit 0; 2.0s]\nAll tests pass.", true],
    ["[error: command_failed; exit 1]", true],
    ["It gave:\n```\n[ok; exit 0; 2.0s]\n```", false],
    ["It gave\n[ok; exit 0; 2.0s]\n\nSo it works.", false],
    ["search(query=text) is now quicker.", false],
    ["The parser now handles `<tool_call>{}` too.", false],
    [`It takes this:\n\`\`\`json\n${JSON_CALL}\n\`\`\`\nThat is all.`, false],
    ['{"name": "cart", "arguments": {}}', false],
  ]) {
    it(`${isCall ? "is" : "is not"} ${JSON.stringify(text)}`, () =>
      assert.equal(writesCallAsText(said(text), SPECS), isCall));
  }

  it("is asked for again, and never ends a task as done", async () => {
    const agent = await start();
    assert.equal((await agent.task([JSON_CALL, read("a.txt"), "Done."])).reason, "done");
    assert.match(agent.server.requests[1].raw, /tool call or its result as text, so nothing ran/);
    const end = await agent.task([JSON_CALL, JSON_CALL, JSON_CALL]);
    assert.deepEqual([end.reason, /tool call parser/.test(end.message)], ["empty_reply", true]);
  });
});
