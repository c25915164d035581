import assert from "node:assert/strict";
import { readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { addRules, readRules, removeRules } from "../../src/permissions/remembered";
import { startAgent } from "../support/agent";
import { call, calls, run } from "../support/model-server";
import { cleanUp, scratchFolder, setVariables, writeFiles } from "../support/scratch";

const FILE = ".tally/permissions.json";
const write = (path) => call("write_file", { path, content: "x" });
const touch = { effect: "run", prefix: "touch" };

describe("remembered approvals", () => {
  let home;
  beforeEach(() => {
    home = scratchFolder();
    setVariables({ HOME: home, USERPROFILE: home });
  });
  afterEach(cleanUp);

  /** The user gives `answers` in turn, and then rejects. */
  async function startAsking(answers = [], options = {}) {
    const warnings = [];
    const host = {
      approve: async () => answers.shift() ?? { allowed: false },
      onWarning: (message) => warnings.push(message),
    };
    const agent = await startAgent({ settings: { approval: "ask" }, host, ...options });
    const asked = () => agent.events("ask").map(({ access }) => access.command ?? access.path);
    return { agent, warnings, asked };
  }

  it("hold for the edited prefix in every chat of this workspace, until they are removed", async () => {
    const first = await startAsking([{ allowed: true, remember: [" touch "] }]);
    const { root } = first.agent;
    await first.agent.task([calls(run("touch a"), run("touch b")), "Done."]);
    assert.deepEqual(
      first.agent.events("ask").map(({ prefixes }) => prefixes),
      [["touch a"]],
    );
    assert.deepEqual(JSON.parse(readFileSync(join(home, FILE), "utf8")), {
      version: 1,
      workspaces: { [root]: [touch] },
    });

    const [same, other] = [await startAsking([], { root }), await startAsking()];
    for (const { agent } of [same, other]) await agent.task([run("touch c"), "Done."]);
    assert.deepEqual([same.asked(), other.asked()], [[], ["touch c"]]);

    await removeRules(root, [touch]);
    await first.agent.reopen();
    await first.agent.task([run("touch d"), "Done."]);
    assert.deepEqual(first.agent.events("answer")[0].remembered, ["touch"]);
    assert.deepEqual(readdirSync(root), ["a", "b", "c"]);
  });

  it("do not let an allowed cd carry the rest of its line", async () => {
    const { agent, asked } = await startAsking([], { files: { "sub/x.py": "" } });
    await addRules(agent.root, [{ effect: "run", prefix: "cd" }]);
    await agent.task([run("cd sub && python3 x.py"), "Done."]);
    assert.deepEqual([asked(), agent.events("tool_start")], [["cd sub && python3 x.py"], []]);
  });

  it("cover ordinary changes under a folder, and nothing in read-only mode", async () => {
    const { agent, asked } = await startAsking([{ allowed: true, remember: ["src/"] }]);
    const guarded = ["src-old/a", "src/.env", "src/AGENTS.md"];
    await agent.task([
      calls(...["src/lib/a", "src/b", ...guarded].map(write), run("echo x > src/c")),
      "Done.",
    ]);
    assert.deepEqual(asked(), ["src/lib/a", ...guarded, "echo x > src/c"]);
    assert.deepEqual(
      agent.events("ask").map(({ prefixes }) => prefixes?.[0]),
      ["src/lib/", "src-old/", undefined, undefined, undefined],
    );
    await addRules(agent.root, [touch]);
    agent.settings.approval = "read-only";
    await agent.task([calls(write("src/d"), run("touch src/e")), "Done."]);
    assert.deepEqual(readdirSync(join(agent.root, "src")), ["b", "lib"]);
  });

  it("keep nothing that was rejected, not on offer or not a prefix of the command", async () => {
    const wrong = ["touch *", "tou", "touch; rm", "touch > a", "rm"];
    const { agent, warnings } = await startAsking([
      { allowed: false, remember: ["touch"] },
      { allowed: true, remember: ["touch"] },
      { allowed: true, remember: [...wrong, ""] },
    ]);
    await agent.task([calls(run("touch a"), run("touch b > c"), run("touch d")), "Done."]);
    assert.deepEqual([await readRules(agent.root), readdirSync(agent.root)], [[], ["b", "c", "d"]]);
    assert.deepEqual(
      warnings.map((text) => JSON.parse(text.split(" was not remembered")[0])),
      wrong,
    );
  });

  it("are not granted by the repository, and cannot be written unasked with the home folder open", async () => {
    const root = scratchFolder();
    writeFiles(root, { [FILE]: JSON.stringify({ version: 1, workspaces: { [root]: [touch] } }) });
    const clone = await startAsking([], { root });
    await clone.agent.task([run("touch a"), "Done."]);
    assert.deepEqual(clone.asked(), ["touch a"]);

    for (const folder of [home, join(home, ".tally")]) {
      await addRules(folder, [touch]);
      const { agent, asked } = await startAsking([], { root: folder, settings: { approval: "edits" } });
      await agent.task([calls(write("~/.tally/other.json"), run(`touch ~/${FILE}`)), "Done."]);
      assert.equal(asked().length, 2);
    }
  });

  for (const [name, content, message] of [
    ["cut short", (whole) => JSON.stringify(whole).slice(0, -1), /cannot be read .* Repair or delete it/],
    ["newer", (whole) => JSON.stringify({ ...whole, version: 2 }), /from a newer Tally/],
    [
      "of another shape",
      (whole) => JSON.stringify(whole).replace('"effect"', '"until":1,"effect"'),
      /is damaged .*until/,
    ],
  ]) {
    it(`grant nothing from a file that is ${name}, and leave it alone`, async () => {
      const { agent, warnings } = await startAsking([{ allowed: true, remember: ["touch"] }]);
      const text = content({ version: 1, workspaces: { [agent.root]: [touch] } });
      writeFiles(home, { [FILE]: text });
      await agent.task([calls(run("ls"), run("touch a")), "Done."]);
      assert.deepEqual(
        agent.events("ask").map(({ prefixes }) => prefixes),
        [undefined],
      );
      assert.equal(warnings.length, 1);
      assert.match(warnings[0], message);
      await assert.rejects(addRules(agent.root, [touch]), message);
      assert.deepEqual(
        [readFileSync(join(home, FILE), "utf8"), readdirSync(join(home, ".tally"))],
        [text, ["permissions.json", "store"]],
      );
    });
  }

  it("are read from a file saved with a BOM and CRLF", async () => {
    const text = JSON.stringify({ version: 1, workspaces: { "/a": [touch] } }, undefined, 2);
    writeFiles(home, { [FILE]: `\ufeff${text.replaceAll("\n", "\r\n")}` });
    assert.deepEqual(await readRules("/a"), [touch]);
  });

  it("lose nothing when many are saved at once, or after a crash left the lock", async () => {
    writeFiles(home, { [`${FILE}.lock`]: "" });
    utimesSync(join(home, `${FILE}.lock`), 1, 1);
    await addRules("/a", [touch]);
    const prefixes = Array.from("abcdefghijkl");
    await Promise.all([
      ...prefixes.map((prefix) => addRules("/a", [{ effect: "run", prefix }])),
      removeRules("/a", [touch]),
    ]);
    assert.deepEqual((await readRules("/a")).map(({ prefix }) => prefix).sort(), prefixes);
  });
});
