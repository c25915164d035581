import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createObserver } from "../../src/agent/observe/observer";
import { findProgram } from "../../src/workspace/processes/environment";
import { startAgent } from "../support/agent";
import { git, repositoryOf } from "../support/git";
import { call, calls, edit, read, run, write } from "../support/model-server";
import { cleanUp, scratchFolder, setVariables, writeFiles } from "../support/scratch";
import { startSimulated } from "../support/simulated";
import { meanwhile } from "../support/status-steps";

const repository = (files = {}) =>
  repositoryOf({ a: "one", "sub/b": "two", ".gitignore": "*.log", ...files });

function replaceGit(script) {
  const folder = scratchFolder({ git: `#!/bin/sh\n${script}\n` });
  chmodSync(join(folder, "git"), 0o755);
  setVariables({ PATH: folder + delimiter + process.env.PATH });
}

const gitPart = (agent) => agent.line("workspace").split("; ").at(-1);

describe("the workspace gauge", () => {
  afterEach(cleanUp);

  it("names the roots, the system and the shell", async () => {
    const roots = [scratchFolder(), scratchFolder()];
    const agent = await startAgent({ root: roots[0], workspace: { roots } });
    await agent.task(["Done."]);
    assert.match(
      agent.line("workspace"),
      /^"[^"]+"; other roots "[^"]+"; (linux|macos), bash; not a git repository$/,
    );
    for (const root of roots) assert.ok(agent.line("workspace").includes(`${root.slice(-17)}"`));
  });

  for (const [name, prepare, expected] of [
    ["a clean repository", () => {}, 'git "fix/cart", 0 files changed'],
    [
      "an edited file, a new folder as one, and an ignored file",
      (root) => writeFiles(root, { a: "1", "new/x": "", "new/y\nz": "", "x.log": "" }),
      'git "fix/cart", 2 files changed',
    ],
    [
      "a subfolder",
      (root) => (rmSync(join(root, "sub/b")), join(root, "sub")),
      'git "fix/cart", 1 file changed',
    ],
    ["a detached head", (root) => git(root, "checkout", "--detach"), "git detached, 0 files changed"],
    ["a damaged repository", (root) => writeFiles(root, { ".git/index": "junk" }), "git unknown"],
    ["a git that fails", () => replaceGit("exit 1"), "git unknown"],
  ]) {
    it(`reads ${name}`, async () => {
      const root = repository();
      const agent = await startAgent({ root: prepare(root) || root });
      await agent.task(["Done."]);
      assert.equal(gitPart(agent), expected);
    });
  }

  it("goes on without a git that hangs", async () => {
    const agent = await startAgent({ root: repository(), host: { probeWaitMs: 20 } });
    replaceGit("exec sleep 60");
    await agent.task([read("a"), "Done."]);
    assert.equal(gitPart(agent), "git unknown");
  });

  it("follows a command, and shows the last reading with its age once git fails", async () => {
    const agent = await startAgent({ root: repository() });
    await agent.task([run("git checkout -qb next && touch c"), "Done."]);
    assert.equal(gitPart(agent), 'git "next", 1 file changed');
    replaceGit("exit 1");
    await agent.task(["Done."]);
    assert.match(gitPart(agent), /^git "next", 1 file changed \(as of [\d.]+s ago\)$/);
  });

  it("runs none of a repository's programs, and leaves its index alone", async () => {
    const root = repository({ ".gitattributes": "a filter=one\nb filter=x=y.z\n" });
    const marker = join(scratchFolder(), "ran");
    const program = join(root, ".git/hooks/post-index-change");
    writeFiles(root, { ".git/hooks/post-index-change": `#!/bin/sh\ntouch ${marker}\n`, a: "ONE" });
    chmodSync(program, 0o755);
    for (const name of ["core.fsmonitor", "filter.one.clean", "filter.x=y.z.process"])
      git(root, "config", name, program);
    git(root, "config", "filter.one.required", "true");
    utimesSync(join(root, "sub/b"), 1, 1);
    const index = readFileSync(join(root, ".git/index"));
    const agent = await startAgent({ root });
    await agent.task(["Done."]);
    assert.equal(gitPart(agent), 'git "fix/cart", 1 file changed');
    assert.ok(!existsSync(marker));
    assert.deepEqual(readFileSync(join(root, ".git/index")), index);
  });

  for (const [filter, expected] of [
    ["one", 'git "fix/cart", 1 file changed'],
    ["x=y", "git unknown"],
  ])
    it(`gives ${expected} with a git from before --config-env, and does not run the filter ${filter}`, async () => {
      const root = repository({ ".gitattributes": `a filter=${filter}\n` });
      git(root, "config", `filter.${filter}.clean`, "touch ran");
      writeFiles(root, { a: "ONE" });
      const old = scratchFolder({
        git: `#!/bin/sh\ncase "$*" in *--config-env*) exit 129;; esac\nexec '${findProgram("git")}' "$@"\n`,
      });
      chmodSync(join(old, "git"), 0o755);
      setVariables({ PATH: old + delimiter + process.env.PATH });
      const agent = await startAgent({ root });
      await agent.task(["Done."]);
      assert.deepEqual([gitPart(agent), existsSync(join(root, "ran"))], [expected, false]);
    });

  for (const [name, before, plant] of [
    ["its settings", "true", "git config"],
    ["a file that they include", "git config include.path ../extra.log", "git config -f extra.log"],
  ])
    it(`runs no filter that is added to ${name} during a task`, async () => {
      const agent = await startAgent({ root: repository({ ".gitattributes": "a filter=f\n" }) });
      await agent.task([
        run(`${before}; touch c`),
        run(`${plant} filter.f.clean 'touch ran'; printf ONE > a`),
        "Done.",
      ]);
      assert.deepEqual(
        [gitPart(agent), existsSync(join(agent.root, "ran"))],
        ['git "fix/cart", 2 files changed', false],
      );
    });

  it("runs no git in Restricted Mode", async () => {
    const root = repository();
    replaceGit(`touch ${root}/ran`);
    const agent = await startAgent({ root, workspace: { trusted: false } });
    await agent.task(["Done."]);
    assert.equal(gitPart(agent), "restricted mode -> nothing can be written or run");
    assert.ok(!existsSync(join(root, "ran")));
  });

  it("lists the files edited in this task once each, and none that is back as it was", async () => {
    const agent = await startAgent({ files: { a: "one" } });
    await agent.task([
      calls(edit("a", "one", "1"), edit("./a", "1", "2"), write("b", ""), edit("c", "x", "y")),
      "Done.",
    ]);
    assert.equal(agent.line("edited"), '2 files in this task: "a", "b"');
    await agent.task([run("echo 3 > a; touch c"), run("printf 2 > a; rm c"), "Done."]);
    assert.equal(agent.line("edited"), undefined);
  });

  it("lists running jobs, tells of an end once, and has none after reopening", async () => {
    const agent = await startAgent({ files: { a: "" } });
    const start = (line) => run(line, { background: true });
    await agent.task([
      calls(start("sleep 30"), start("exit 3"), call("job", { id: 2, action: "read", wait_s: 15 })),
      "Done.",
    ]);
    assert.match(
      agent.line("jobs"),
      /^1 running: job 1 "sleep 30" for [\d.]+s; just ended: job 2 \(exit 3\)$/,
    );
    await agent.reopen();
    await agent.task([read("a"), "Done."]);
    assert.equal(agent.line("jobs", agent.server.requests[2].block), "just ended: job 1");
    assert.equal(agent.line("jobs"), undefined);
  });
});

