import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";
import { describePlan } from "../../src/undo/preview";
import { restore } from "../../src/undo/restore";
import { TEST_KEY } from "../support/agent";
import { call, edit, run, todos, write } from "../support/model-server";
import { cleanUp, scratchFolder, scratchHome } from "../support/scratch";
import { linesOf, startUndoAgent } from "../support/undo";

const ORIGINAL = linesOf("one two three four five six seven");
const sent = (agent) => JSON.stringify(agent.server.requests.at(-1).body.messages);
const preview = async (agent, index = 0) => describePlan(await agent.plan(agent.toMessage(index)));

/** One task has changed the first line of each of these files. */
async function editedAgent(names = ["a.txt"], options = {}) {
  const agent = await startUndoAgent({
    files: Object.fromEntries(names.map((name) => [name, ORIGINAL])),
    ...options,
  });
  await agent.task([...names.map((name) => edit(name, "one", "ONE")), "Done."]);
  return agent;
}

function treeOf(folder) {
  const names = fs
    .readdirSync(folder, { recursive: true })
    .filter((name) => fs.statSync(join(folder, name)).isFile());
  return names.map((name) => [
    name,
    fs.statSync(join(folder, name)).mtimeMs,
    fs.readFileSync(join(folder, name)),
  ]);
}

