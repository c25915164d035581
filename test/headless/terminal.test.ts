import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { call, calls, run } from "../support/model-server";
import { cleanUp, until, writeFiles } from "../support/scratch";
import { onTerminal, skipWithoutTerminal, startTally } from "../support/tally-process";

const PROMPT =
  /Allow\? \[|Allow it once\?|Always allow [^:]*: |decide\): |Approve\? \[|New goal: |Phase \d: |(?<! ) {2}verify: /;

/** Types each of `keys` at its own prompt. */
async function runWith(tally, keys, flags = []) {
  const { child, output, ended } = tally.startRun(flags, { wrap: onTerminal });
  let seen = 0;
  for (const key of keys) {
    await until(() => PROMPT.test(output.stdout.slice(seen)));
    child.stdin.write(key);
    // The line's echo comes before the next prompt, and may draw this one again.
    const from = output.stdout.length;
    if (key.endsWith("\r")) seen = await until(() => output.stdout.indexOf("\n", from) + 1);
  }
  return ended;
}

describe("approval on a terminal", () => {
  before(function () {
    skipWithoutTerminal(this);
  });
  afterEach(cleanUp);

  for (const [name, keys, code, files] of [
    ["y allows and Enter declines", ["y\r", "\r"], 0, ["written"]],
    ["n declines and YES allows", ["n\r", "YES\r"], 0, ["ran"]],
    ["Ctrl+C at a prefix stops the task", ["a\r", "\x03"], 1, []],
    ["Ctrl+C stops the task", ["\x03"], 1, []],
    ["Ctrl+D stops the task", ["\x04"], 1, []],
  ]) {
    it(name, async () => {
      const write = call("write_file", { path: "written", content: "new \x1b[8m line\n" });
      const tally = await startTally([calls(write, run("touch ran")), "Done."]);
      const ended = await runWith(tally, keys);
      assert.deepEqual([ended.code, readdirSync(tally.root)], [code, files]);
      assert.match(ended.stdout, /Write written\s+@@.*\s+\+new \\u001b\[8m line/);
    });
  }

  it("takes an option by its number, or a typed answer", async () => {
    const ask = (...options) => call("ask_user", { question: "Which?", options });
    const tally = await startTally([
      calls(ask("Red", "Blue"), ask("Red"), ask("2", "4"), ask("Red")),
      "Done.",
    ]);
    const { stdout } = await runWith(tally, ["2\r", "Green\r", "2\r", "\r"]);
    assert.match(stdout, /Which\?\s+1\. Red\s+2\. Blue/);
    assert.deepEqual(
      tally.server.requests[1].results.map((text) => text.split("\n")[1].split(".")[0]),
      ["Blue", "Green", "2", "The user chose not to answer"],
    );
  });

  it("starts the work once a plan is approved", async () => {
    const plan = call("plan", { goal: "Greet", phases: [{ title: "Write it" }] });
    const tally = await startTally([plan, plan, run("touch a"), "Done."]);
    const { stdout } = await runWith(tally, ["Shorter.\r", "y\r"], ["--plan", "--approve", "all"]);
    assert.match(stdout, /Goal: Greet\s+1\. Write it/);
    assert.match(tally.server.requests[1].results[0], /saying: Shorter\./);
    assert.deepEqual(readdirSync(tally.root), ["a"]);
  });

  it("lets the user edit a plan line by line", async () => {
    const plan = call("plan", { goal: "Greet", phases: [{ title: "Drop me" }, { title: "Write it" }] });
    const tally = await startTally([plan, "Done."]);
    // Ctrl+U clears the draft.
    const keys = ["e\r", " all\r", "\x15\r", "\r", "make\r", "Write it\r", "\r", "\r"];
    // Two phases now have one title, so it all comes up again.
    keys.push("\r", "\r", "\r", "\x15Ship\r", "\r", "\r", "y\r");
    await runWith(tally, keys, ["--plan"]);
    assert.match(
      tally.server.requests[1].results[0],
      /\nGoal: Greet all\n1\. Write it\n {3}verify: make\n2\. Ship\nPlan mode is off/,
    );
  });

  it("points at the part, and passes on a reason", async () => {
    const tally = await startTally([run("ls && touch a > b"), run("cat .env"), "Done."]);
    const { stdout } = await runWith(tally, ["yes, but use make\r", "a\r", "n\r"]);
    assert.match(stdout, /- touch a > b\s+"touch" is not known to be read-only.\s+- > b\s+It writes to "b"/);
    assert.match(stdout, /cannot be remembered/);
    assert.match(tally.server.requests[1].results[0], /declined, saying: yes, but use make/);
    assert.deepEqual(readdirSync(tally.root), []);
  });

  it("remembers an edited prefix for later runs, until tally permissions removes it", async () => {
    const tally = await startTally([
      run("touch a"),
      "Done.",
      run("touch b"),
      "Done.",
      run("touch c"),
      "Done.",
    ]);
    await runWith(tally, ["a\r", "\x7f\x7f\r"]);
    await tally.run();
    assert.match((await tally.command(["permissions"])).stdout, /\n {2}commands that start with: touch\n$/);
    assert.equal((await tally.command(["permissions", "remove", "touch"])).code, 0);
    await tally.run();
    assert.deepEqual(readdirSync(tally.root), ["a", "b"]);
  });
});

describe("tally permissions", () => {
  afterEach(cleanUp);

  it("lists and clears one workspace's rules, and refuses what it cannot do", async () => {
    const { command, root, home } = await startTally();
    const rules = [{ effect: "write", prefix: "src/" }];
    const store = (content) => writeFiles(home, { ".tally/permissions.json": JSON.stringify(content) });
    store({ version: 1, workspaces: { [root]: rules, [home]: rules } });
    const listed = async (...args) => JSON.parse((await command(["permissions", "--json", ...args])).stdout);
    for (const args of [["remove", "lib/"], ["remove"], ["add", "rm"]])
      assert.equal((await command(["permissions", ...args])).code, 2);
    assert.match((await command(["permissions", "clear"])).stdout, /^Removed 1 rule /);
    assert.deepEqual([await listed(), await listed("--workspace", home)], [[], rules]);

    store({ version: 2 });
    const { code, stderr } = await command(["permissions", "clear"]);
    assert.equal(code, 1);
    assert.match(stderr, /permissions\.json is from a newer Tally/);
  });
});
