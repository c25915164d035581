import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startAgent } from "../support/agent";
import { call, calls, edit, read, run, todos, write } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { startUndoAgent } from "../support/undo";

const PLAN = {
  goal: "Greet",
  phases: [{ title: "Write it", verify: "test -f hello.txt" }, { title: "Tidy up" }],
};
const propose = (plan = PLAN) => call("plan", plan);
const files = { "a.txt": "old\n" };

/** A user who gives these answers in turn. */
function user(...answers) {
  const asked = [];
  const approve = async ({ access }) => (asked.push(access), answers.shift());
  return { asked, host: { approve } };
}
const planned = (agent, steps) =>
  agent.play(steps, () => agent.chat.send({ text: "Greet.", plansFirst: true }));
const phases = (agent) =>
  agent.chat.state.facts.plan.current().phases.map(({ title, verify }) => [title, verify]);

describe("plan mode", () => {
  afterEach(cleanUp);

  for (const approval of ["all", "auto", "edits", "ask", "read-only"])
    it(`reads and changes nothing in the mode ${approval}, and asks nobody to waive that`, async () => {
      const { asked, host } = user({ allowed: false });
      const agent = await startAgent({ files, host, settings: { approval } });
      const attempts = [
        write("b.txt", "new"),
        edit("a.txt", "old", "new"),
        run("echo new > b.txt"),
        run("touch b.txt", { background: true }),
        run("touch b.txt", { unsandboxed: true }),
        call("remember", { text: "A fact.", scope: "workspace" }),
        call("advance", { summary: "Done." }),
        todos(["Sneak", "completed", "touch b.txt"]),
      ];
      await planned(agent, [
        calls(read("a.txt"), run("grep old a.txt")),
        calls(...attempts),
        propose(),
        "Well.",
      ]);
      const [first, second, ...rest] = agent.results();
      for (const result of [first, second]) assert.match(result, /^\[ok[^]*old/);
      for (const result of rest.slice(0, -1))
        assert.match(result, /^\[error[^]*In plan mode you can only read/);
      assert.deepEqual(
        asked.map(({ effect }) => effect),
        ["plan"],
      );
      assert.equal(agent.read("a.txt"), "old\n");
      for (const name of ["b.txt", ".tally"]) assert.ok(!existsSync(join(agent.root, name)));
    });

  it("makes the plan as the user edited it the live one, and goes on to work with the same cached prefix", async () => {
    const plan = {
      goal: " Greet twice ",
      phases: [{ title: "Write it" }, { title: "Check ", verify: "grep -q hi hello.txt" }],
    };
    const { asked, host } = user({ allowed: true, plan });
    const agent = await startAgent({ host });
    const advance = call("advance", { summary: "Done." });
    await planned(agent, [propose(), write("hello.txt", "hi"), advance, "Halfway."]);
    assert.deepEqual(asked, [{ effect: "plan", ...PLAN }]);
    assert.match(
      agent.results()[0],
      /edited and approved by the user\]\nGoal: Greet twice\n1\. Write it\n2\. Check\n {3}verify: grep/,
    );
    assert.deepEqual(phases(agent), [
      ["Write it", undefined],
      ["Check", "grep -q hi hello.txt"],
    ]);
    assert.match(agent.line("plan"), /Greet twice/);
    assert.equal(agent.read("hello.txt"), "hi");
    assert.equal(agent.events("epoch").length, 1);
  });

  it("stays on after a rejection and after an edit that cannot be a plan, in a reopened chat too", async () => {
    const twice = { goal: "Greet", phases: [{ title: "Same" }, { title: "Same" }] };
    const { host } = user(
      { allowed: false, reason: "Add docs." },
      { allowed: true, plan: twice },
      { allowed: true },
    );
    const agent = await startAgent({ host, settings: { maxTurns: 2 } });
    await planned(agent, [propose(), propose()]);
    assert.match(agent.results()[0], /did not approve the plan, saying: Add docs\./);
    assert.deepEqual(phases(agent), []);
    await agent.reopen();
    agent.settings.maxTurns = 10;
    await agent.resume([write("b.txt", "1"), propose(), write("b.txt", "2"), "Done."]);
    assert.match(agent.results()[2], /^\[error: refused/);
    assert.equal(agent.read("b.txt"), "2");
  });

  it("saves the plan when there is nobody to approve it, and is off for the next message", async () => {
    const agent = await startAgent();
    await agent.task([propose(), write("b.txt", "1"), "Planned."], { prompt: "/plan Greet." });
    assert.equal(agent.events("user")[0].text, "Greet.");
    assert.match(agent.results()[1], /^\[error: refused/);
    assert.equal(phases(agent).length, 2);
    await agent.task([write("b.txt", "2"), "Done."]);
    assert.match(agent.events("notice").at(-1).text, /Plan mode is off/);
    assert.equal(agent.read("b.txt"), "2");
  });

  it("is said to be off again after a rewind has dropped that notice", async () => {
    const agent = await startUndoAgent();
    await planned(agent, [propose(), "Planned."]);
    await agent.task(["Done."]);
    await agent.rewind(1);
    await agent.task(["Done."]);
    assert.match(agent.server.requests.at(-1).raw, /Plan mode is on[^]*Plan mode is off/);
    await agent.task(["Done."]);
    assert.equal(agent.server.requests.at(-1).raw.match(/Plan mode is off/g).length, 1);
  });

  it("stays in the model's view through a compaction", async () => {
    const pages = Array.from({ length: 10 }, (_, index) => [
      `${index}.txt`,
      `Line of page ${index}.\n`.repeat(500),
    ]);
    const agent = await startAgent({
      files: Object.fromEntries(pages),
      settings: { profile: { contextWindow: 32_768 } },
    });
    agent.server.onSideRequest = "Notes.";
    await planned(agent, [...pages.map(([name]) => read(name)), propose(), "Planned."]);
    assert.ok(agent.events("epoch").some(({ view }) => view));
    assert.match(agent.server.requests.at(-1).raw, /Plan mode is on/);
  });

  it("is said again when a paused task goes on after /compact", async () => {
    const agent = await startAgent({ files: { "a.txt": "a" }, settings: { maxTurns: 2 } });
    agent.server.onSideRequest = "Notes.";
    await planned(agent, [read("a.txt"), read("b.txt")]);
    await agent.chat.compact("");
    await agent.resume([propose(), "Planned."]);
    assert.equal(agent.server.requests.at(-1).raw.match(/Plan mode is on/g).length, 1);
  });

  it("sends a model that answers in prose back once", async () => {
    const agent = await startAgent();
    const { reason } = await planned(agent, ["First this, then that.", "There is nothing to plan."]);
    assert.equal(reason, "done");
    assert.match(agent.events("notice").at(-1).text, /ends with a call of plan/);
  });

  it("refuses /plan by itself, and leaves the name to a skill that has it", async () => {
    const agent = await startAgent();
    await assert.rejects(agent.chat.send("/plan"), /Say what to plan/);
    agent.write({
      ".skills/plan/SKILL.md": "---\nname: plan\ndescription: Our own planning.\n---\nWrite plan.md.",
    });
    await agent.task([write("plan.md", "1"), "Done."], { prompt: "/plan now" });
    assert.equal(agent.read("plan.md"), "1");
  });
});

describe("ask_user", () => {
  afterEach(cleanUp);
  const ask = call("ask_user", { question: "Which?", options: ["Red", "Blue", "Red"] });

  it("asks in every mode, and gives the answer", async () => {
    const { asked, host } = user({ allowed: true, answer: "Green" }, { allowed: false });
    const agent = await startAgent({ host });
    await agent.task([ask, ask, "Green it is."]);
    assert.deepEqual(asked[0], { effect: "question", question: "Which?", options: ["Red", "Blue"] });
    assert.match(agent.results()[0], /answered by the user\]\nGreen$/);
    assert.match(agent.results()[1], /chose not to answer\. Decide for yourself/);
  });

  it("has the model decide and say so when there is nobody to ask", async () => {
    const agent = await startAgent();
    await agent.task([ask, "I assumed red."]);
    assert.match(
      agent.results()[0],
      /^\[ok.*\nThere is nobody to ask\. Decide.*state in your answer what you assumed/,
    );
  });

  it("is ended by Stop", async () => {
    const agent = await startAgent({
      host: { approve: async () => (agent.chat.stop(), { allowed: false }) },
    });
    assert.equal((await agent.task([ask])).reason, "stopped");
  });
});
