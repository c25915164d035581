import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { describePlan } from "../../src/undo/preview";
import { GIT, git, repositoryOf } from "../support/git";
import { call, calls, edit, run } from "../support/model-server";
import { cleanUp, scratchFolder, until, writeFiles } from "../support/scratch";
import { meanwhile, PROJECT, SUITE } from "../support/status-steps";
import { linesOf, pictureOf, startUndoAgent } from "../support/undo";

const ORIGINAL = linesOf("one two three four five");
const preview = async (agent) => describePlan(await agent.plan(agent.toMessage(0)), Infinity);

/** A repository in which the user has work of every kind that no commit holds. */
function workInProgress() {
  const root = repositoryOf({
    ...PROJECT,
    ".gitignore": ".env\ndist\n",
    ".gitattributes": "* text=auto\n",
    "src/a.txt": ORIGINAL,
    "src/gone.txt": "gone",
  });
  writeFiles(root, {
    "src/a.txt": "mine\r\nwith mixed\nends",
    "src/private/key.bin": Buffer.of(0, 255, 13, 10),
    "src/run me.sh": "true",
    "src/empty": "",
    ".env": "A=1",
    "dist/app.js": "built",
  });
  fs.rmSync(join(root, "src/gone.txt"));
  for (const [name, mode] of Object.entries({
    "src/a.txt": 0o600,
    "src/run me.sh": 0o775,
    "src/private": 0o700,
  }))
    fs.chmodSync(join(root, name), mode);
  fs.chmodSync(join(root, "src/private/key.bin"), 0o400);
  for (const [name, target] of Object.entries({ link: "a.txt", dangling: "/no/where", up: ".." }))
    fs.symlinkSync(target, join(root, "src", name));
  return root;
}

