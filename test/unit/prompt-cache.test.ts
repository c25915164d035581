import assert from "node:assert/strict";
import { breakpointCache, lastContextCache } from "../support/prompt-cache";

/** A block of exactly 1,000 tokens. */
const block = (name) => ({ type: "text", text: String(name).padEnd(2975, ".") });
const mark = (name) => ({ ...block(name), cache_control: { type: "ephemeral" } });
const blocks = (count) => Array.from({ length: count }, (_, n) => block(n));
const request = (content, more = {}) => ({
  model: "one",
  tools: [block("tool")],
  system: [mark("system")],
  messages: content.map((each) => ({ role: "user", content: [each] })),
  ...more,
});
/** Blocks read, written, and neither. */
const billed = (usage) =>
  [usage.cache_read_input_tokens, usage.cache_creation_input_tokens, usage.input_tokens].map((n) => n / 1000);

const FIRST = request([block("a"), mark("b"), block("c")]);

describe("the simulated cache with breakpoints", () => {
  it("writes up to the last breakpoint, and no further", () => {
    assert.deepEqual(billed(breakpointCache()(FIRST)), [0, 4, 1]);
  });

  const same = (more) => ({ ...FIRST, ...more });
  const inOneMessage = (role) => same({ messages: [{ role, content: [block("a"), mark("b")] }] });
  for (const [name, second, expected] of [
    ["the same request", FIRST, [4, 0, 1]],
    ["another max_tokens", same({ max_tokens: 5 }), [4, 0, 1]],
    ["the same blocks in one message", inOneMessage("user"), [4, 0, 0]],
    ["a moved breakpoint", request([block("a"), block("b"), block("c"), mark("d")]), [4, 2, 0]],
    ["a write 19 blocks back", request([block("a"), block("b"), ...blocks(18), mark("z")]), [4, 19, 0]],
    ["a write 20 blocks back", request([block("a"), block("b"), ...blocks(19), mark("z")]), [2, 22, 0]],
    ["that write marked again", request([block("a"), mark("b"), ...blocks(19), mark("z")]), [4, 20, 0]],
    ["a change at the breakpoint", request([block("a"), mark("B")]), [2, 2, 0]],
    ["a change before it", request([block("A"), mark("b")]), [2, 2, 0]],
    ["another signature", request([{ ...block("a"), signature: "x" }, mark("b")]), [2, 2, 0]],
    ["another role", inOneMessage("assistant"), [2, 2, 0]],
    ["other thinking", same({ thinking: { type: "adaptive" } }), [2, 2, 1]],
    ["another effort", same({ output_config: { effort: "low" } }), [2, 2, 1]],
    ["another tool_choice", same({ tool_choice: { type: "none" } }), [2, 2, 1]],
    ["another system prompt", same({ system: [mark("other")] }), [0, 4, 1]],
    ["other tools", same({ tools: [block("other")] }), [0, 4, 1]],
    ["another model", same({ model: "two" }), [0, 4, 1]],
    ["no breakpoint", request([block("a"), block("b")], { system: [block("system")] }), [0, 0, 4]],
  ]) {
    it(`reads ${expected[0]} blocks of 4 for ${name}`, () => {
      const cache = breakpointCache();
      cache(FIRST);
      assert.deepEqual(billed(cache(second)), expected);
    });
  }

  it("stores nothing below the minimum", () => {
    const cache = breakpointCache({ minimumTokens: 4001 });
    assert.deepEqual([FIRST, FIRST].map(cache).map(billed), Array(2).fill([0, 0, 5]));
  });

  it("keeps a prefix for five minutes from its last use", () => {
    let minutes = 0;
    const cache = breakpointCache({ now: () => minutes * 60_000 });
    const readAt = (time, body) => ((minutes = time), billed(cache(body))[0]);
    const longer = request([block("a"), block("b"), mark("c")]);
    const reads = [readAt(0, FIRST), readAt(4.9, longer), readAt(9.8, FIRST), readAt(14.9, FIRST)];
    assert.deepEqual(reads, [0, 4, 4, 0]);
  });

  it("refuses the forms of caching that it does not follow", () => {
    const hour = { ...block("a"), cache_control: { type: "ephemeral", ttl: "1h" } };
    for (const body of [request([hour]), same({ cache_control: { type: "ephemeral" } })])
      assert.throws(() => breakpointCache()(body), /simulated/);
  });
});

describe("the simulated cache of the last context", () => {
  it("reads what a request shares with the one before it, and with no older one", () => {
    const longer = request(["a", "b", "c", "d"].map(block));
    const usages = [FIRST, longer, request(["a", "B", "c"].map(block)), longer].map(lastContextCache());
    assert.deepEqual(usages.map(billed), [
      [0, 0, 5],
      [5, 0, 1],
      [3, 0, 2],
      [3, 0, 3],
    ]);
  });
});
