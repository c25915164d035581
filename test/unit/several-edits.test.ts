import assert from "node:assert/strict";
import { REDACTED } from "../../src/transcript/log";
import { readableResult } from "../../src/webview/chat/call-result";
import { startAgent, TEST_KEY } from "../support/agent";
import { cleanUp } from "../support/scratch";
import { answer } from "../support/tool-answer";

const listOf = (...pairs) =>
  pairs.map(([old_text, new_text, replace_all]) => ({ old_text, new_text, replace_all }));
const edit = (agent, input) => answer(agent, "edit_file", { path: "a", ...input });
const TEXT = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";

describe("edit_file with edits", () => {
  afterEach(cleanUp);

  for (const [form, saved] of Object.entries({
    plain: (text) => text,
    "BOM and CRLF": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  })) {
    it(`makes them in order as one change, and shows the lines, in a file saved as ${form}`, async () => {
      const agent = await startAgent({ files: { a: saved(TEXT) } });
      const edits = listOf(["one", "1\nx"], ["x\ntwo", '"\\u0032"'], ["six\n", ""]);
      const shown = '1\t1\n2\t"\\u0032"\n3\tthree\n5\tfive\n6\tseven';
      assert.equal(await edit(agent, { edits }), `Made 3 replacements.\n${shown}`);
      assert.equal(agent.read("a"), saved('1\n"\\u0032"\nthree\nfour\nfive\nseven\n'));
      assert.equal(agent.events("snapshot").length, 1);
      assert.ok(readableResult(agent.events("tool_result")[0]).endsWith(shown));
    });
  }

  it("makes none if any is wrong, and says which", async () => {
    const agent = await startAgent({ files: { a: TEXT } });
    const good = ["one", "1"];
    for (const [input, cause] of [
      [{ edits: listOf(good, ["nine", "9"]) }, /^Edit 2 of 2 failed.*is not in/],
      [{ edits: listOf(["f", "F"], good) }, /^Edit 1 of 2 failed.*matches 2 times/],
      [{ edits: listOf(good, ["two", "// rest unchanged"]) }, /^Edit 2 .*in place of code/],
      [{ edits: listOf(good, ["1", "one"]) }, /cancel out/],
      [{ edits: [{ old_text: "one", new_text: "1", path: "b" }] }, /^edits.0: .*path/],
      [{ edits: listOf(good), old_text: "two", new_text: "2" }, /cannot go with/],
      [{ edits: [] }, /old_text is missing/],
      [{ old_text: "one" }, /new_text is missing/],
    ]) {
      assert.match(await edit(agent, input), cause);
      assert.equal(agent.read("a"), TEXT);
    }
  });

  it("ignores the empty fields of the other form, and cuts a long list of lines", async () => {
    const agent = await startAgent({ files: { a: "x\n".repeat(50) } });
    const all = { old_text: "", new_text: "", edits: listOf(["x", "y", true]) };
    assert.match(await edit(agent, all), /^Made 50 [^]*\n40\ty\n\[And 10 more.\]$/);
    assert.match(
      await edit(agent, { old_text: "y", new_text: "z", replace_all: true, edits: [] }),
      /^Made 50 /,
    );
  });

  it("keeps a hidden key in its place, and quotes no likely secret", async () => {
    const agent = await startAgent({ files: { a: `a=1\nkey=${TEST_KEY}\n`, ".env": "a=1\npin=1234\n" } });
    const moved = listOf([`key=${REDACTED}`, "key="], ["a=1", `a=${REDACTED}`]);
    assert.match(await edit(agent, { edits: moved }), /can only stay in its own place/);
    await edit(agent, { edits: listOf(["a=1", "a=22"], [REDACTED, `${REDACTED} # mine`]) });
    assert.equal(agent.read("a"), `a=22\nkey=${TEST_KEY} # mine\n`);
    assert.equal(await edit(agent, { path: ".env", edits: listOf(["a=1", "a=2"]) }), "Made 1 replacement.");
  });

  it("is held by a counter on what an edit holds", async () => {
    const rules = "counters:\n- { name: skips, tool: edit_file, match: { new_text: skip }, limit: 1 }";
    const agent = await startAgent({ files: { a: TEXT, ".tally/status.yaml": rules } });
    await edit(agent, { edits: listOf(["one", "1"], ["two", "skip"]) });
    await edit(agent, { edits: listOf(["six", "6"], ["five", "skip"]) });
    assert.deepEqual(
      agent.events("tool_result").map(({ failure }) => failure),
      [undefined, "refused"],
    );
  });
});