describe("undoing what a command did", () => {
  afterEach(cleanUp);

  for (const line of [
    "git checkout -- .",
    "git reset --hard",
    "git clean -fd",
    "rm -rf src",
    `${GIT} stash -u`,
    "mv src lib",
    "chmod 755 src/a.txt src/empty",
    "sed -i.bak s/mine/theirs/ src/a.txt",
    "ln -sf empty src/link; rm src/dangling; echo text > src/dangling; ln -sf link src/a.txt",
    "rm -rf src; echo a file > src",
    "rm -rf src; ln -s dist src",
    "rm src/a.txt; mkdir -p src/a.txt/deep; touch src/a.txt/deep/b",
    "rm src/a.txt src/link; mkdir -p src/a.txt src/link/bare",
    "rm .env",
    "rm .gitignore",
    `echo more >> src/a.txt && ${GIT} commit -am more`,
  ])
    it(`gives back every byte, mode and link after ${line}, and can be undone`, async () => {
      const agent = await startUndoAgent({ root: workInProgress() });
      const before = pictureOf(agent.root);
      await agent.task([run(line), "Done."]);
      const after = pictureOf(agent.root);
      assert.notDeepEqual(after, before);
      await agent.reopen();
      const rewound = await agent.rewind(0);
      assert.deepEqual([rewound.left, pictureOf(agent.root)], [[], before]);
      assert.equal(fs.statSync(agent.at("src/private")).mode & 0o777, 0o700);
      assert.deepEqual([(await agent.undo(rewound)).left, pictureOf(agent.root)], [[], after]);
    });

  it("gives back work in the rest of the repository, and in one within it", async () => {
    const top = repositoryOf({ "app/a": "1", "lib/b": "1" });
    fs.renameSync(repositoryOf({ c: "1" }), join(top, "app/inner"));
    writeFiles(top, { "lib/b": "mine", "app/inner/c": "mine" });
    const before = pictureOf(top);
    const agent = await startUndoAgent({ root: join(top, "app") });
    await agent.task([run("git reset --hard; git -C inner reset --hard"), "Done."]);
    await agent.rewind(0);
    assert.deepEqual(pictureOf(top), before);
  });

  it("writes nothing in .git, and runs none of its programs", async () => {
    const root = repositoryOf({ ".gitattributes": "* filter=f\n", a: "1" });
    const marker = join(scratchFolder(), "ran");
    for (const name of ["core.fsmonitor", "filter.f.clean", "filter.f.smudge"])
      git(root, "config", name, `touch ${marker}`);
    const before = pictureOf(join(root, ".git"));
    const agent = await startUndoAgent({ root });
    await agent.task([run("echo 2 > a"), "Done."]);
    await agent.rewind(0);
    assert.deepEqual(
      [agent.read("a"), pictureOf(join(root, ".git")), fs.existsSync(marker)],
      ["1", before, false],
    );
  });

  it("names the call, counts the change as the agent's, and says what is not kept", async () => {
    const agent = await startUndoAgent({ files: { a: ORIGINAL, b: "b\n" } });
    const steps = [
      call("read_file", { path: "a" }),
      run("sed -i.x s/one/1/ a; rm a.x"),
      run("rm b"),
      run("ls"),
    ];
    await agent.task([...steps, "Done."]);
    assert.deepEqual(
      [agent.line("edited"), agent.line("changed_outside")],
      ['2 files in this task: "a", "b"', undefined],
    );
    assert.match(
      await preview(agent),
      /"a": \+1 −1 \(by "sed .*"\)\n• "b": bring back \(by "rm b"\)\n\nNot undone.*ignored files.*branches.*\n• "sed .*\n• "rm b"$/,
    );
  });

  it("reverts both ends of a move, whichever is chosen", async () => {
    for (const chosen of ["a", "c"]) {
      const agent = await startUndoAgent({ files: { a: ORIGINAL } });
      await agent.task([run("mv a b"), run("mv b c"), "Done."]);
      await agent.revert(chosen);
      assert.deepEqual(fs.readdirSync(agent.root), ["a"]);
    }
  });

  it("leaves a moved file when its old place has been taken", async () => {
    const agent = await startUndoAgent({ files: { a: "only copy" } });
    await agent.task([run("mv a b"), run("mv b c"), "Done."]);
    agent.write({ a: "mine" });
    assert.match(await preview(agent), /"c": it was moved from a file that does not go back/);
    await agent.rewind(0);
    assert.deepEqual(["a", "c"].map(agent.read), ["mine", "only copy"]);
  });

  it("keeps what the user changed between two commands, in the same file too", async () => {
    const agent = await startUndoAgent({ files: { a: ORIGINAL } });
    const mine = () => agent.write({ a: agent.read("a").replace("three", "mine"), b: "mine" });
    const sed = (script) => run(`sed ${script} a > t; mv t a`);
    await agent.task([sed("s/one/1/"), meanwhile(mine, sed("s/five/5/")), "Done."]);
    await agent.rewind(0);
    assert.deepEqual(["a", "b"].map(agent.read), [ORIGINAL.replace("three", "mine"), "mine"]);
  });

  it("neither removes nor overwrites a file of which it has no copy", async () => {
    const agent = await startUndoAgent({ files: { old: Buffer.alloc(17 * 2 ** 20) } });
    await agent.task([run("cp old new; echo small > old"), "Done."]);
    const { left } = await agent.rewind(0, { force: true });
    assert.deepEqual(
      left.toSorted((a, b) => a.path.localeCompare(b.path)),
      [
        { path: "new", why: "it is over 16 MB" },
        { path: "old", why: "no copy of it was kept, as it is too large or could not be read" },
      ],
    );
    assert.deepEqual([fs.existsSync(agent.at("new")), agent.read("old")], [true, "small\n"]);
  });
});

