import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { startAgent } from "../support/agent";
import { call, run } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const CART = "function total(items) {\n  return sum(items) * rate;\n}\n// end\n// end\n";
const files = { "src/cart.js": CART, "logo.png": Buffer.from([137, 80, 0, 1]), ".env": "TOKEN=abcdef\n" };
const read = (input) => call("read_file", input);
const edit = (old_text, path = "src/cart.js") => call("edit_file", { path, old_text, new_text: "x" });

describe("a call that goes wrong", () => {
  afterEach(cleanUp);

  for (const [step, failure, advice] of [
    [call("readfile"), "unknown_tool", /Did you mean read_file\?/],
    [call("constructor"), "unknown_tool", /Use one of: read_file, /],
    [read({}), "invalid_input", /\npath: [^]*read_file takes path, offset/],
    [read("[1]"), "invalid_input", /\npath: /],
    [read({ path: "src/cart.js", limit: "ten" }), "invalid_input", /limit: .*number/],
    [read({ path: "a\0b" }), "invalid_input", /NUL/],
    [read({ path: "src" }), "invalid_input", /find_files "src\/\*"/],
    [read({ path: "src/cart.js", offset: 9 }), "invalid_input", /only 5 lines/],
    [read({ path: "src/cart.js", byte_offset: 999 }), "invalid_input", /only \d+ bytes/],
    [read({ path: "lib/cart.ts" }), "not_found", /nearest path is "src\/cart.js"/],
    [read({ path: "src/cart.js/zzzzzzzz" }), "not_found", /find_files/],
    [read({ path: "logo.png" }), "unsupported", /binary/],
    [read({ path: "pipe" }), "unsupported", /pipe/],
    [
      edit("return sum(item) * rate;"),
      "no_match",
      /closest match begins at line 2:\n {2}return sum\(items\)/,
    ],
    [edit("zzzz qqqq"), "no_match", /Read the file again/],
    [edit("TOKEN=abcdeX", ".env"), "no_match", /Fix: Read the file again and copy the text exactly.$/],
    [edit("// end"), "ambiguous", /2 times, at lines 4, 5[^]*replace_all/],
    [edit("a", "src/cards.js"), "not_found", /nearest path is "src\/cart.js"/],
    [edit("x"), "invalid_input", /the same/],
    [call("write_file", { path: "src/cart.js/a", content: "" }), "io", /src\/cart.js/],
    [call("search", { pattern: "total(" }), "invalid_input", /backslash/],
    [call("search", { pattern: "a", path: "src/cat.js" }), "not_found", /nearest path/],
    [run("ls", { workdir: "src" }), "invalid_input", /"workdir": no such field/],
    [run("ls", { cwd: "nowhere" }), "invalid_input", /not a folder/],
    [run("no-such-program-here"), "command_failed", /exit 127[^]*not found/],
  ]) {
    it(`${step.name} ${JSON.stringify(step.input)} is ${failure}, with what to do`, async () => {
      const agent = await startAgent({ files });
      execFileSync("mkfifo", [join(agent.root, "pipe")]);
      assert.equal((await agent.task([step, "Done."])).reason, "done");
      const { content, is_error } = agent.server.requests[1].body.messages.at(-2).content[0];
      assert.match(content, new RegExp(`^\\[error: ${failure}[;\\]]`));
      assert.match(content, advice);
      assert.equal(is_error, true);
      assert.equal(agent.read("src/cart.js"), CART);
    });
  }

  it("takes null for a field that is left out", async () => {
    const agent = await startAgent({ files });
    await agent.task([read({ path: "src/cart.js", offset: null }), "Done."]);
    assert.ok(
      agent
        .results()[0]
        .replace(/^\d+\t/gm, "")
        .endsWith(CART),
    );
  });
});
