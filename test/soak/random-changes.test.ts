import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { startAgent } from "../support/agent";
import { GIT, repositoryOf } from "../support/git";
import { call, calls, read, run, write } from "../support/model-server";
import { propertyRuns } from "../support/property-runs";
import { cleanUp, scratchFolder, scratchHome, setVariables, writeFiles } from "../support/scratch";
import { SUITE, SUITE_KEY } from "../support/status-steps";
import { startTally } from "../support/tally-process";
import { pictureOf, startUndoAgent } from "../support/undo";

const FIXED = { ".tally/status.yaml": "checks: [{ name: suite, match: '^sh test' }]", "test.sh": "true" };
const FILES = { ...FIXED, "w/a": "0", "w/b": "0", "w/d/c": "0", "u/x": "0" };

// Few names and few contents, all of one length, so that a workspace often comes back to what it was.
const name = fc.constantFrom("w/a", "w/b", "w/d", "w/d/c", "w/e/f");
const value = fc.constantFrom("0", "1", "2");
const lineOf = (arbitraries, words) => fc.tuple(...arbitraries).map((parts) => words(...parts));
const writing = lineOf(
  [name, value],
  (path, text) => `mkdir -p "$(dirname ${path})"; printf ${text} > ${path}`,
);
const line = fc.oneof(
  { weight: 3, arbitrary: writing },
  // The size and the time of the last change stay as they were.
  lineOf(
    [name, value],
    (path, text) => `cp -p ${path} w/t && printf ${text} > ${path} && touch -r w/t ${path}; rm w/t`,
  ),
  lineOf([name], (path) => `rm -rf ${path}`),
  lineOf([name, name], (from, to) => `mv ${from} ${to}`),
  lineOf(
    [name, fc.constantFrom("600", "644", "755")],
    (path, mode) => `test -f ${path} && chmod ${mode} ${path}`,
  ),
  lineOf([name], (path) => `rm -rf ${path}; ln -s nowhere ${path}`),
  fc.constantFrom(
    "git checkout -- w",
    "git clean -fdq w",
    "rm -rf w",
    `${GIT} stash -q -u -- w`,
    "git stash pop -q",
  ),
);

const step = (weight, kind, fields = {}) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), ...fields }),
});
const outside = (root, text) => execFileSync("sh", ["-c", `(${text}) 2>/dev/null; true`], { cwd: root });
/** As checks see it: of a file's mode, only whether it can be run. */
const contentOf = (root) =>
  Object.fromEntries(
    Object.entries(pictureOf(root)).map(([path, held]) => [
      path,
      held.replace(/^([0-7])\d\d /, (_, own) => `${own & 1} `),
    ]),
  );