describe("a change that may not be the agent's", () => {
  afterEach(cleanUp);

  const WAITS = "touch started; until grep -q mine a; do sleep 0.01; done; rm started";
  const typeDuringCall = (agent, then = () => {}) =>
    void until(() => fs.existsSync(agent.at("started"))).then(() => (agent.write({ a: "mine" }), then()));

  async function assertLeft(agent, path, why) {
    const before = agent.bytes(path);
    assert.ok((await preview(agent)).includes(`unless you say otherwise:\n• "${path}": ${why}`));
    assert.equal(agent.line("edited"), undefined);
    const cautious = await agent.rewind(0);
    assert.deepEqual(agent.bytes(path), before);
    await agent.undo(cautious);
    await agent.rewind(0, { force: true });
    assert.notDeepEqual(agent.bytes(path), before);
  }

  it("is left when it came with a move to another commit, and the user's other work is not", async () => {
    const root = repositoryOf({ a: "first", b: "first" });
    writeFiles(root, { a: "second" });
    git(root, "commit", "-am", "Second");
    const agent = await startUndoAgent({ root });
    await agent.task([run("git checkout HEAD~1"), "Done."]);
    await assertLeft(agent, "a", "it came with a move to another commit");

    writeFiles(root, { b: "mine" });
    await agent.task([run("git reset --hard fix/cart"), "Done."]);
    await agent.rewind(-1);
    assert.equal(agent.read("b"), "mine");
  });

  it("is left when it was made while a check ran", async () => {
    const agent = await startUndoAgent({ files: { ...PROJECT, a: "", "test.sh": WAITS } });
    typeDuringCall(agent);
    await agent.task([run(SUITE), "Done."]);
    await assertLeft(agent, "a", "it changed while a check ran");
  });

  for (const [line, expected] of [
    [WAITS, /"a": you saved it while a command ran/],
    [SUITE, /No file changes/],
  ])
    it(`is told apart when the editor saw the user save it during ${line}`, async () => {
      let savedAt;
      const editor = {
        ...{
          savedAt: (file) => (file.endsWith("/a") ? savedAt : undefined),
          unsaved: () => [],
          errors: () => [],
        },
        ...{ active: () => undefined, document: () => undefined, checkedAt: () => undefined },
      };
      const agent = await startUndoAgent({
        files: { ...PROJECT, a: "", "test.sh": WAITS },
        workspace: { editor },
      });
      typeDuringCall(agent, () => (savedAt = Date.now()));
      await agent.task([run(line), "Done."]);
      assert.match(await preview(agent), expected);
    });

  it("is left when it was made while a job ran", async () => {
    const agent = await startUndoAgent({ files: { a: "" } });
    const job = run("echo made > a", { background: true });
    await agent.task([calls(job, call("job", { id: 1, action: "read", wait_s: 15 })), "Done."]);
    await assertLeft(agent, "a", "it changed while a job ran");
  });

  it("does not keep the agent's own lines in that file from going back", async () => {
    const agent = await startUndoAgent({ files: { a: ORIGINAL } });
    const mine = () => agent.write({ a: agent.read("a").replace("five", "mine") });
    const server = run("sh -c 'sleep 30'", { background: true });
    await agent.task([server, edit("a", "one", "1"), meanwhile(mine), "Done."]);
    await agent.rewind(0);
    assert.equal(agent.read("a"), ORIGINAL.replace("five", "mine"));
  });

  it("does not include a revert that was made while a job ran", async () => {
    const agent = await startUndoAgent({ files: { a: ORIGINAL } });
    await agent.task([run("sh -c 'sleep 30'", { background: true }), edit("a", "one", "1"), "Done."]);
    await agent.revert("a");
    await agent.task([run("touch b"), "Done."]);
    assert.deepEqual(await agent.changes(), ["b +0 -0"]);
  });

  it("is left when a file appeared while a check ran, and comes back if the agent then removed it", async () => {
    const agent = await startUndoAgent({ files: { ...PROJECT, "test.sh": "touch new other" } });
    await agent.task([run(SUITE), run("rm other"), "Done."]);
    assert.deepEqual(await agent.changes(), ["new +0 -0", "other +0 -0"]);
    await assertLeft(agent, "new", "it changed while a check ran");
    await agent.task([run(SUITE), run("rm new"), "Done."]);
    await agent.rewind(-1);
    assert.ok(fs.existsSync(agent.at("new")));
  });

  it("is left when another chat wrote during the command", async () => {
    const agent = await startUndoAgent({ files: { a: "old", "wait.sh": WAITS } });
    const other = await startUndoAgent({ root: agent.root });
    const started = () =>
      until(() => fs.existsSync(agent.at("started"))).then(() => edit("a", "old", "mine"));
    await Promise.all([agent.task([run("sh wait.sh"), "Done."]), other.task([started, "Done."])]);
    await assertLeft(agent, "a", "it changed while another chat was writing");
  });

  it("does not include the user's changes after a chat with a job was closed", async () => {
    const agent = await startUndoAgent({ files: { a: "" } });
    const made = () => until(() => fs.existsSync(agent.at("j"))).then(() => "Done.");
    await agent.task([run("sh -c 'touch j; sleep 30'", { background: true }), made]);
    await agent.reopen();
    agent.write({ a: "mine" });
    await agent.task([run("touch b"), "Done."]);
    assert.deepEqual(
      agent.events("snapshot").map(({ path }) => path),
      ["j", "b"],
    );
  });

  it("goes back after a look at another commit that ends where it began", async () => {
    const root = repositoryOf({ a: "first" });
    writeFiles(root, { a: "second" });
    git(root, "commit", "-am", "Second");
    writeFiles(root, { a: "mine" });
    const agent = await startUndoAgent({ root });
    await agent.task([run(`${GIT} stash`), run("git checkout HEAD~1"), run("git checkout -"), "Done."]);
    await agent.rewind(0);
    assert.equal(agent.read("a"), "mine");
  });

  it("is left when it was moved out of an ignored folder", async () => {
    const agent = await startUndoAgent({ files: { ".gitignore": "data", "data/only-copy": "precious" } });
    await agent.task([meanwhile(() => {}), meanwhile(() => {}, run("mv data moved")), "Done."]);
    await assertLeft(agent, "moved/only-copy", "it was moved here from a place that Tally keeps no copy of");
  });
});