describe("the changed_outside gauge", () => {
  afterEach(cleanUp);

  const FLAGGED = '"a" -> read again before editing';
  const user = (agent, changes) => meanwhile(() => agent.write(changes));
  for (const [name, steps, expected] of [
    ["the user changes it", (agent) => [user(agent, { a: "ONE" })], FLAGGED],
    ["its own commands change it", () => [run("echo more >> a"), run("echo more >> a")], undefined],
    [
      "the user changes it after a command",
      (agent) => [run("echo more >> a"), user(agent, { a: "ONE" })],
      FLAGGED,
    ],
    [
      "a command changes it after the user",
      (agent) => [user(agent, { a: "ONE" }), run("echo more >> a")],
      FLAGGED,
    ],
    ["its own command removes it", () => [run("rm a")], undefined],
    ["the model finds it gone", () => [run("rm a"), read("a")], undefined],
    ["it comes back", (agent) => [run("rm a"), read("a"), user(agent, { a: "1" })], FLAGGED],
    ["the model edits it", () => [edit("a", "one", "1")], undefined],
    [
      "the model edits a copy that was out of date",
      (agent) => [user(agent, { a: "one more" }), edit("a", "one", "1")],
      FLAGGED,
    ],
    ["the model reads it again", (agent) => [user(agent, { a: "ONE" }), read("a")], undefined],
    ["it is saved as it was", (agent) => [user(agent, { a: "one" })], undefined],
    ["another file changes", (agent) => [user(agent, { b: "TWO" })], undefined],
  ]) {
    it(`${expected ? "names" : "does not name"} a file that was read when ${name}`, async () => {
      const agent = await startAgent({ files: { a: "one", b: "two" } });
      await agent.task([read("a"), ...steps(agent), "Done."]);
      assert.equal(agent.line("changed_outside"), expected);
    });
  }

  for (const [paths, readAt, expected] of [
    [["a"], -4000, '"a" (as of 4.0s ago) -> read again before editing'],
    [[], -4000, "unknown"],
    [[], undefined, "unknown"],
  ]) {
    it(`reads ${expected} when a probe that had found ${paths.length} is late by ${readAt}`, () => {
      const chat = startSimulated();
      chat.observe({ kind: "outside", paths });
      assert.equal(
        chat.line("changed_outside", [{ probe: "outside", readAt: readAt && chat.now() + readAt }]),
        expected,
      );
    });
  }
});

describe("the observer", () => {
  it("starts a slow probe once, does not wait for it again, and hands on its reading as an old one", async () => {
    const finishers = [];
    const read = () => new Promise((resolve) => finishers.push(resolve));
    const observer = createObserver([{ name: "git", staysTrue: () => true, read }]);
    const look = (waitMs) => observer.observe(["git"], waitMs, new AbortController().signal);
    const never = { readings: [], late: [{ probe: "git", readAt: undefined }] };
    assert.deepEqual(await look(1), never);
    assert.deepEqual(await look(3_600_000), never);
    assert.equal(finishers.length, 1);
    observer.invalidate();
    finishers[0]({ kind: "git" });
    await new Promise(setImmediate);
    const { readings, late } = await look(1);
    assert.deepEqual(readings, [{ kind: "git" }]);
    assert.equal(typeof late[0].readAt, "number");
  });
});
