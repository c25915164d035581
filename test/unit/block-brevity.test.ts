import assert from "node:assert/strict";
import { background, command, edit } from "../../bench/simulated-calls";
import { lineOf, startAgent } from "../support/agent";
import { run, todos, write } from "../support/model-server";
import { MENDED, playInProject } from "../support/node-project";
import { cleanUp } from "../support/scratch";
import { startSimulated } from "../support/simulated";

const checksIn = (block) => [...block.matchAll(/^check "(.*?)":/gm)].map(([, name]) => name);

describe("completed todos", () => {
  afterEach(cleanUp);
  const list = (first, last) =>
    todos(["One", first, "npm test"], ["Two", first, "npm test"], ["Three", first], ["Four", last]);
  const start = [list("pending", "pending"), write("notes.txt", "a"), list("completed", "in_progress")];
  const lineAfter = async (...steps) => (await playInProject([...start, ...steps], MENDED)).line("todos");

  it("become a count for each kind of evidence", async () =>
    assert.equal(await lineAfter(), '3/4 completed; 2 verified; 1 claimed\n  4 in_progress "Four"'));

  it("are counted as stale while the work goes on", async () =>
    assert.equal(
      await lineAfter(write("b.txt", "b")),
      '3/4 completed; 2 stale; 1 claimed\n  4 in_progress "Four"',
    ));

  it("are named as stale once nothing else is left", async () =>
    assert.equal(
      await lineAfter(write("b.txt", "b"), list("completed", "completed")),
      '4/4 completed; 2 claimed\n  1 completed "One" (stale)\n  2 completed "Two" (stale)',
    ));

  it("are named at once when their command fails", async () =>
    assert.match(
      await lineAfter(run("echo 'module.exports = 2' > tax.js; npm test")),
      /^3\/4 completed; 1 claimed\n {2}1 completed "One" \(verify now fails\)\n {2}2 .*\n {2}4 in_progress/,
    ));
});

