import assert from "node:assert/strict";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { edit, run } from "../support/model-server";
import { cleanUp, until, writeFiles } from "../support/scratch";
import { onTerminal, skipWithoutTerminal, startTally } from "../support/tally-process";
import { pictureOf } from "../support/undo";

const ALL = ["--approve", "all"];
const files = { a: "old", "src/b": "mine" };

describe("tally undo", () => {
  afterEach(cleanUp);

  it("previews the last task's changes, takes them back with --yes, and is undone by itself", async () => {
    const tally = await startTally([edit("a", "old", "1"), "Done.", run("rm -r src; echo 2 > a"), "Done."], {
      files,
    });
    await tally.run(ALL);
    const between = pictureOf(tally.root);
    await tally.run(ALL);
    const after = pictureOf(tally.root);

    const unasked = await tally.command(["undo", tally.file]);
    assert.deepEqual([unasked.code, pictureOf(tally.root)], [2, after]);
    assert.match(
      unasked.stdout,
      /last task's changes[^]*"src\/b": bring back \(by "rm -r src.*[^]*Not undone/,
    );
    assert.match(unasked.stderr, /Add --yes/);
    for (const expected of [between, after, between]) {
      const { code, stdout } = await tally.command(["undo", tally.file, "--yes"]);
      assert.deepEqual([code, pictureOf(tally.root)], [0, expected]);
      assert.match(stdout, /Restored 2 files/);
    }
    tally.server.script.push("Noted.");
    await tally.run(ALL);
    assert.match(tally.server.requests.at(-1).raw, /chose to revert edits of yours/);
    assert.match((await tally.command(["undo", tally.file])).stdout, /nothing to undo/);
    assert.equal((await tally.command(["audit", tally.file])).code, 0);
    assert.equal(statSync(join(tally.home, ".tally")).mode & 0o777, 0o700);
  });

  it("asks on a terminal, about each file that it would leave alone too", async function () {
    skipWithoutTerminal(this);
    const tally = await startTally([run("echo 1 > a; echo 1 > src/b"), "Done."], { files });
    const before = pictureOf(tally.root);
    await tally.run(ALL);
    writeFiles(tally.root, { a: "typed" });
    async function answer(...keys) {
      const { child, output, ended } = tally.start(["undo", tally.file], { wrap: onTerminal });
      for (const [prompt, key] of keys) {
        await until(() => output.stdout.includes(`${prompt} [y/N]`));
        child.stdin.write(`${key}\r`);
      }
      return (await ended).code;
    }
    const after = pictureOf(tally.root);
    assert.deepEqual(
      [await answer(["left alone?", "y"], ["Restore it?", "y"], ["Go ahead?", ""]), pictureOf(tally.root)],
      [1, after],
    );
    assert.deepEqual(
      [await answer(["left alone?", "y"], ["Restore it?", "y"], ["Go ahead?", "y"]), pictureOf(tally.root)],
      [0, before],
    );
  });

  it("takes back what a command did before Tally was killed, and leaves what may have come later", async () => {
    const tally = await startTally([run("rm -r src; sleep 30")], { files: { ...files, "keep/c": "" } });
    const before = pictureOf(tally.root);
    const { child, ended } = tally.startRun(ALL);
    await until(() => !existsSync(join(tally.root, "src")));
    // The record's time is renewed for as long as the command runs.
    const removedAt = Date.now();
    await until(() => recordTime(tally.home) > removedAt + 50);
    child.kill("SIGKILL");
    await ended;
    writeFiles(tally.root, { "keep/c": "typed later" });
    const { stdout } = await tally.command(["undo", tally.file, "--yes"]);
    assert.match(stdout, /"keep\/c": it may have changed after Tally was interrupted/);
    const expected = { ...before, "keep/c": `${before["keep/c"]}typed later` };
    assert.deepEqual(pictureOf(tally.root), expected);
  });

  it("does not take what a killed task changed for part of the next one", async () => {
    const tally = await startTally([run("rm a; kill -9 $PPID"), run("rm src/b"), "Done."], { files });
    await tally.run(ALL);
    await tally.run(ALL);
    const { stdout } = await tally.command(["undo", tally.file]);
    assert.deepEqual(stdout.match(/^• "[^"]*":/gm), ['• "src/b":']);
  });

  it("offers what a job changed, which was still running when the task ended", async () => {
    const job = run("sh -c 'rm a; sleep 30'", { background: true });
    const tally = await startTally(
      [job, () => until(() => !existsSync(join(tally.root, "a"))).then(() => "Done.")],
      { files },
    );
    await tally.run(ALL);
    const { code, stdout } = await tally.command(["undo", tally.file, "--yes"]);
    assert.equal(code, 0);
    assert.match(stdout, /"a": it changed while a job ran[^]*Nothing was changed/);
  });

  for (const [args, message] of [
    [[], /Name one transcript file/],
    [["none.jsonl"], /Cannot read the transcript none\.jsonl/],
    [["a"], /not a Tally transcript/],
    [["a", "--force"], /Unknown option '--force'/],
  ])
    it(`refuses the arguments ${JSON.stringify(args)}`, async () => {
      const { code, stderr } = await (await startTally([], { files })).command(["undo", ...args]);
      assert.equal(code, 2);
      assert.match(stderr, message);
    });
});

function recordTime(home) {
  const folder = join(home, ".tally/store/chats");
  return statSync(
    join(
      folder,
      readdirSync(folder).find((name) => name.endsWith(".record")),
    ),
  ).mtimeMs;
}