describe("a rewind", () => {
  afterEach(cleanUp);

  it("shows what it will do, restores files, chat and plan, and is undone and redone", async () => {
    const rules = `checks: [{ name: suite, match: ^true$ }]
counters: [{ name: runs, tool: run_command, limit: 5 }]`;
    const agent = await startUndoAgent({ files: { "a.txt": ORIGINAL, ".tally/status.yaml": rules } });
    await agent.task([edit("a.txt", "one", "ONE"), "First answer."], { prompt: "First task." });
    const second = [todos(["Later", "completed"]), edit("a.txt", "two", "TWO\nMORE"), write("b.txt", "new")];
    await agent.task([...second, run("true"), "Second answer."], { prompt: "Second task." });
    const before = [treeOf(agent.root), agent.chat.events.length];
    assert.equal(
      await preview(agent, 1),
      [
        "The chat loses 1 message of yours, with the replies.",
        'Files that go back:\n• "a.txt": +1 −2\n• "b.txt": remove',
      ].join("\n\n"),
    );
    assert.deepEqual([treeOf(agent.root), agent.chat.events.length], before);

    const rewound = await agent.rewind(1);
    const first = ORIGINAL.replace("one", "ONE");
    assert.deepEqual([agent.read("a.txt"), agent.bytes("b.txt")], [first, undefined]);
    await agent.reopen();
    await agent.task([write("a.txt", "from memory"), write("c.txt", "third"), run("true"), "Third answer."]);
    assert.match(
      sent(agent),
      /First answer.*rewound the chat.*a\.txt\\": restored\\n.*b\.txt\\": removed\\n/,
    );
    assert.doesNotMatch(sent(agent), /Second|Later/);
    const { block } = agent.server.requests.at(-4);
    assert.match(agent.line("tool_calls", block), /^5 /);
    assert.match(block, /\n.*runs.*: 1\/5/);
    assert.match(agent.line('check "suite" ("true")', block), /^stale/);
    assert.match(agent.results().at(-3), /you have not read it/);

    const undone = await agent.undo(rewound);
    const contents = () => ["a.txt", "b.txt", "c.txt"].map((name) => agent.bytes(name)?.toString());
    assert.deepEqual(contents(), [first.replace("two", "TWO\nMORE"), "new", undefined]);
    assert.deepEqual(await agent.changes(), ["a.txt +3 -2", "b.txt +1 -0"]);
    await agent.task([run("true"), "Fourth answer."]);
    assert.match(sent(agent), /Second answer.*undid a rewind/);
    assert.doesNotMatch(sent(agent), /Third/);
    const redone = await agent.undo(undone);
    assert.deepEqual([undone.kind, redone.kind, contents()], ["undo", "redo", [first, undefined, "third"]]);
  });

  it("keeps what the user changed after the agent's edits and between them", async () => {
    const agent = await editedAgent();
    agent.write({ "a.txt": linesOf("ONE two between four five six seven") });
    await agent.task([edit("a.txt", "five", "FIVE"), "Done."]);
    agent.write({ "a.txt": linesOf("ONE two between four FIVE six after") });
    assert.match(await preview(agent), /"a.txt": \+2 −2, keeping the other changes/);
    await agent.rewind(0);
    assert.equal(agent.read("a.txt"), linesOf("one two between four five six after"));
  });

  it("asks about a line of the user's that a later edit has hidden", async () => {
    const agent = await editedAgent();
    agent.write({ "a.txt": ORIGINAL.replace("one", "mine") });
    await agent.task([edit("a.txt", "mine", "THEIRS"), "Done."]);
    assert.deepEqual((await agent.rewind(0)).paths, []);
    assert.match(agent.read("a.txt"), /^THEIRS/);
  });

  for (const [name, path, change, why] of [
    [
      "the same line",
      "a.txt",
      (file) => fs.writeFileSync(file, "mine\n"),
      "other changes to it would be lost",
    ],
    ["a new file", "b.txt", (file) => fs.appendFileSync(file, "mine\n"), "other changes to it would be lost"],
    ["a deleted file", "a.txt", (file) => fs.rmSync(file), "it has been deleted or moved since"],
  ]) {
    it(`leaves the user's change to ${name} unless told otherwise, and then gives it back on undo`, async () => {
      const agent = await startUndoAgent({ files: { "a.txt": ORIGINAL } });
      await agent.task([edit("a.txt", "one", "ONE"), write("b.txt", ORIGINAL), "Done."]);
      change(agent.at(path));
      const mine = agent.bytes(path);
      assert.ok((await preview(agent)).includes(`unless you say otherwise:\n• "${path}": ${why}`));
      const cautious = await agent.rewind(0);
      assert.deepEqual([cautious.left, agent.bytes(path)], [[{ path, why }], mine]);
      assert.ok(agent.notice().includes(`"${path}": left as it was; it may still hold what you wrote`));
      assert.equal((await agent.changes()).length, 1);

      await agent.undo(cautious);
      const forced = await agent.rewind(0, { force: true });
      assert.deepEqual([agent.read("a.txt"), agent.bytes("b.txt")], [ORIGINAL, undefined]);
      const undone = await agent.undo(forced);
      assert.deepEqual(agent.bytes(path), mine);
      assert.deepEqual([(await agent.undo(undone)).left, agent.bytes(path)], [[{ path, why }], mine]);
    });
  }

  it("writes nothing, there or back, where the user has taken the edit out by hand", async () => {
    const agent = await editedAgent();
    agent.write({ "a.txt": ORIGINAL.replace("seven", "mine") });
    const before = treeOf(agent.root);
    assert.match(await preview(agent), /No file changes/);
    const rewound = await agent.rewind(0);
    for (const { paths, left } of [rewound, await agent.undo(rewound)])
      assert.deepEqual([paths, left], [[], []]);
    assert.deepEqual(treeOf(agent.root), before);
    assert.doesNotMatch(agent.notice(), /a\.txt/);
  });

  it("leaves a revert in place, and says so when its notice has left the chat", async () => {
    const agent = await editedAgent();
    await agent.task(["Nothing to do."]);
    await agent.revert("a.txt");
    await agent.rewind(1);
    await agent.task(["Noted."]);
    assert.equal(agent.read("a.txt"), ORIGINAL);
    assert.doesNotMatch(sent(agent), /chose to revert/);
    assert.match(sent(agent), /a\.txt\\": left as it was; it lacks your edit/);
  });

  it("says that a revert was undone when only the revert's notice stays in the chat", async () => {
    const agent = await editedAgent();
    const reverted = await agent.revert("a.txt");
    await agent.task(["Nothing to do."]);
    await agent.undo(reverted);
    await agent.rewind(1);
    assert.match(agent.read("a.txt"), /^ONE/);
    assert.match(agent.notice(), /"a.txt": left as it was; the revert of your edits has been undone/);
  });

  it("brings back a file whose folder was moved with its permissions, and undo leaves no trace", async () => {
    const agent = await startUndoAgent({ files: { "old/secret.sh": ORIGINAL } });
    fs.chmodSync(agent.at("old/secret.sh"), 0o700);
    await agent.task([edit("old/secret.sh", "one", "ONE"), "Done."]);
    fs.renameSync(agent.at("old"), agent.at("new"));
    const forced = await agent.rewind(0, { force: true });
    assert.equal(fs.statSync(agent.at("old/secret.sh")).mode & 0o777, 0o700);
    await agent.undo(forced);
    assert.deepEqual(fs.readdirSync(agent.root), ["new"]);
  });

  it("does not promise to restore a read-only file", async () => {
    const home = scratchHome();
    const agent = await editedAgent();
    fs.chmodSync(agent.at("a.txt"), 0o444);
    execFileSync("chmod", ["-R", "a+rX", agent.root, dirname(agent.file)]);
    if (process.getuid() === 0) execFileSync("chown", ["-R", "65534", home]);
    // Nothing is read-only to root.
    const script = `
      const { planRestore } = require("./src/undo/plan");
      const { readTranscript } = require("./src/transcript/read");
      const [file, root, request] = JSON.parse(process.argv[2]);
      const chat = { file, events: readTranscript(file).events, recoverChanges() {}, workspace: { roots: [root], trusted: true } };
      if (process.getuid() === 0) process.setuid(65534);
      planRestore(chat, request).then((plan) => console.log(JSON.stringify(plan.blocked)));`;
    // One file, since the other user may not be let into the checkout to load more.
    const outfile = join(scratchFolder(), "plan.cjs");
    buildSync({ stdin: { contents: script, resolveDir: "." }, bundle: true, platform: "node", outfile });
    const input = JSON.stringify([agent.file, agent.root, agent.toMessage(0)]);
    assert.deepEqual(JSON.parse(execFileSync(process.execPath, [outfile, input])), [
      { path: "a.txt", why: "it is read-only" },
    ]);
  });

  it("restores a file of a second root unasked, with a key in it that the transcript hides", async () => {
    const text = `key=${TEST_KEY}\n${ORIGINAL}`;
    const roots = [scratchFolder(), scratchFolder({ "a.txt": text })];
    const agent = await startUndoAgent({ root: roots[0], workspace: { roots } });
    const file = join(roots[1], "a.txt");
    await agent.task([edit(file, "one\ntwo", "ONE"), "Done."]);
    assert.deepEqual((await agent.rewind(0)).paths, [file]);
    assert.equal(fs.readFileSync(file, "utf8"), text);
    assert.ok(!fs.readFileSync(agent.file, "utf8").includes(TEST_KEY));
  });

  it("takes back a script's output, and writes to no .git, a submodule's included", async () => {
    const git = (cwd, line) =>
      execFileSync("git", `-c user.name=T -c user.email=t@example.com ${line}`.split(" "), {
        cwd,
        stdio: "pipe",
      });
    const [root, library] = [{ "a.txt": ORIGINAL }, { "b.txt": ORIGINAL }].map(scratchFolder);
    for (const folder of [root, library])
      for (const line of ["init", "add .", "commit -m first"]) git(folder, line);
    git(root, `-c protocol.file.allow=always submodule add ${library} lib`);
    const gitFiles = () => [treeOf(join(root, ".git")), fs.readFileSync(join(root, "lib/.git"))];
    const before = gitFiles();
    const agent = await startUndoAgent({ root });
    const edits = [edit("a.txt", "one", "ONE"), edit("lib/b.txt", "one", "ONE"), write("out/new.txt", "new")];
    await agent.task([...edits, run("echo made > out/log.txt; echo made > lib/log.txt"), "Done."]);
    await agent.rewind(0);
    assert.deepEqual(
      ["a.txt", "lib/b.txt", "out/new.txt", "out/log.txt", "lib/log.txt"].map((name) =>
        agent.bytes(name)?.toString(),
      ),
      [ORIGINAL, ORIGINAL, undefined, undefined, undefined],
    );
    assert.deepEqual(gitFiles(), before);
  });

  it("asks about a file outside the workspace, one in .git, and one with another name", async () => {
    const elsewhere = scratchFolder();
    const outside = join(elsewhere, "new/out.txt");
    const agent = await editedAgent();
    await agent.task([write(outside, "out"), write(".git/info/exclude", "x"), "Done."]);
    fs.linkSync(agent.at("a.txt"), join(elsewhere, "linked.txt"));
    const before = [treeOf(elsewhere), treeOf(agent.root)];
    const cautious = await agent.rewind(0);
    assert.deepEqual(cautious.left, [
      { path: "a.txt", why: "it has other names (hard links)" },
      { path: outside, why: "it is outside the workspace" },
      { path: ".git/info/exclude", why: "it is part of .git" },
    ]);
    assert.deepEqual([treeOf(elsewhere), treeOf(agent.root)], before);
    await agent.undo(cautious);
    await restore(agent.chat, await agent.plan(agent.toMessage(0)), [outside]);
    assert.deepEqual([fs.existsSync(outside), treeOf(agent.root)], [false, before[1]]);
  });

  it("writes through no path that has become a link, whatever is allowed", async () => {
    const agent = await editedAgent(["a.txt", "sub/a.txt", "dangling.txt", "folder.txt"]);
    const elsewhere = scratchFolder({ "a.txt": agent.read("a.txt") });
    const links = { "a.txt": "a.txt", sub: "", "dangling.txt": "none.txt" };
    for (const name of [...Object.keys(links), "folder.txt"]) fs.rmSync(agent.at(name), { recursive: true });
    for (const [name, target] of Object.entries(links))
      fs.symlinkSync(join(elsewhere, target), agent.at(name));
    fs.mkdirSync(agent.at("folder.txt"));
    const before = treeOf(elsewhere);
    const { left } = await agent.rewind(0, { force: true });
    assert.deepEqual(
      left.map(({ why }) => why),
      [...Array(3).fill("its path leads somewhere else"), "it is no longer a regular file"],
    );
    assert.deepEqual(treeOf(elsewhere), before);
  });

  it("touches neither workspace when its transcript was made in another", async () => {
    const first = await editedAgent();
    const second = await startUndoAgent({ files: { "a.txt": first.read("a.txt") } });
    fs.cpSync(first.file, second.file);
    await second.reopen();
    assert.deepEqual((await second.rewind(0)).left, [
      { path: first.at("a.txt"), why: "it is outside the workspace" },
    ]);
    for (const agent of [first, second]) assert.match(agent.read("a.txt"), /^ONE/);
  });

  it("does nothing in an untrusted workspace, even with a plan from before", async () => {
    const workspace = { roots: [scratchFolder()], trusted: true };
    const agent = await editedAgent(["a.txt"], { root: workspace.roots[0], host: { workspace } });
    const [plan, count] = [await agent.plan(agent.toMessage(0)), agent.chat.events.length];
    workspace.trusted = false;
    for (const attempt of [
      () => restore(agent.chat, plan),
      () => agent.rewind(0),
      () => agent.revert("a.txt"),
    ])
      await assert.rejects(attempt, /Restricted Mode/);
    assert.deepEqual([agent.read("a.txt").slice(0, 3), agent.chat.events.length], ["ONE", count]);
  });

  it("does nothing if a file or the chat has changed since the preview", async () => {
    const agent = await editedAgent(["a.txt", "b.txt"]);
    for (const meanwhile of [
      () => fs.appendFileSync(agent.at("b.txt"), "mine\n"),
      () => agent.task(["More."]),
    ]) {
      const plan = await agent.plan(agent.toMessage(0));
      await meanwhile();
      const before = [treeOf(agent.root), agent.chat.events.length];
      assert.equal(await restore(agent.chat, plan, [agent.at("b.txt")]), "outdated");
      assert.deepEqual([treeOf(agent.root), agent.chat.events.length], before);
    }
  });

  it("goes only to a message that is in the chat", async () => {
    const agent = await editedAgent();
    await agent.rewind(0);
    for (const to of [agent.toMessage(0).to, 0, -1, 1.5, 999])
      await assert.rejects(agent.plan({ kind: "rewind", to }), /not part of this chat/);
  });

  it("says which files a chat from before snapshots cannot restore", async () => {
    const agent = await startUndoAgent();
    fs.cpSync("test/fixtures/chat-v1.jsonl", agent.file);
    await agent.reopen();
    const { path } = agent.events("tool_result").find(({ facts }) => facts.wrote).facts.wrote;
    const why = "it was edited by a version of Tally that kept no snapshots";
    assert.ok((await preview(agent)).includes(`Cannot be restored:\n• "${path}": ${why}`));
    await agent.rewind(0);
    assert.ok(agent.notice().includes(`"${path}": left as it was; it may still hold what you wrote`));
    await agent.task(["Anew."]);
  });

  describe("that goes wrong halfway", () => {
    it("skips a file that changes at the last moment, and restores the others", async () => {
      const agent = await editedAgent(["a.txt", "b.txt", "c.txt"]);
      agent.chat.subscribe(
        ({ type, path }) => type === "snapshot" && path === "b.txt" && agent.write({ "b.txt": "mine" }),
      );
      const { paths, left } = await agent.rewind(0);
      assert.deepEqual([paths, left.map(({ path }) => path)], [["a.txt", "c.txt"], ["b.txt"]]);
      assert.deepEqual(["a.txt", "b.txt", "c.txt"].map(agent.read), [ORIGINAL, "mine", ORIGINAL]);
    });

    it("reports a write that fails, and loses nothing by it", async () => {
      const agent = await startUndoAgent();
      await agent.task([write("sub/a.txt", "a"), write("b.txt", "b"), "Done."]);
      const rewound = await agent.rewind(0);
      agent.write({ sub: "in the way" });
      const undone = await agent.undo(rewound);
      assert.deepEqual([undone.paths, undone.left.map(({ path }) => path)], [["b.txt"], ["sub/a.txt"]]);
      assert.match(agent.notice(), /"sub\/a.txt": left as it was; it lacks your edit/);
      fs.rmSync(agent.at("sub"));
      await agent.undo(undone);
      await agent.undo(rewound);
      assert.deepEqual(["sub/a.txt", "b.txt"].map(agent.read), ["a", "b"]);
    });

    it("is on record after the process is killed, and can be undone or finished", async () => {
      const agent = await editedAgent(["a.txt", "b.txt"]);
      agent.write({ "a.txt": "mine" });
      const script = `
        const { openChat } = require("./src/agent/chat");
        const { planRestore } = require("./src/undo/plan");
        const { restore } = require("./src/undo/restore");
        const [file, root, request, allowed] = JSON.parse(process.argv[1]);
        const chat = openChat(file, { workspace: { roots: [root], trusted: true } });
        chat.subscribe(({ path }) => path === "b.txt" && process.kill(process.pid, "SIGKILL"));
        planRestore(chat, request).then((plan) => restore(chat, plan, allowed));`;
      const input = JSON.stringify([agent.file, agent.root, agent.toMessage(0), [agent.at("a.txt")]]);
      assert.equal(spawnSync(process.execPath, ["--import", "tsx", "-e", script, input]).signal, "SIGKILL");

      await agent.reopen();
      const [record] = agent.events("review");
      assert.deepEqual([record.interrupted, record.paths, agent.events("rewind")], [true, ["a.txt"], []]);
      assert.match(agent.notice(), /interrupted\.\n"a.txt": restored; it lacks your edit\n/);
      assert.deepEqual([agent.read("a.txt"), await agent.changes()], [ORIGINAL, ["b.txt +1 -1"]]);
      await agent.undo(record);
      assert.equal(agent.read("a.txt"), "mine");
      await agent.rewind(0, { force: true });
      await agent.task([call("read_file", { path: "b.txt" }), "Done."]);
      assert.deepEqual(["a.txt", "b.txt"].map(agent.read), [ORIGINAL, ORIGINAL]);
    });

    it("still tells the model, once, if only its notice was lost", async () => {
      const agent = await editedAgent();
      await agent.rewind(0);
      const notice = agent.notice();
      fs.writeFileSync(agent.file, fs.readFileSync(agent.file, "utf8").replace(/.*\n$/, ""));
      await agent.reopen();
      await agent.reopen();
      const told = agent.events("notice").filter(({ kind }) => kind === "rewind");
      assert.deepEqual(
        told.map(({ text }) => text),
        [notice],
      );
    });
  });
});