describe("random edits, commands and changes from outside", function () {
  this.timeout(Number(process.env.TALLY_FUZZ) ? 0 : 180_000);
  afterEach(cleanUp);

  it('are called "nothing changed since" exactly when the content is one that the check ran on', async () => {
    const steps = fc.oneof(
      step(3, "command", { line }),
      step(3, "outside", { line }),
      step(1, "edit", { name, value }),
      step(2, "check"),
      step(1, "reopen"),
    );
    const seen = new Set();
    async function play(all) {
      scratchHome();
      const agent = await startAgent({ root: repositoryOf(FILES), settings: { maxTurns: 2 } });
      const checked = [];
      for (const each of [{ kind: "check" }, ...all]) {
        if (each.kind === "reopen") await agent.reopen();
        if (each.kind === "outside") outside(agent.root, each.line);
        const reply = {
          command: () => run(each.line),
          edit: () => calls(read(each.name), write(each.name, each.value)),
          check: () => run(SUITE),
        }[each.kind];
        await agent.task([reply?.() ?? call("find_files", { pattern: "x" }), "Done."]);
        const now = contentOf(agent.root);
        if (each.kind === "check") checked.push(now);
        const isSame = checked.some((content) => isDeepStrictEqual(content, now));
        assert.match(
          agent.line(SUITE_KEY),
          isSame ? /^passed.*nothing changed since$/ : /^stale.*" (and \d+ more )?changed since/,
        );
        if (each.kind !== "check") seen.add(`${each.kind} ${isSame}`);
      }
    }
    const chats = fc.array(steps, { minLength: 10, maxLength: 16 });
    await fc.assert(fc.asyncProperty(chats, play).afterEach(cleanUp), propertyRuns(12));
    for (const kind of ["command", "outside"])
      assert.ok(seen.has(`${kind} true`) && seen.has(`${kind} false`));
  });

  it("are rewound to every byte, mode and link, around the user's own file, and back again", async () => {
    const steps = fc.oneof(
      step(5, "command", { line }),
      step(1, "edit", { name, value }),
      step(1, "type", { value }),
    );
    async function play(dirt, tasks, which) {
      scratchHome();
      const agent = await startUndoAgent({ root: repositoryOf(FILES) });
      for (const each of dirt) outside(agent.root, each);
      const pictures = [];
      for (const task of tasks) {
        pictures.push(pictureOf(agent.root));
        const replies = task.map((each) => () => {
          if (each.kind === "command") return run(each.line);
          if (each.kind === "edit") return calls(read(each.name), write(each.name, each.value));
          agent.write({ "u/x": each.value });
          return read("u/x");
        });
        await agent.task([...replies, "Done."]);
        if (which % 2) await agent.reopen();
      }
      const last = pictureOf(agent.root);
      const index = which % tasks.length;
      const rewound = await agent.rewind(index);
      assert.deepEqual(
        [rewound.left, pictureOf(agent.root)],
        [[], { ...pictures[index], "u/x": last["u/x"] }],
      );
      assert.deepEqual([(await agent.undo(rewound)).left, pictureOf(agent.root)], [[], last]);
    }
    const tasks = fc.array(fc.array(steps, { minLength: 2, maxLength: 5 }), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(fc.array(line, { minLength: 2, maxLength: 5 }), tasks, fc.nat(5), play);
    await fc.assert(property.afterEach(cleanUp), propertyRuns(20));
  });

  it("lose no byte when Tally is killed during the task, and again during the undo", async () => {
    const outcomes = new Set();
    async function play(dirt, lines, killAt, undoKillAt) {
      const tally = await startTally([], { root: repositoryOf(FILES) });
      for (const each of dirt) outside(tally.root, each);
      writeFiles(tally.root, { "u/y": "mine", "u/z": "mine too" });
      const original = pictureOf(tally.root);
      const dying = ["rm -r u", ...lines].toSpliced(1 + (killAt % (lines.length + 1)), 0, "kill -9 $PPID");
      // The kill shares a command with the change before it, so no scan falls between them.
      const commands = dying.join("\n").replace("\nkill", "; kill").split("\n");
      tally.server.script.push(...commands.map((each) => run(each)));
      assert.equal((await tally.run(["--approve", "all"])).code, null);
      const killed = pictureOf(tally.root);

      // This undo is killed as it is about to write its nth file.
      const hook = join(scratchFolder({ "kill.cjs": KILL_AT_SNAPSHOT }), "kill.cjs");
      const env = { NODE_OPTIONS: `--require ${hook}`, KILL_AT: String(undoKillAt) };
      const { code } = await tally.command(["undo", tally.file, "--yes"], { env });
      outcomes.add(code === null ? "killed" : "finished");

      setVariables({ HOME: tally.home });
      const agent = await startUndoAgent({ root: tally.root, file: tally.file });
      const halfway = pictureOf(tally.root);
      const rewound = await agent.rewind(0, { force: true });
      assert.deepEqual([rewound.left, pictureOf(tally.root)], [[], original]);
      await agent.undo(rewound, { force: true });
      assert.deepEqual(pictureOf(tally.root), halfway);
      const undone = agent.events("review").find(({ writes }) => writes?.length);
      if (undone) await agent.undo(undone, { force: true });
      assert.deepEqual(pictureOf(tally.root), killed);
    }
    const lines = fc.array(line, { minLength: 2, maxLength: 4 });
    const property = fc.asyncProperty(lines, lines, fc.nat(4), fc.integer({ min: 1, max: 4 }), play);
    await fc.assert(property.afterEach(cleanUp), propertyRuns(8));
    assert.ok(outcomes.has("killed"));
  });
});

/** A restore logs each write just before it makes it. */
const KILL_AT_SNAPSHOT = `
  const fs = require("node:fs");
  const { writeSync } = fs;
  let count = 0;
  fs.writeSync = (...args) => {
    const written = writeSync(...args);
    const isRestore = /^{"type":"snapshot".*"edits":/.test(args[1]);
    if (isRestore && ++count === Number(process.env.KILL_AT)) process.kill(process.pid, "SIGKILL");
    return written;
  };`;
