import assert from "node:assert/strict";
import { startAgent } from "../support/agent";
import { call, calls, read, run, todos } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const files = { a: "one" };
const plan = (goal, ...titles) => call("plan", { goal, phases: titles.map((title) => ({ title })) });
const advance = (summary = "Done with it.") => call("advance", { summary });
const planOf = (agent) => agent.chat.state.facts.plan.current();
const rows = (agent) =>
  agent
    .line("todos")
    .split("\n")
    .map((row) => row.trim());
const lastNotice = (agent) => agent.events("notice").at(-1)?.text;

function userEdits(agent, action, title, phase = undefined) {
  const list = phase === undefined ? planOf(agent).todos : planOf(agent).phases[phase].todos;
  agent.chat.editTodo({ action, title, key: list.find((todo) => todo.title === title)?.key });
}

describe("plans", () => {
  afterEach(cleanUp);

  it("replaces the list, and shows a tick with no work behind it as such", async () => {
    const agent = await startAgent({ files });
    await agent.task([
      calls(
        todos(["A", "in_progress"], ["Gone", "pending"]),
        read("a"),
        todos(["A", "completed"], ["B", "in_progress"]),
      ),
      todos(["A", "completed"], ["B", "completed"]),
      "Done.",
    ]);
    assert.deepEqual(rows(agent), [
      "2/2 completed; 1 claimed",
      '2 completed "B" (claimed, with no work behind it)',
    ]);
  });

  for (const [name, bad, why] of [
    ["two todos in progress", todos(["B", "in_progress"], ["C", "in_progress"]), /Only one/],
    ["a todo listed twice", todos(["B", "pending"], ["B ", "pending"]), /Two todos have "B"/],
    ["a blank todo", todos([" ", "pending"]), /todos\.0\.content/],
    ["an unknown status", todos(["B", "done"]), /todos\.0\.status/],
    ["no phases", plan("Other"), /phases/],
    ["a phase listed twice", plan("Other", "P", "P"), /Two phases/],
    ["advancing with no summary", call("advance"), /summary/],
  ]) {
    it(`refuses ${name}, changes nothing and says why`, async () => {
      const agent = await startAgent();
      await agent.task([calls(plan("Goal", "One"), todos(["A", "completed"])), bad, "Done."]);
      assert.match(agent.results().at(-1), /^\[error: invalid_input/);
      assert.match(agent.results().at(-1), why);
      assert.deepEqual(planOf(agent), agent.events("tool_result")[1].facts.plan);
    });
  }

  it("advances one phase at a time, carries open todos over, and leaves the block at the next task", async () => {
    const agent = await startAgent({ files });
    await agent.task([
      calls(
        advance("Early."),
        plan("Goal", "One", "Two"),
        read("a"),
        todos(["A", "completed"], ["B", "pending"]),
      ),
      advance(),
      calls(todos(["B", "completed"]), advance("The end."), advance("Past it.")),
      "Done.",
    ]);
    assert.deepEqual(
      agent.server.requests.map(({ block }) => agent.line("plan", block)),
      [
        undefined,
        'phase 1/2 "One"; next "Two"; goal "Goal"',
        'phase 2/2 "Two"; goal "Goal"; done: phase 1 claimed',
        'phase 2/2 completed; goal "Goal"; done: phase 2 claimed, phase 1 claimed',
      ],
    );
    assert.match(
      agent.results().join("\n"),
      /There is no plan[^]*1 open todo carried over: "B"[^]*is completed\.[^]*completed already/,
    );
    assert.deepEqual(
      planOf(agent).phases[0].todos.map(({ title }) => title),
      ["A"],
    );
    await agent.task(["Done."]);
    assert.doesNotMatch(agent.block(), /plan:|todos:/);
  });

  it("keeps a done phase through a new plan, and an unfinished plan through a new task", async () => {
    const agent = await startAgent({ files });
    const end = await agent.task([
      calls(plan("Goal", "One", "Two"), read("a"), advance(), plan("Goal", "One", "Other", "Last")),
      "Done.",
    ]);
    assert.deepEqual(end.open, ['phase "Other" is not finished']);
    await agent.task(["Done."]);
    assert.equal(agent.line("plan"), 'phase 2/3 "Other"; next "Last"; goal "Goal"; done: phase 1 claimed');
  });

  it("takes no further turn, ticks nothing, and tells the user what is open", async () => {
    const agent = await startAgent();
    const end = await agent.task([
      todos(["A", "completed"], ["B", "in_progress"], ["C", "pending"]),
      "Done.",
    ]);
    assert.deepEqual(end.receipt.openTodos, ["B", "C"]);
    assert.deepEqual([end.reason, end.open], ["done", ['todo "B" is in progress', 'todo "C" is pending']]);
  });

  it("tells the model what the user did, and keeps that through a rewrite", async () => {
    const agent = await startAgent();
    await agent.task([todos(["A", "pending", "false"], ["B", "completed"], ["C", "pending"]), "Done."]);
    for (const [action, title, verb] of [
      ["add", "Mine", "added"],
      ["tick", "A", "ticked"],
      ["reopen", "B", "reopened"],
      ["remove", "C", "removed"],
    ]) {
      userEdits(agent, action, title);
      assert.match(lastNotice(agent), new RegExp(`The user ${verb} the todo "${title}"`));
    }
    await agent.task([todos(["A", "pending"], ["B", "pending"]), "Done."]);
    assert.deepEqual(rows(agent), [
      "1/3 completed; 1 ticked by the user",
      '2 pending "B"',
      '3 pending "Mine" (added by the user)',
    ]);
    assert.match(agent.results().at(-1), /Kept as the user left them: "A", "Mine"/);
    assert.throws(() => userEdits(agent, "add", "Mine"), /already/);
    assert.throws(() => userEdits(agent, "tick", "C"), /no longer/);
  });

  it("has one todo in progress when the model leaves out the user's", async () => {
    const agent = await startAgent();
    userEdits(agent, "add", "Mine");
    await agent.task([todos(["Mine", "in_progress"]), todos(["A", "in_progress"]), "Done."]);
    assert.deepEqual(rows(agent).slice(1), ['1 in_progress "A"', '2 pending "Mine" (added by the user)']);
  });

  it("reopens the todo that the user picked, of two with one title", async () => {
    const agent = await startAgent({ files });
    await agent.task([
      calls(plan("Goal", "One", "Two", "Three"), todos(["Test", "completed", "test -e a"]), advance()),
      calls(todos(["Test", "completed", "test -s a"]), advance()),
      "Done.",
    ]);
    userEdits(agent, "reopen", "Test", 0);
    await agent.task([todos(["Test", "completed"]), "Done."]);
    assert.match(agent.results().at(-1), /verify "test -e a" passed/);
    assert.deepEqual(rows(agent), ["1/1 completed; 1 verified"]);
  });

  it("keeps what the user adds while a verify command runs", async () => {
    const agent = await startAgent();
    agent.chat.subscribe(
      (event) =>
        event.type === "tool_start" && event.verify && setImmediate(() => userEdits(agent, "add", "Mine")),
    );
    await agent.task([todos(["A", "completed", "sleep 0.05 && test -d ."]), "Done."]);
    assert.deepEqual(rows(agent), ["1/2 completed; 1 verified", '2 pending "Mine" (added by the user)']);
  });

  it("records the calls made under each item", async () => {
    const agent = await startAgent({ files });
    await agent.task([
      todos(["A", "in_progress"]),
      calls(read("a"), run("false")),
      todos(["A", "completed"]),
      "Done.",
    ]);
    const { calls: made, turn, ms } = agent.chat.state.facts.plan.effortOf(planOf(agent).todos[0]);
    assert.deepEqual(
      made.map((each) => [each.tool, each.turn, each.failed]),
      [
        ["read_file", 2, false],
        ["run_command", 2, true],
      ],
    );
    const results = agent.events("tool_result");
    assert.deepEqual([turn, ms], [3, results.at(-1).at - results[0].at]);
  });
});
