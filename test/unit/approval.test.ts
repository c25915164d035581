import assert from "node:assert/strict";
import { existsSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { decide } from "../../src/permissions/decide";
import { folderBeside } from "../../src/transcript/companions";
import { startAgent } from "../support/agent";
import { call, calls, read, run, todos } from "../support/model-server";
import { cleanUp, scratchFolder, writeFiles } from "../support/scratch";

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
  [write("rules/style.md"), "deny ask ask allow"],
  [run("touch ran"), "ask ask ask allow"],
];

async function startProject(options) {
  const parent = scratchFolder({ "project-old/a.txt": "a" });
  const files = { "a.txt": "a", ".env": "a", ".env.example": "a" };
  const agent = await startAgent({ root: join(parent, "project"), files, ...options });
  symlinkSync("../project-old", join(agent.root, "out"));
  symlinkSync(".env", join(agent.root, "harmless"));
  agent.write({ "rules/README": "" });
  symlinkSync("rules", join(agent.root, ".tally"));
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

  it("runs a chain of read-only commands with no prompt, but not one that writes through Python", async () => {
    const agent = await startProject({
      settings: { approval: "read-only" },
      host: { approve: async () => ({ allowed: false }) },
    });
    const chain = run("ls && cat a.txt | wc -c; grep -c a a.txt");
    await agent.task([calls(chain, run(`python3 -c "open('made', 'w')"`), run("cat .env")), "Done."]);
    assert.deepEqual(verdicts(agent), ["allow", "ask", "ask"]);
    assert.match(agent.results()[0], /\n *1\n1\s*$/);
  });

  it("goes by a link's own name too, and guards what a hook links to", async () => {
    const agent = await startProject({
      settings: { approval: "edits" },
      host: { approve: async () => ({ allowed: false }) },
    });
    agent.write({ "sub/dev": "a", "sub/notes.md": "", "scripts/check": "", ".git/hooks/README": "" });
    symlinkSync("dev", join(agent.root, "sub/.env"));
    symlinkSync("notes.md", join(agent.root, "sub/AGENTS.md"));
    symlinkSync("../../scripts/check", join(agent.root, ".git/hooks/pre-commit"));
    const guarded = ["sub/AGENTS.md", ".git/hooks/pre-commit", "scripts/check", ".pre-commit-config.yaml"];
    await agent.task([calls(read("sub/.env"), ...guarded.map(write), write("scripts/other")), "Done."]);
    assert.deepEqual(verdicts(agent), ["ask", "ask", "ask", "ask", "ask", "allow"]);
  });

  it("reads the chat's saved outputs freely, and guards its transcript and snapshots", async () => {
    const roots = [scratchFolder()];
    const agent = await startAgent({
      root: roots[0],
      workspace: { roots },
      settings: { approval: "edits" },
      host: { approve: async () => ({ allowed: false }) },
    });
    const [outputs, snapshots] = ["outputs", "snapshots"].map((kind) => folderBeside(agent.file, kind));
    writeFiles(outputs, { "9.txt": "saved", ".env": "a" });
    const saved = join(outputs, "9.txt");
    await agent.task([
      calls(read(saved), run(`tail ${saved}`), read(join(outputs, ".env")), write(saved), read(agent.file)),
      "Done.",
    ]);
    roots.push(dirname(agent.file));
    await agent.task([
      calls(write(join(roots[1], "b")), write(join(snapshots, "b")), run(`touch ${agent.file}`)),
      "Done.",
    ]);
    assert.deepEqual(verdicts(agent), ["allow", "allow", "ask", "ask", "ask", "allow", "ask", "ask"]);
    assert.match(agent.events("ask").at(-1).concerns[0].why, /steers/);
  });

  it("asks before a note is kept, in every mode but all, and offers no rule", async () => {
    const note = { effect: "remember", text: "Be brief." };
    const decisions = await Promise.all(
      MODES.map((mode) => decide(note, { mode, workspace: { trusted: false } })),
    );
    assert.deepEqual(
      decisions,
      ["ask", "ask", "ask", "allow"].map((verdict) => ({ verdict })),
    );
  });

  it("Restricted Mode reads, but writes and runs nothing, not even to verify a todo", async () => {
    const agent = await startProject({ workspace: { trusted: false } });
    await agent.task([calls(read("a.txt"), write("ran"), run("touch ran"), run("git status")), "Done."]);
    assert.deepEqual(verdicts(agent), ["allow", "deny", "deny", "deny"]);
    assert.match(agent.results()[1], /Restricted Mode/);
    agent.settings.maxTurns = 1;
    await agent.task([todos(["Check", "completed", "touch ran"])]);
    assert.ok(!existsSync(join(agent.root, "ran")));
  });

  it("shows the diff or the command, and passes on the user's reason", async () => {
    const approve = async ({ access }) => ({ allowed: access.effect === "write", reason: "Use make." });
    const agent = await startProject({ settings: { approval: "ask" }, host: { approve } });
    await agent.task([calls(call("write_file", { path: "b", content: "x\n" }), run("ls; make")), "Done."]);
    const [edit, command] = agent.events("ask").map(({ access }) => access);
    assert.match(edit.diff, /\n\+x$/);
    assert.deepEqual(command, { effect: "run", command: "ls; make", cwd: "." });
    assert.deepEqual(agent.events("ask")[1].concerns, [
      { start: 4, end: 8, why: '"make" is not known to be read-only.' },
    ]);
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
    await agent.task([run("ls && touch a"), "Done."]);
    await agent.reopen();
    agent.settings.approval = "ask";
    await agent.task([run("ls && touch a"), "Done."]);
    assert.match(agent.results()[1], /^\[error: refused[^]*nobody to ask\.\n"touch a": "touch" is not known/);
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
