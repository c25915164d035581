import assert from "node:assert/strict";
import { hitsOf } from "../../src/rules/hits";
import { startAgent } from "../support/agent";
import { calls, read, run, todos, write } from "../support/model-server";
import { cleanUp, copyExample, until } from "../support/scratch";
import { counterRule } from "../support/simulated";
import { headerOf } from "../support/status-steps";

const RULES = ".tally/status.yaml";
const KEY = "calls by merchant";
const phone = (merchant) => run(`./call.sh ${merchant}`);
const acme = (count) => calls(...Array(count).fill(phone("acme")));
const made = (agent) => agent.read("calls.log").trim().split("\n");

async function merchants({ change = ["", ""], ...options } = {}) {
  const agent = await startAgent({ root: copyExample("merchants"), ...options });
  agent.write({ [RULES]: agent.read(RULES).replace(...change) });
  return agent;
}

describe("what a counter matches", () => {
  // "~" marks a use that cannot be counted exactly, and "?" a key that is not known.
  for (const [line, expected] of [
    ["./call.sh acme", "acme"],
    [`"./call.sh" 'ac'm\\e`, "acme"],
    ["X=1 ./call.sh   acme > out 2>&1", "acme"],
    ["cd . && ./call.sh acme; ./call.sh zenith | cat\n(./call.sh acme)", "acme zenith acme"],
    ["echo $(./call.sh acme)", "acme"],
    ["./call.sh acme $NOTE", "acme"],
    ["echo ./call.sh acme", ""],
    ["cat call.sh # ./call.sh acme", ""],
    ["[ -x call.sh ] && ls *.sh", ""],
    ["for i in 1 2; do ./call.sh acme; done", "~acme"],
    ["until ./call.sh acme; do :; done", "~acme"],
    ["f() { ./call.sh acme; }; f; f", "~acme"],
    ["env ./call.sh acme", "~acme"],
    ["sh call.sh acme", "~acme"],
    ["../merchants/call.sh acme", "~acme"],
    ["bash -c './call.sh acme'", "~acme"],
    ["eval './call.sh acme'", "~acme"],
    ["echo './call.sh acme' | sh", "~acme"],
    ["sh <<END\n./call.sh acme\nEND", "~acme"],
    ["./call.sh $M", "~?"],
    ["./call.sh {acme,zenith}", "~?"],
    ["$PHONE acme", "~?"],
    ["./c*.sh acme", "~?"],
    ["./cal[l].sh acme", "~?"],
    ["echo acme | xargs ./call.sh", "~?"],
    [`python3 -c "import os; os.system('./call.sh ' + m)"`, "~?"],
    ["./call.sh 'acme", "~?"],
  ]) {
    it(`finds "${expected}" in ${JSON.stringify(line)}`, () => {
      const hits = hitsOf(counterRule(), { tool: "run_command", input: { command: line } });
      assert.equal(hits.map(({ key = "?", exact }) => (exact ? key : `~${key}`)).join(" "), expected);
    });
  }

  it("gets through a pattern that would never end with backtracking", () => {
    const rule = counterRule({ match: { command: "^(a+)+$" }, by: undefined });
    assert.deepEqual(hitsOf(rule, { tool: "run_command", input: { command: `${"a".repeat(5000)}!` } }), []);
  });
});