describe("a check's line", () => {
  afterEach(cleanUp);

  for (const [what, exit, expected] of [
    ["goes if it had passed", 0, ["npm test"]],
    ["stays if it had failed", 1, ["npm test", "npm run lint"]],
  ]) {
    it(`that an earlier task left out of date ${what}`, () => {
      const chat = startSimulated();
      chat.turn(command("npm run lint", { exit }), edit("a.ts"), command("npm test"));
      assert.deepEqual(checksIn(chat.block()), ["npm test", "npm run lint"]);
      chat.reply([]);
      chat.ask("Something else.");
      const block = chat.block();
      assert.deepEqual([checksIn(block), lineOf(block, "other_checks")], [expected, undefined]);
    });
  }

  it("stays through the task that makes it stale", () => {
    const chat = startSimulated();
    chat.turn(command("npm run lint"), command("npm test"));
    chat.turn();
    chat.ask("Something else.");
    chat.turn(edit("a.ts"));
    assert.deepEqual(checksIn(chat.block()), ["npm test", "npm run lint"]);
  });

  it("goes when it is a stale part of a suite that has to run again, unless it is the newest", () => {
    const chat = startSimulated();
    chat.turn(command("npm test", { exit: 1 }), command("npm test -- a"), command("npm test -- b"));
    assert.deepEqual(checksIn(chat.block()), ["npm test -- b", "npm test", "npm test -- a"]);
    chat.reply([edit("a.ts")]);
    assert.deepEqual(checksIn(chat.block()), ["npm test -- b", "npm test"]);
  });

  for (const [what, output, later, expected] of [
    ["goes if it ran no test and a variable was added", "1 error in 0.1s", "PYTHONPATH=src pytest", []],
    ["stays if it ran tests", "1 failed, 2 passed in 0.1s", "PYTHONPATH=src pytest", ["pytest"]],
    ["stays if it does not say what it ran", "Failed.", "PYTHONPATH=src pytest", ["pytest"]],
    ["stays if other tests were asked for", "1 error in 0.1s", "PYTHONPATH=src pytest test_a.py", ["pytest"]],
  ]) {
    it(`that failed before an edit ${what}`, () => {
      const chat = startSimulated();
      chat.turn(command("pytest", { exit: 1, output }));
      chat.turn(command(later, { exit: 1, output: "1 failed, 2 passed in 0.1s" }));
      assert.deepEqual(checksIn(chat.block()), [later, "pytest"]);
      chat.reply([edit("a.py")]);
      assert.deepEqual(checksIn(chat.block()), [later, ...expected]);
    });
  }

  it("of a false start stays while it is the last to have ended", () => {
    const chat = startSimulated();
    chat.turn(command("pytest", { exit: 1, output: "1 error in 0.1s" }), background("pytest"));
    const [run] = chat.events.find(({ facts }) => facts?.checks).facts.checks;
    chat.turn(command("PYTHONPATH=src pytest", { output: "3 passed in 0.1s" }));
    chat.observe({ kind: "job_end", id: 1, exit: 1, checks: [{ ...run, endedAt: chat.now() }] });
    chat.turn(edit("a.py"));
    assert.deepEqual(checksIn(chat.block()), ["pytest", "PYTHONPATH=src pytest"]);
  });

  for (const scratch of ["node --test repro.test.js", "node repro.test.js"]) {
    it(`for ${scratch} goes with that file, and comes back with it`, async () => {
      const failing =
        'const { test } = require("node:test");\ntest("repro", () => require("assert").fail());';
      const agent = await playInProject([
        write("repro.test.js", failing),
        run(scratch),
        run("mv repro.test.js a.log"),
      ]);
      assert.deepEqual(checksIn(agent.block()), []);
      await agent.task([run("mv a.log repro.test.js"), "Done."]);
      assert.deepEqual(checksIn(agent.block()), [scratch]);
    });
  }

  it("does not call a test broken that the work has added", async () => {
    const added =
      'const { test } = require("node:test");\ntest("a new rule", () => require("assert").fail());';
    const agent = await playInProject(
      [run("npm test"), write("new.test.js", added), run("echo 'module.exports = 2' > tax.js; npm test")],
      MENDED,
    );
    assert.match(
      agent.line('check "npm test"'),
      /; "tax on zero" broken since the work began; "a new rule"; /,
    );
  });
});

describe("advice", () => {
  afterEach(cleanUp);
  const STALE = 'stale, passed at turn 1; "a.ts" changed since';

  for (const [when, options, change] of [
    ["a job is already running it", {}, (chat) => chat.turn(background("npm test"))],
    ["the time is up", { timeBudgetMs: 60_000 }, (chat) => (chat.turn(), chat.wait(60_000))],
    ["this is the last turn", { settings: { maxTurns: 3 } }, (chat) => chat.turn()],
  ]) {
    it(`to run a check again goes when ${when}`, () => {
      const chat = startSimulated(options);
      chat.turn(command("npm test"), edit("a.ts"));
      change(chat);
      assert.equal(chat.line('check "npm test"'), STALE);
    });
  }

  it("to run a check again comes back when the job's files change", () => {
    const chat = startSimulated();
    chat.turn(command("npm test"), edit("a.ts"));
    chat.turn(background("npm test"), edit("b.ts"));
    assert.match(chat.line('check "npm test"'), /-> run it again/);
  });

  it("to run a check again is not given in plan mode", async () => {
    const agent = await startAgent({ files: { "package.json": '{"scripts":{"test":"true"}}' } });
    await agent.task([run("npm test"), "Done."]);
    agent.write({ "a.ts": "" });
    await agent.play(["I would do this.", "That is all."], () =>
      agent.chat.send({ text: "Plan it.", plansFirst: true }),
    );
    assert.equal(agent.line('check "npm test"'), STALE);
  });

  it("to use ample time for verifying goes once the tests have passed on the work", () => {
    const chat = startSimulated({ timeBudgetMs: 600_000 });
    chat.turn(command("npm test"), edit("a.ts"));
    assert.match(chat.line("urgency"), /-> there is time/);
    chat.reply([command("npm test")]);
    assert.match(chat.line("urgency"), /^\S+ left$/);
  });
});
