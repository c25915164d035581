import assert from "node:assert/strict";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { startAgent } from "../support/agent";
import { call, calls, run, todos } from "../support/model-server";
import { cleanUp, scratchFolder } from "../support/scratch";

const read = (path) => call("read_file", { path });
const write = (path) => call("write_file", { path, content: "x" });
const MODES = ["read-only", "ask", "edits", "all"];

// What each of MODES does.
const CASES = [
  [read("a.txt"), "allow allow allow allow"],
  [read(".env.example"), "allow allow allow allow"],
  [call("search", { pattern: "a" }), "allow allow allow allow"],
  [read(".env"), "ask ask ask allow"],
  [read("harmless"), "ask ask ask allow"],
  [read("../project-old/a.txt"), "ask ask ask allow"],
  [read("out/a.txt"), "ask ask ask allow"],
  [call("search", { pattern: "a", path: "out" }), "ask ask ask allow"],
  [write("new.txt"), "deny ask allow allow"],
  [write("out/new.txt"), "deny ask ask allow"],
  [write(".git/hooks/pre-commit"), "deny ask ask allow"],
  [write(".VSCode/settings.json"), "deny ask ask allow"],
  [write("sub/AGENTS.md"), "deny ask ask allow"],
  [write(".env.local"), "deny ask ask allow"],
  [run("touch ran"), "ask ask ask allow"],
];

async function startProject(options) {
  const parent = scratchFolder({ "project-old/a.txt": "a" });
  const files = { "a.txt": "a", ".env": "a", ".env.example": "a" };
  const agent = await startAgent({ root: join(parent, "project"), files, ...options });
  symlinkSync("../project-old", join(agent.root, "out"));
  symlinkSync(".env", join(agent.root, "harmless"));
  return agent;
}

function verdicts(agent) {
  const asked = agent.events("ask").map(({ callId }) => callId);
  return agent
    .events("tool_result")
    .map(({ callId, failure }) =>
      !failure ? "allow" : failure !== "refused" ? failure : asked.includes(callId) ? "ask" : "deny",
    );
}

describe("approval", () => {
  afterEach(cleanUp);

  MODES.forEach((approval, column) => {
    it(`${approval} allows, asks and denies what it should`, async () => {
      const agent = await startProject({
        settings: { approval },
        host: { approve: async () => ({ allowed: false }) },
      });
      await agent.task([calls(...CASES.map(([step]) => step)), "Done."]);
      const expected = CASES.map(([, row]) => row.split(" ")[column]);
      assert.deepEqual(verdicts(agent), expected);
      CASES.forEach(([{ name, input }], index) => {
        if (name === "write_file" || name === "run_command")
          assert.equal(existsSync(join(agent.root, input.path ?? "ran")), expected[index] === "allow");
      });
    });
  });

  it("Restricted Mode reads, but writes and runs nothing, not even to verify a todo", async () => {
    const agent = await startProject({ workspace: { trusted: false } });
    await agent.task([calls(read("a.txt"), write("ran"), run("touch ran")), "Done."]);
    assert.deepEqual(verdicts(agent), ["allow", "deny", "deny"]);
    assert.match(agent.results()[1], /Restricted Mode/);
    agent.settings.maxTurns = 1;
    await agent.task([todos(["Check", "completed", "touch ran"])]);
    assert.ok(!existsSync(join(agent.root, "ran")));
  });

  it("shows the diff or the command, and passes on the user's reason", async () => {
    const approve = async ({ access }) => ({ allowed: access.effect === "write", reason: "Use make." });
    const agent = await startProject({ settings: { approval: "ask" }, host: { approve } });
    await agent.task([calls(call("write_file", { path: "b", content: "x\n" }), run("ls")), "Done."]);
    const [edit, command] = agent.events("ask").map(({ access }) => access);
    assert.match(edit.diff, /\n\+x$/);
    assert.deepEqual(command, { effect: "run", command: "ls", cwd: "." });
    assert.equal(agent.read("b"), "x\n");
    assert.match(agent.results()[1], /declined, saying: Use make\./);
  });

  for (const path of [".env", "harmless", "out/a.txt"]) {
    it(`tells nothing of ${path} through edits before an approved read`, async () => {
      const approve = async () => ({ allowed: true });
      const agent = await startProject({ settings: { approval: "edits" }, host: { approve } });
      const guess = (old_text) => call("edit_file", { path, old_text, new_text: "b" });
      await agent.task([calls(guess("a"), guess("z"), read(path), guess("a")), "Done."]);
      const [right, wrong] = agent.results().map((text) => text.split("\n")[1]);
      assert.equal(right, wrong);
      assert.match(right, /you have not read it/);
      assert.equal(agent.read(path), "b");
    });
  }

  it("refuses when there is nobody to ask, whatever the transcript allowed before", async () => {
    const agent = await startProject({});
    await agent.task([run("true"), "Done."]);
    await agent.reopen();
    agent.settings.approval = "ask";
    await agent.task([run("true"), "Done."]);
    assert.match(agent.results()[1], /^\[error: refused[^]*nobody to ask/);
  });

  it("applies a change of mode to the very next call", async () => {
    const agent = await startProject({});
    agent.chat.subscribe(({ type }) => {
      if (type === "tool_result") agent.settings = { ...agent.settings, approval: "read-only" };
    });
    await agent.task([calls(write("b"), write("c")), "Done."]);
    assert.deepEqual(verdicts(agent), ["allow", "deny"]);
  });
});
