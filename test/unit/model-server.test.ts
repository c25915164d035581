import assert from "node:assert/strict";
import { signThinking } from "../support/api-rules";
import { startModelServer } from "../support/model-server";
import { cleanUp, onCleanup } from "../support/scratch";

const text = (text, more = {}) => ({ type: "text", text, ...more });
const user = (...content) => ({ role: "user", content });
const assistant = (...content) => ({ role: "assistant", content });
const use = (id, name = "tool", input = {}) => ({ type: "tool_use", id, name, input });
const result = (id, more = {}) => ({ type: "tool_result", tool_use_id: id, content: "ok", ...more });
const marked = { cache_control: { type: "ephemeral" } };
const hello = user(text("Hello"));
const base = { model: "claude-sonnet-5-6", max_tokens: 10, system: "Be brief.", messages: [hello] };
const round = (calls, answers) => ({ messages: [hello, assistant(...calls), user(...answers)] });
const tool = (name, schema = {}) => ({ tools: [{ name, input_schema: { type: "object", ...schema } }] });

/** Three rounds with signed thinking, after `edit` has changed the messages. */
function thoughtOver(edit) {
  const messages = [hello];
  for (const id of [1, 2, 3]) {
    const signature = signThinking({ ...base, messages }, id);
    messages.push(
      assistant({ type: "thinking", thinking: "Hm.", signature }, text("Yes")),
      user(text("More")),
    );
  }
  const copy = structuredClone(messages);
  edit(copy);
  return { messages: copy };
}

async function post(changes) {
  const server = await startModelServer(["Hi."]);
  onCleanup(server.close);
  const body = JSON.stringify({ ...base, ...changes });
  const response = await fetch(`${server.url}/v1/messages`, { method: "POST", body });
  return { status: response.status, said: await response.text(), rejections: server.rejections };
}

describe("the scripted model server", () => {
  afterEach(cleanUp);

  for (const [name, changes, message] of [
    ["a call with no result", round([use("a")], [text("Hi")]), /corresponding tool_result/],
    ["a result with no call", round([text("Hi")], [result("a")]), /corresponding tool_result/],
    ["one result for two calls", round([use("a"), use("b")], [result("a")]), /corresponding tool_result/],
    ["text before a result", round([use("a")], [text("Hi"), result("a")]), /before text/],
    ["a reused id", round([use("a"), use("a")], [result("a"), result("a")]), /unique/],
    ["an odd id", round([use("a:1")], [result("a:1")]), /tool_use.id/],
    ["a call with an odd name", round([use("a", "x.y")], [result("a")]), /tool_use.name/],
    ["an empty error", round([use("a")], [result("a", { is_error: true, content: "" })]), /is_error/],
    ["blank text", { messages: [user(text(" \n"))] }, /non-whitespace/],
    ["an empty message", { messages: [user()] }, /non-empty/],
    ["a lone surrogate", { messages: [user(text("\ud83d"))] }, /surrogate/],
    ["a lone surrogate in a field name", round([use("a", "x", { "\ud83d": 1 })], [result("a")]), /surrogate/],
    ["five breakpoints", { messages: [user(...Array(5).fill(text("a", marked)))] }, /maximum of 4/],
    ["a breakpoint on thinking", thoughtOver((all) => Object.assign(all[1].content[0], marked)), /Extra/],
    ["a prefill", { messages: [hello, assistant(text("Well"))] }, /prefill/],
    ["a reply first", { messages: [assistant(text("Well")), hello] }, /first message/],
    ["temperature", { temperature: 0 }, /temperature/],
    ["no max_tokens", { max_tokens: undefined }, /max_tokens/],
    ["a thinking budget", { thinking: { type: "enabled", budget_tokens: 1024 } }, /thinking type/],
    ["adaptive thinking on 4.5", { model: "claude-haiku-4-5", thinking: { type: "adaptive" } }, /thinking/],
    ["a forced tool", { tool_choice: { type: "any" } }, /tool_choice/],
    ["an odd tool name", tool("a b"), /tools.name/],
    ["a top-level anyOf", tool("a", { anyOf: [] }), /input_schema/],
    ["nullable", tool("a", { properties: { x: { nullable: true } } }), /input_schema/],
    ["unsigned thinking", thoughtOver((all) => (all[1].content[0].signature = "")), /signature/],
    ["thinking after an edited message", thoughtOver((all) => (all[2] = hello)), /bound to/],
    ["thinking after a new system prompt", { ...thoughtOver(() => {}), system: "Other" }, /bound to/],
    ["thinking after new tools", { ...thoughtOver(() => {}), ...tool("a") }, /bound to/],
    ["thinking with its middle left out", thoughtOver((all) => all[3].content.shift()), /bound to/],
  ]) {
    it(`rejects ${name}`, async () => {
      const { status, said, rejections } = await post(changes);
      assert.equal(status, 400);
      assert.match(said, message);
      assert.equal(rejections.length, 1);
    });
  }

  for (const [name, changes] of [
    ["results, then text", round([use("a"), use("b")], [result("b"), result("a"), text("Hi")])],
    ["four breakpoints", { messages: [user(...Array(4).fill(text("a", marked)))] }],
    ["a moved breakpoint before thinking", thoughtOver((all) => Object.assign(all[0].content[0], marked))],
    ["the oldest thinking left out", thoughtOver((all) => all[1].content.shift())],
    ["the newest thinking left out", thoughtOver((all) => all[5].content.shift())],
    ["an edit on an unbound model", { ...thoughtOver((all) => (all[2] = hello)), model: "claude-opus-4-6" }],
  ]) {
    it(`accepts ${name}`, async () => assert.equal((await post(changes)).status, 200));
  }
});