describe("counters", () => {
  afterEach(cleanUp);

  it("enforces the limit within one reply, and after reopening", async () => {
    const agent = await merchants();
    await agent.task([calls(...acme(4).calls, phone("zenith")), "Done."]);
    assert.equal(agent.line(KEY, agent.server.requests[0].block), "none yet, limit 3 each");
    assert.equal(agent.line(KEY), '"acme" 3/3, "zenith" 1/3');
    assert.equal(agent.line("alert"), undefined);
    assert.match(headerOf(agent.results()[2]), /; counter "calls" for "acme" 3\/3\]$/);
    assert.match(agent.results()[3], /^\[error: refused.*\nThis would be call 4 for "acme"/);
    await agent.reopen();
    await agent.task([phone("acme"), "Done."]);
    assert.deepEqual(made(agent), ["acme", "acme", "acme", "zenith"]);
  });

  it("refuses the whole of a line, or a verify command, that would go past the limit", async () => {
    const agent = await merchants();
    const verify = todos(["Ask", "completed", "./call.sh acme"]);
    await agent.task([acme(2), run("./call.sh acme; ./call.sh acme"), calls(verify, verify), "Done."]);
    assert.equal(made(agent).length, 3);
    assert.match(agent.line(KEY), /^"acme" 3\/3/);
  });

  for (const [mode, allowed, count, asks] of [
    ["warn", false, 4, 0],
    ["ask", true, 4, 1],
    ["ask", false, 3, 1],
  ]) {
    it(`makes ${count} calls when it is to ${mode} and the user would say ${allowed}`, async () => {
      const agent = await merchants({
        change: ["block", mode],
        host: { approve: async () => ({ allowed }) },
      });
      await agent.task([acme(4), "Done."]);
      assert.deepEqual([made(agent).length, agent.events("ask").length], [count, asks]);
      assert.equal(agent.line(KEY), `"acme" ${count}/3`);
    });
  }

  it("asks about a wrapper though all is approved, and owns up to not knowing its count", async () => {
    const answers = [false, true];
    const agent = await merchants({ host: { approve: async () => ({ allowed: answers.shift() }) } });
    const loop = run("echo acme orbit | xargs -n1 ./call.sh");
    await agent.task([loop, loop, "Done."]);
    assert.equal(agent.line(KEY, agent.server.requests[1].block), "none yet, limit 3 each");
    assert.match(agent.line(KEY), /1 call could not be counted exactly/);
  });

  for (const [line, expected] of [
    ["for m in acme orbit; do ./call.sh $m; done", '"orbit" 1/3, "acme" 1/3'],
    [Array(4).fill("./call.sh zenith").join(" || "), '"zenith" 2/3'],
    ["false && ./call.sh acme; M=orbit; ./call.sh $M | cat", '"orbit" 1/3'],
    ['f() { ./call.sh "$1"; }; f acme; out=$(f acme)', '"acme" 2/3'],
    ["for i in 1 2; do ./call.sh acme & done; wait", '"acme" 2/3'],
  ]) {
    it(`counts what ran of ${line}, and asks nothing`, async () => {
      const agent = await merchants();
      await agent.task([run(line), "Done."]);
      assert.equal(agent.line(KEY), expected);
      await agent.reopen();
      await agent.task(["Done."]);
      assert.equal(agent.line(KEY), expected);
    });
  }

  for (const line of [
    "while true; do ./call.sh acme || true; done",
    "for i in 1 2 3 4 5; do (./call.sh acme) | cat; done; touch after",
    "for i in 1 2 3 4 5; do ./call.sh acme & wait; done",
  ]) {
    it(`holds the limit inside ${line}`, async () => {
      const agent = await merchants();
      await agent.task([run(line), "Done."]);
      assert.deepEqual(made(agent), ["acme", "acme", "acme"]);
      assert.match(
        agent.results()[0],
        /^\[error: refused.*\nThis would be call 4 .* The line was stopped there/,
      );
      assert.match(agent.line(KEY), /^"acme" 3\/3/);
    });
  }

  it("logs no expanded word that a counter does not need", async () => {
    const agent = await merchants({ files: { settings: "TOKEN=hunter2 M=orbit" } });
    await agent.task([run('. ./settings; ./call.sh $M "$TOKEN"'), "Done."]);
    assert.deepEqual(
      agent.events("part_start").map(({ command }) => command),
      ["./call.sh orbit _"],
    );
  });

  it("asks inside a loop when the limit is reached, and goes on if the user allows it", async () => {
    const answers = [true, false];
    const host = { approve: async () => ({ allowed: answers.shift() }) };
    const agent = await merchants({ change: ["block", "ask"], host });
    await agent.task([run("for i in 1 2 3 4 5 6; do ./call.sh acme; done"), "Done."]);
    assert.deepEqual(
      [made(agent).length, agent.events("ask").map(({ access }) => access.command)],
      [4, ["./call.sh acme", "./call.sh acme"]],
    );
  });

  it("counts an interrupted call, and not those behind it", async () => {
    const agent = await merchants({ files: { "calls.log": "" } });
    const task = agent.task([calls(run("./call.sh acme; sleep 30"), phone("acme"))]);
    await until(() => agent.read("calls.log"));
    agent.chat.stop();
    await task;
    await agent.resume(["Done."]);
    assert.equal(agent.line(KEY), '"acme" 1/3');
  });

  for (const [scope, key, expected] of [
    ["chat", KEY, /^"acme" 3\/3/],
    ["task", `${KEY} in this task`, /^"acme" 1\/3$/],
  ]) {
    it(`fills in a ${scope} counter that is added mid-chat`, async () => {
      const agent = await merchants({ change: ["scope: chat", `scope: ${scope}`] });
      const rules = agent.read(RULES);
      agent.write({ [RULES]: "" });
      await agent.task([acme(2), "Done."]);
      await agent.task([() => (agent.write({ [RULES]: rules }), acme(1)), "Done."]);
      assert.match(agent.line(key), expected);
    });
  }

  it("starts a task's counter afresh", async () => {
    const agent = await merchants({ change: ["scope: chat", "scope: task"] });
    await agent.task([acme(4), "Done."]);
    await agent.task([acme(4), "Done."]);
    assert.equal(made(agent).length, 6);
  });

  it("keeps the last good rules while the file is broken, also after reopening", async () => {
    const agent = await merchants();
    await agent.task([acme(3), "Done."]);
    agent.write({ [RULES]: agent.read(RULES).replace("limit: 3", "limit: lots") });
    await agent.reopen();
    await agent.task([acme(1), "Done."]);
    assert.equal(agent.line("rules"), `${RULES} has an error at line 7; the last good rules are in force`);
    assert.equal(made(agent).length, 3);
  });

  // What asks, of: the limited command, another command, a write and a read.
  for (const [from, to, expected] of [
    ["limit: 3", "limt: 3", "phone"],
    ["limit: 3", "limit: three", "phone"],
    ["run_command", "run_comand", "phone"],
    ["scope: chat", "scope: chat\nchecks: [{ name: a }]", "phone"],
    [
      "scope: chat",
      "scope: chat\n  - { name: reads, tool: read_file }\n  - { name: w, tool: write_file, limt: 1 }",
      "phone write",
    ],
    ["match:", "mach:", "phone echo"],
    ["\\S+)", "\\S+", "phone echo"],
    ["limit: 3", "limit 3", "phone echo"],
    ["counters:", "counter:", "phone echo"],
    ["run_command", "bash", "phone echo write"],
    [/$/, "#".repeat(70_000), "phone echo write"],
    [/counters:[^]*/, "checks: [{ name: a }]", ""],
  ]) {
    it(`asks in a new chat for what may be limited, given ${JSON.stringify(to.slice(0, 40))}`, async () => {
      const agent = await merchants({ change: [from, to] });
      await agent.task([calls(phone("acme"), run("echo hi"), write("a.txt", "a"), read("call.sh")), "Done."]);
      const isRefused = (_, index) =>
        /nobody to ask.*status\.yaml may limit this call.*line \d/.test(agent.results()[index]);
      assert.equal(["phone", "echo", "write", "read"].filter(isRefused).join(" "), expected);
    });
  }

  it("runs what the user approves under a broken file, and sees between tasks that it is mended", async () => {
    const agent = await merchants({
      change: ["limit", "limt"],
      host: { approve: async () => ({ allowed: true }) },
    });
    await agent.task([acme(1), "Done."]);
    assert.match(agent.events("ask")[0].why, /line 7: Unknown key "limt"/);
    agent.write({ [RULES]: agent.read(RULES).replace("limt", "limit") });
    await agent.chat.lookForChanges();
    assert.equal(agent.events("observation").at(-1).reading.rules.counters[0].limit, 3);
    await agent.task([acme(3), "Done."]);
    assert.deepEqual([agent.events("ask").length, made(agent).length], [1, 3]);
  });

  it("has the model label one result at a time, adds up in code, and never blocks", async () => {
    const change = ["limit: 3", "limit: 1\n    question: Did they answer?\n    labels: [yes, no]"];
    const agent = await merchants({ change });
    const answers = ["No.", { status: 400 }, "no", "**Yes**", "perhaps"];
    agent.server.onSideRequest = () => answers.shift();
    await agent.task([acme(2), calls(phone("orbit"), phone("nobody")), "Done."]);
    const [turns, questions] = [true, false].map((isTurn) =>
      agent.server.requests.filter(({ body }) => !!body.tools === isTurn),
    );
    assert.match(
      agent.line(KEY, turns[1].block),
      /^"acme: no" 1\/1; model-labelled; 1 result not labelled yet/,
    );
    assert.match(
      agent.line(KEY),
      /^"acme: no" 2\/1, "orbit: yes" 1\/1, "nobody: \(no label\)" 1\/1; model-labelled$/,
    );
    for (const { raw } of questions) assert.equal(raw.match(/Result:/g).length, 1);
    await agent.reopen();
    await agent.task(["Done."]);
    assert.equal(agent.events("label").length, 4);
  });
});
