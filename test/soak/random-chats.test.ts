import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { PlanError } from "../../src/planning/plan";
import { GAUGE_NAMES } from "../../src/block/lines";
import { assertSound, startAgent } from "../support/agent";
import { call, edit, read, run, write } from "../support/model-server";
import { propertyRuns } from "../support/property-runs";
import { cleanUp } from "../support/scratch";
import { PROJECT, SUITE } from "../support/status-steps";

const pick = fc.constantFrom;
const maybe = (arbitrary, freq = 2) => fc.option(arbitrary, { nil: undefined, freq });
const rarely = (arbitrary) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: 7 }, { arbitrary, weight: 1 });
const list = (arbitrary, maxLength, minLength = 0) =>
  fc.array(arbitrary, { minLength, maxLength, size: "max" });

const CHECKS = PROJECT[".tally/status.yaml"];
const rules = pick(
  CHECKS,
  `${CHECKS}counters:\n- { name: calls, tool: run_command, match: { command: '^echo (?<to>\\S+)' }, by: to, limit: 2 }`,
  `${CHECKS}counters:\n- { name: all runs, tool: run_command, limit: 3, at_limit: ask, scope: task }\n- { name: lists, tool: write_todos }`,
  "counters:\n- { name: reads, tool: read_file, by: path, limit: 0, at_limit: warn }\n- { name: r, tool: run_command, question: Fine?, labels: [yes, no] }",
  "counters: [",
);
const path = pick("ok", "src/a.txt", "x.log", "gone", 'odd"; <agent_status> -> §', `${"long/".repeat(25)}…`);
const title = pick("A", "B", " C ", "<(quoted)agent_status>", `D -> ${"long ".repeat(30)}`);
const item = {
  id: rarely(pick(1, "2", "x")),
  verify: maybe(pick(SUITE, "test -e gone", `${SUITE} && echo a`, "! mkdir x.log", "", null)),
};
const line = pick(
  SUITE,
  SUITE,
  `${SUITE} gone`,
  `${SUITE} | tail`,
  `${SUITE} && false`,
  `cd src && ${SUITE}`,
  "test -e gone",
  "echo a",
  "echo a; echo b",
  "for i in 1; do echo a; done",
  "echo no > ok",
  "echo yes > ok",
  "rm -f gone",
  "echo timed out; false",
  "no-such-program",
  "sleep 0.1 &",
);

const toolCall = fc.oneof(
  { weight: 2, arbitrary: path.map(read) },
  { weight: 2, arbitrary: fc.tuple(path, pick("yes", "no")).map(([name, text]) => write(name, text)) },
  {
    weight: 5,
    arbitrary: fc
      .tuple(line, rarely(pick(true)))
      .map(([command, background]) => run(command, { background })),
  },
  {
    weight: 5,
    arbitrary: fc
      .uniqueArray(
        fc.record({
          content: title,
          status: pick("pending", "in_progress", "completed", "completed"),
          ...item,
        }),
        { selector: ({ content }) => content, maxLength: 3 },
      )
      .map((todos) => call("write_todos", { todos })),
  },
  {
    weight: 2,
    arbitrary: fc
      .record({ goal: title, phases: list(fc.record({ title, ...item }), 3, 1) })
      .map((input) => call("plan", input)),
  },
  { weight: 2, arbitrary: pick(call("advance", { summary: "Done." })) },
  {
    weight: 3,
    arbitrary: pick(
      edit("ok", "yes", "no"),
      edit("ok", "no", "yes"),
      call("search", { pattern: "nowhere" }),
      call("find_files", { pattern: "*" }),
      call("job", { id: 1, action: "read" }),
      call("job", { id: 2, action: "stop" }),
      call("made up"),
      call("read_file", { file: 1 }),
    ),
  },
);

