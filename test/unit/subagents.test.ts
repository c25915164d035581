import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { openChat } from "../../src/agent/chat";
import { deleteTranscript } from "../../src/transcript/delete";
import { startAgent, subagentFiles, TEST_KEY } from "../support/agent";
import { call, calls, edit, read, run, todos, write } from "../support/model-server";
import { NODE_PROJECT } from "../support/node-project";
import { cleanUp, copyExample, scratchFolder, until } from "../support/scratch";
import { delegate, isOf, meeting, together } from "../support/subagents";
import { startUndoAgent } from "../support/undo";

const requestsOf = (agent, task) => agent.server.requests.filter((request) => isOf(task, request));
const resultsOf = (agent, task) => requestsOf(agent, task).flatMap(({ results }) => results);
const both = calls(delegate("Task A"), delegate("Task B"));
const phone = (merchant) => run(`./call.sh ${merchant}`);

describe("a subagent", () => {
  afterEach(cleanUp);

  it("starts from a fresh context, with the workspace's and the user's rules, and returns its report", async () => {
    const agent = await startAgent({ files: { "a.txt": `needle ${TEST_KEY}\n`, "AGENTS.md": "Use tabs." } });
    await agent.task(["Noted."], { prompt: "Never touch vendor/." });
    agent.chat.pin(agent.events("user")[0].seq, true);
    await agent.task([delegate("Task A", "Explore"), read("a.txt"), "It is in a.txt.", "Found."], {
      prompt: "Private words.",
    });
    const [first, last] = requestsOf(agent, "Task A");
    assert.match(first.raw, /Use tabs\.[^]*Never touch vendor/);
    assert.doesNotMatch(last.raw, new RegExp(`Private words|${TEST_KEY}`));
    assert.match(last.block, /\nturn: 2\n/);
    assert.match(
      agent.results()[0],
      /subagent "explore" took 2 turns, changed 0 files and ran 0 checks; its report is a claim\]\nIt is in a\.txt\.$/,
    );
    assert.doesNotMatch(agent.server.requests.at(-1).raw, /needle/);
    assert.match(agent.line("tool_calls"), /^1 \(delegate 1\)/);
  });

  it("has what it broke in the chat's block and receipt, whatever it reports", async () => {
    const agent = await startUndoAgent({ files: { ...NODE_PROJECT, "tax.js": "module.exports = 0;\n" } });
    const breaks = [
      read("tax.js"),
      edit("tax.js", "0", "1"),
      run("npm test 2>&1 | tail -3"),
      "All tests pass.",
    ];
    const { receipt } = await agent.task([
      calls(run("npm test"), read("tax.js")),
      delegate("Task A"),
      ...breaks,
      "Done.",
    ]);
    assert.match(agent.line('check "npm test"'), /^failed.*"tax on zero" broken/);
    assert.match(agent.line("edited"), /tax\.js/);
    assert.match(agent.line("changed_outside"), /tax\.js/);
    assert.match(
      requestsOf(agent, "Task A").at(-1).block,
      /edited: .*tax\.js[^]*check "npm test": failed|check "npm test": failed[^]*edited: .*tax\.js/,
    );
    assert.deepEqual([receipt.verdict, receipt.tests.broken], ["failing", ["tax on zero"]]);
    assert.deepEqual(await agent.changes(), ["tax.js +1 -1"]);
  });

  it("proves the chat's work with its own run, which is not made again", async () => {
    const agent = await startAgent({ files: NODE_PROJECT });
    const steps = [
      run("npm test"),
      run("sed -i s/1/0/ tax.js"),
      todos(["Mend", "completed", "npm test"]),
      "Mended.",
    ];
    const { receipt } = await agent.task([delegate("Task A"), ...steps, "Done."]);
    assert.deepEqual([receipt.verdict, receipt.tests.fixed], ["verified", ["tax on zero"]]);
    assert.deepEqual([agent.events("proof"), agent.chat.state.facts.plan.current().todos], [[], []]);
  });

  it("sees its check go stale when another changes a file", async () => {
    const agent = await startAgent({ files: { ...NODE_PROJECT, "tax.js": "module.exports = 0;\n" } });
    const [tested, written] = [meeting(2), meeting(2)];
    await agent.task([
      both,
      ...together({
        "Task A": [run("npm test"), () => tested()().then(written(read("tax.js"))), "A."],
        "Task B": [tested(write("new.js", "1")), written("B.")],
      }),
      "Done.",
    ]);
    assert.match(agent.line('check "npm test"', requestsOf(agent, "Task A").at(-1).block), /^stale.*new\.js/);
  });

  it("runs beside others, but their writes run one at a time, each with its author", async () => {
    const agent = await startAgent();
    const met = meeting(2);
    // Both use the same id, as some servers' calls do.
    const work = (name) =>
      met({ ...run(`echo in >> log; echo 1 > ${name}; sleep 0.2; echo out >> log`), id: "call_0" });
    await agent.task([
      both,
      ...together({ "Task A": [work("a"), "A."], "Task B": [work("b"), "B."] }),
      "Done.",
    ]);
    assert.equal(agent.read("log"), "in\nout\nin\nout\n");
    const starts = agent.events("relayed").filter(({ event }) => event.type === "tool_start");
    for (const name of ["a", "b"]) {
      const { callId, doubt } = agent.events("snapshot").find(({ path }) => path === name);
      assert.match(
        starts.find(({ call }) => call.id === callId).call.input.command,
        new RegExp(`> ${name};`),
      );
      assert.equal(doubt, undefined);
    }
    assert.deepEqual(
      agent.results().map((text) => text.slice(-2)),
      ["A.", "B."],
    );
  });

  it("shares a limit with its parent and with the others", async () => {
    const agent = await startAgent({ root: copyExample("merchants") });
    await agent.task([phone("acme"), "One."]);
    const met = meeting(2);
    await agent.task([
      both,
      ...together({
        "Task A": [met(calls(phone("acme"), phone("acme"))), "A."],
        "Task B": [met(run("for i in 1 2; do ./call.sh acme; done")), "B."],
      }),
      phone("acme"),
      "Done.",
    ]);
    assert.equal(agent.read("calls.log").match(/acme/g).length, 3);
    assert.match(requestsOf(agent, "Task A")[0].block, /"acme" 1\/3/);
    assert.match(agent.block(), /"acme" 3\/3/);
    assert.match(agent.results().at(-1), /^\[error: refused[^]*call 4/);
  });

  it("counts only this task's calls towards a limit for one task", async () => {
    const rules =
      "counters:\n  - name: reads\n    tool: read_file\n    limit: 2\n    scope: task\n    at_limit: block\n";
    const agent = await startAgent({ files: { ".tally/status.yaml": rules, a: "a", b: "b", c: "c" } });
    await agent.task([calls(read("a"), read("b")), "Read."]);
    await agent.task([read("c"), delegate("Task A"), calls(read("a"), read("b")), "A.", "Done."]);
    assert.deepEqual(
      resultsOf(agent, "Task A").map((text) => /^\[(ok|error: \w+)/.exec(text)[1]),
      ["ok", "error: refused"],
    );
  });

  it("spends the chat's allowance", async () => {
    const prices = { "claude-sonnet-5-6": { input: 1000, output: 0 } };
    const agent = await startAgent({
      files: { a: "a" },
      settings: { model: "claude-sonnet-5-6", prices, spendLimit: 5 },
    });
    const costly = (step) => ({ calls: [step], usage: { input_tokens: 3000, output_tokens: 0 } });
    const { reason } = await agent.task([costly(delegate("Task A")), costly(read("a"))]);
    assert.equal(reason, "spend_limit");
    assert.match(agent.results()[0], /^\[error[^]*It did not finish\. Paused at the spend limit/);
    await agent.reopen();
    assert.equal(agent.chat.state.meter.read(prices).cost.dollars, 6);
  });

  it("asks the user in the chat, one question at a time, as its parent would", async () => {
    let [asking, most] = [0, 0];
    const approve = async ({ access }) => {
      most = Math.max(most, ++asking);
      await new Promise((resolve) => setTimeout(resolve, 20));
      asking--;
      return access.effect === "write" ? { allowed: true } : { allowed: false, reason: "Not my keys." };
    };
    const agent = await startAgent({
      files: { ".env": "A=1" },
      host: { approve },
      settings: { approval: "ask" },
    });
    const met = meeting(2);
    await agent.task([
      both,
      ...together({ "Task A": [met(write("a", "1")), "A."], "Task B": [met(read(".env")), "B."] }),
      "Done.",
    ]);
    assert.deepEqual([most, agent.read("a")], [1, "1"]);
    assert.match(resultsOf(agent, "Task B")[0], /The user declined/);
    assert.match(agent.results()[1], /; the user declined read_file "\.env", saying "Not my keys\.";/);
    assert.deepEqual(
      agent
        .events("ask")
        .map(({ subagent }) => subagent)
        .sort(),
      agent
        .events("subagent_start")
        .map(({ subagent }) => subagent)
        .sort(),
    );
  });

  for (const [who, name, message, refusal] of [
    ["explore", "explore", { text: "Look." }, /can only read/],
    ["one in plan mode", "general", { text: "Look.", plansFirst: true }, /can only read/],
  ])
    it(`cannot write or delegate as ${who}`, async () => {
      const agent = await startAgent({ files: { a: "a" }, settings: { maxTurns: 2 } });
      const tries = calls(
        run("cat a"),
        run("touch b"),
        write("b", "1"),
        delegate("Task B"),
        call("ask_user", { question: "?" }),
      );
      await agent.play([delegate("Task A", name), tries, "A.", "Done."], () => agent.chat.send(message));
      const [looked, ran, ...rest] = resultsOf(agent, "Task A");
      assert.match(looked, /^\[ok/);
      assert.match(ran, refusal);
      for (const result of rest) assert.match(result, /^\[error/);
      assert.ok(!existsSync(`${agent.root}/b`));
    });

  it("runs its verify command again after another's work that no scan sees", async () => {
    const outside = scratchFolder({ db: "" });
    const agent = await startAgent({ files: { Makefile: `test:\n\ttest -f ${outside}/db\n` } });
    const [tested, removed] = [meeting(2), meeting(2)];
    const complete = todos(["Check", "completed", "make test"]);
    const steps = together({
      "Task A": [run("make test"), () => tested()().then(removed(complete)), "A."],
      "Task B": [tested(run(`rm ${outside}/db`)), removed("B.")],
    });
    agent.settings.runsChecks = false;
    await agent.task([both, ...steps, "Done."]);
    assert.match(resultsOf(agent, "Task A").at(-1), /^\[error: verify_failed/);
  });

  it("leaves it to the chat to say which tests were weakened, and has its edits in the chat's summary", async () => {
    const agent = await startAgent({ files: NODE_PROJECT, settings: { runsChecks: false } });
    const skip = edit("cart.test.js", 'test("tax', 'test.skip("tax');
    const { receipt } = await agent.task([delegate("Task A"), skip, "A.", "Done."]);
    assert.doesNotMatch(requestsOf(agent, "Task A").at(-1).block, /weakened/);
    assert.match(agent.line("weakened"), /cart\.test\.js/);
    assert.equal(receipt.weakened.length, 1);
    assert.deepEqual([...agent.chat.state.facts.trail.current().edited], ["cart.test.js"]);
  });

  it("is not told that it broke a failing test that it has just added", async () => {
    const agent = await startAgent({ files: NODE_PROJECT, settings: { runsChecks: false } });
    const add = edit(
      "cart.test.js",
      'test("tax',
      'test("is new", () => require("assert").fail());\ntest("tax',
    );
    await agent.task([delegate("Task A"), calls(run("npm test"), add, run("npm test")), "A.", "Done."]);
    const line = agent.line('check "npm test"', requestsOf(agent, "Task A").at(-1).block);
    assert.match(line, /"is new"/);
    assert.doesNotMatch(line, /broken/);
  });

  it("overhears what the user says meanwhile, which the main agent still gets", async () => {
    const agent = await startAgent({ files: { a: "a" } });
    const steer = { message: { text: "Wait, plan it.", plansFirst: true }, onSettled() {} };
    const steps = [() => (agent.chat.steers.add(steer), read("a")), write("b", "1"), "A."];
    await agent.task([delegate("Task A"), ...steps, "Done.", "There is nothing to plan."]);
    assert.match(
      requestsOf(agent, "Task A")[1].raw,
      /only where it limits or corrects your task:\\nWait, plan it\./,
    );
    assert.match(resultsOf(agent, "Task A").at(-1), /can only read/);
    assert.equal(agent.events("steer")[0].text, "Wait, plan it.");
  });

  it("that only reads does not wait for another's command", async () => {
    const agent = await startAgent({ files: { a: "a" } });
    const begun = () => until(() => existsSync(`${agent.root}/begun`)).then(() => run("cat a"));
    const steps = together({
      "Task A": [run("touch begun; until test -f go; do sleep 0.05; done"), "A."],
      "Task B": [begun, () => (agent.write({ go: "" }), "B.")],
    });
    await agent.task([calls(delegate("Task A"), delegate("Task B", "explore")), ...steps, "Done."]);
    assert.match(resultsOf(agent, "Task B")[0], /^\[ok/);
  });

  it("cannot touch the chat's jobs", async () => {
    const agent = await startAgent();
    const stop = call("job", { id: 1, action: "stop" });
    await agent.task([run("sleep 60", { background: true }), delegate("Task A"), stop, "A.", "Done."]);
    assert.match(resultsOf(agent, "Task A")[0], /There is no job 1/);
    assert.match(agent.line("jobs"), /sleep 60/);
  });

  it("that is stopped during a request leaves the cost marked as incomplete", async () => {
    const agent = await startAgent();
    const paid = { calls: [delegate("Task A")], usage: { input_tokens: 1000 } };
    await agent.task([paid, () => (agent.chat.stop(), { stalls: true })]);
    assert.equal(agent.chat.state.meter.read().cost.unreported, 1);
  });

  it("leaves its job to the chat", async () => {
    const agent = await startAgent();
    await agent.task([
      delegate("Task A"),
      run("sleep 60", { background: true }),
      "Started.",
      call("job", { id: 1, action: "stop" }),
      "Done.",
    ]);
    assert.match(agent.line("jobs", agent.server.requests.at(-2).block), /sleep 60/);
    assert.match(agent.results()[1], /job 1 stopped/);
  });

  it("is ended by Stop, with the one that waits for its turn, and a rewind takes back what it wrote", async () => {
    const agent = await startUndoAgent();
    const isWritten = () => until(() => agent.bytes("a"));
    const late = () => isWritten().then(() => (setTimeout(agent.chat.stop, 100), write("b", "1")));
    const steps = together({ "Task A": [run("echo 1 > a; sleep 60")], "Task B": [late] });
    assert.equal((await agent.task([both, ...steps])).reason, "stopped");
    assert.equal(agent.bytes("b"), undefined);
    for (const file of subagentFiles(agent.file))
      assert.match(readFileSync(file, "utf8"), /"task_end".*"stopped".*\n$/);
    await agent.rewind(0);
    assert.equal(agent.bytes("a"), undefined);
    await agent.task(["Afresh."]);
  });

  it("that fails tells its parent why, and the chat goes on", async () => {
    const agent = await startAgent();
    await agent.task([
      delegate("Task A", "nobody"),
      delegate("Task A"),
      { status: 400, message: "No such thing" },
      "Done.",
    ]);
    assert.match(agent.results()[0], /There is no agent "nobody"[^]*general, explore/);
    assert.match(agent.results()[1], /^\[error: tool_failed[^]*did not finish.*No such thing/);
  });

  it("has a transcript that cannot be continued, and that goes with its chat", async () => {
    const agent = await startAgent();
    await agent.task([delegate("Task A"), "A.", "Done."]);
    const [file] = subagentFiles(agent.file);
    assert.throws(() => openChat(file, undefined), /is a subagent's transcript/);
    await agent.chat.close();
    await deleteTranscript(agent.file, async () => {});
    assert.ok(!existsSync(file));
  });
});
