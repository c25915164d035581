import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { todos as simulatedTodos } from "../../bench/simulated-calls";
import { startAgent } from "../support/agent";
import { call, calls, edit, run, todos } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { startSimulated } from "../support/simulated";
import { PROJECT, SUITE } from "../support/status-steps";

/** No pattern knows it as a check. */
const GREP = "grep -q yes ok";
const VERIFIED = "1/1 completed; 1 verified";
const complete = (verify = undefined) => todos(["A", "completed", verify]);
const [breakIt, touch] = [edit("ok", "yes", "no"), edit("src/a.txt", "one", "1")];

async function play(steps, options = {}) {
  const agent = await startAgent({ files: { ...PROJECT, ".gitignore": "*.log" }, ...options });
  agent.settings.runsChecks = false;
  return { agent, end: await agent.task([...steps, "Done."]) };
}

describe("verify commands", () => {
  afterEach(cleanUp);

  for (const [name, steps, expected] of [
    ["a pass", [complete(SUITE)], VERIFIED],
    ["a command given earlier", [todos(["A", "pending", SUITE]), complete()], VERIFIED],
    ["a failure", [breakIt, complete(SUITE)], 'in_progress "A" (verify failed)'],
    ["a pipe that judges", [complete(`${SUITE} | grep -q broken`)], 'in_progress "A" (verify failed)'],
    [
      "a failure, then a fix",
      [calls(breakIt, complete(SUITE), edit("ok", "no", "yes"), complete())],
      VERIFIED,
    ],
    ["a pass, then a rewrite", [complete(SUITE), complete()], VERIFIED],
    ["a pass, then reopening", [complete(SUITE), todos(["A", "pending"])], 'pending "A"'],
    ["a pass, then an edit", [complete(SUITE), touch], 'completed "A" (stale)'],
    ...[SUITE, GREP, `${SUITE} && ${GREP}`].flatMap((line) => [
      [`${line} passing by hand after an edit`, [calls(complete(line), touch, run(line))], VERIFIED],
      [
        `${line} failing by hand after an edit`,
        [calls(complete(line), breakIt, run(line))],
        'completed "A" (verify now fails)',
      ],
    ]),
    [
      "a pass at the second try",
      [calls(complete("! mkdir x.log"), complete())],
      'completed "A" (verify is flaky)',
    ],
  ]) {
    it(`shows ${name}`, async () => {
      const { agent } = await play(steps);
      assert.equal(agent.line("todos").replace(/^[01]\/1 completed\n {2}1 /, ""), expected);
    });
  }

  for (const [readAt, expected] of [
    [undefined, "passed, later changes unknown"],
    [-3000, "verified (as of 3.0s ago)"],
  ]) {
    it(`shows ${expected} when the file scan is late`, () => {
      const chat = startSimulated();
      chat.turn(simulatedTodos([{ title: "A", status: "completed", verify: "npm test" }]));
      chat.wait(5000);
      const late = [{ probe: "files", readAt: readAt && chat.now() + readAt }];
      assert.equal(chat.line("todos", late), `1/1 completed; 1 ${expected}`);
    });
  }

  it("runs a command once for all its todos, and not again at a rewrite", async () => {
    const both = todos(["A", "completed", "echo x >> runs.log"], ["B", "completed", "echo x >> runs.log"]);
    const { agent } = await play([both, both]);
    assert.equal(agent.read("runs.log"), "x\n");
  });

  it("holds a phase until its command passes, and gives the model the output", async () => {
    const advance = call("advance", { summary: "Fixed." });
    const plan = call("plan", { goal: "Goal", phases: [{ title: "One", verify: SUITE }, { title: "Two" }] });
    const { agent } = await play([calls(plan, breakIt, advance), calls(edit("ok", "no", "yes"), advance)]);
    assert.match(
      agent.results()[2],
      /^\[error: verify_failed.*verify "sh test.sh" failed \(exit 1\)\]\n.*\nbroken/,
    );
    assert.match(agent.line("plan", agent.server.requests[1].block), /^phase 1\/2 "One" \(verify failed\)/);
    assert.match(agent.line("plan"), /^phase 2\/2 .* phase 1 verified$/);
  });

  it("goes through the permissions", async () => {
    const { agent } = await play([complete("touch ran")], { settings: { approval: "edits" } });
    assert.ok(!existsSync(join(agent.root, "ran")));
    assert.equal(agent.line("todos"), '0/1 completed\n  1 in_progress "A"');
  });

  it("has its own time limit", async () => {
    const { agent } = await play([complete("sleep 30")], { settings: { verifyTimeoutS: 0.05 } });
    assert.match(agent.results()[0], /verify "sleep 30" timed out; todo 1 stays open/);
  });

  for (const [name, steps, isShown] of [
    ["dropped", [complete("")], true],
    ["changed", [complete("test -e ok")], true],
    ["removed with its todo", [todos()], true],
    [
      "dropped, put back and dropped again",
      [complete(""), todos(["A", "pending", GREP]), complete("")],
      true,
    ],
    ["dropped and put back", [complete(""), todos(["A", "pending", GREP])], false],
    ["dropped and made to pass", [complete(""), edit("ok", "no", "yes"), run(GREP)], false],
  ]) {
    it(`${isShown ? "shows" : "does not show"} a failed command that is ${name}`, async () => {
      const { agent, end } = await play([calls(breakIt, complete(GREP), ...steps)]);
      const dropped = `"${GREP}" for "A" failed, then was changed or dropped`;
      assert.equal(
        agent.line("verify_dropped"),
        isShown ? `${dropped} -> make it pass, or tell the user` : undefined,
      );
      assert.equal(end.open.includes(`verify ${dropped}`), isShown);
    });
  }
});

describe("a todo that is reworded with no id", () => {
  afterEach(cleanUp);

  const first = todos(["Read the code", "completed"], ["Fix the rounding bug", "in_progress", SUITE]);
  for (const title of ["Fix the rounding bug in cart.js", "Fixed rounding bug", "fix rounding"]) {
    it(`keeps its verify command as ${title}`, async () => {
      const { agent } = await play([first, breakIt, todos([title, "completed"], ["Review", "pending"])]);
      assert.match(agent.line("todos"), /\n {2}1 in_progress .* \(verify failed\)\n {2}2 pending "Review"$/);
      assert.match(agent.results()[2], /^.*todo 1 was "Fix the rounding bug"/);
    });
  }

  it("passes no command on to other work, and says that it was never run", async () => {
    const { agent } = await play([first, todos(["Fix the docs", "completed"])]);
    assert.match(agent.line("todos"), /"Fix the docs" \(claimed/);
    assert.match(agent.results()[1], /"Fix the rounding bug" left the list, and its verify .* was never run/);
  });
});