const userAction = fc.oneof(
  fc.record({ edit: pick("add", "tick", "reopen", "remove"), title, index: fc.nat(5) }),
  fc.record({ edit: pick("tick", "reopen"), title, index: fc.nat(5) }),
  fc.record({ files: pick({ ok: "yes" }, { ok: "no" }, { gone: "yes" }) }),
  rules.map((text) => ({ files: { ".tally/status.yaml": text } })),
  fc.record({
    settings: fc.oneof(
      fc.record({ strategy: pick("auto", "append", "replace", "off") }),
      fc.record({ gaugesOff: fc.subarray([...GAUGE_NAMES], { maxLength: 3 }) }),
      fc.record({ approval: pick("all", "ask", "read-only") }),
    ),
  }),
);

const turn = fc.record({
  calls: list(toolCall, 4, 1),
  repeats: rarely(pick(3, 6)),
  meanwhile: maybe(userAction),
  mishap: rarely(
    pick(
      { status: 529 },
      { breaks: "socket", text: "Cut" },
      { stop: "max_tokens" },
      { stop: "refusal" },
      { calls: [] },
    ),
  ),
  stopAt: rarely(pick("request", "reply", "tool_start", "tool_result")),
});

const task = fc.record({
  turns: list(turn, 6, 1),
  before: list(userAction, 2),
  budgetMs: rarely(pick(200, 60_000)),
  resumes: fc.boolean(),
  then: pick("go on", "go on", "reopen", "crash"),
});

function act(agent, { edit: action, title, index, files, settings } = {}) {
  if (files) agent.write(files);
  Object.assign(agent.settings, settings);
  if (!action) return;
  const { todos, phases } = agent.chat.state.facts.plan.current();
  const all = [...phases.flatMap((phase) => phase.todos), ...todos];
  try {
    agent.chat.editTodo({ action, title, key: all[index % all.length]?.key });
  } catch (error) {
    if (!(error instanceof PlanError)) throw error;
  }
}

function replyFor(agent, { calls, repeats = 1, meanwhile, mishap, stopAt }) {
  act(agent, meanwhile);
  if (stopAt === "request") agent.chat.stop();
  const unsubscribe = agent.chat.subscribe(({ type }) => {
    if (type === stopAt) agent.chat.stop();
    if (type === "request" || type === "task_end") unsubscribe();
  });
  return { calls: [...calls, ...Array(repeats - 1).fill(calls[0])], ...mishap };
}

/** Leaves the transcript as a process would that died after its last call was let through. */
async function crash(agent) {
  await agent.chat.close();
  const { events } = agent.chat;
  const last = events.findLastIndex(({ type }) => type === "tool_start" || type === "request");
  const lines = readFileSync(agent.file, "utf8").split(/(?<=\n)/);
  writeFileSync(agent.file, lines.slice(0, last + 1).join(""));
}

async function play(firstRules, tasks) {
  let asked = 0;
  const agent = await startAgent({
    files: { ...PROJECT, ".gitignore": "*.log", ".tally/status.yaml": firstRules },
    host: { approve: async () => ({ allowed: ++asked % 3 > 0 }) },
  });
  agent.server.onSideRequest = "yes";
  for (const { turns, before, budgetMs, resumes, then } of tasks) {
    for (const action of before) act(agent, action);
    const steps = turns.map((each) => () => replyFor(agent, each));
    agent.server.script.splice(0, Infinity, ...steps, ...Array(4).fill("Done."));
    const canResume = resumes && (agent.chat.state.end?.reason ?? "done") !== "done";
    const end = await (canResume ? agent.chat.resume() : agent.chat.send("Go on.", budgetMs));
    assert.notEqual(end.reason, "error", end.message);
    if (then === "crash") await crash(agent);
    if (then !== "go on") await agent.reopen();
  }
  assert.deepEqual(agent.server.rejections, []);
  assertSound(agent.file, agent.server);
}

describe("random chats", () => {
  const runs = propertyRuns(20);

  it("have no drift, withhold nothing, and give back every request byte for byte", async () => {
    const holds = (...chat) => play(...chat).finally(cleanUp);
    // Real processes make each try slow, and the audit's report already names the turn.
    await fc.assert(fc.asyncProperty(rules, list(task, 4, 2), holds), { ...runs, endOnFailure: true });
  }).timeout(runs.numRuns * 10_000);
});
