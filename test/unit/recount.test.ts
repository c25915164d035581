import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { todos } from "../../bench/simulated-calls";
import { longChat } from "../../bench/long-chat";
import { auditTurns } from "../../src/audit/audit";
import { reportOf } from "../../src/audit/report";
import { formatBlock, parseBlock, QUOTED, withoutAdvice } from "../../src/block/parse";
import { startAgent } from "../support/agent";
import { fullChat, LINES_OF } from "../support/full-chat";
import { calls, run, todos as writeTodos, write } from "../support/model-server";
import { cleanUp, copyExample } from "../support/scratch";
import { startSimulated } from "../support/simulated";
import { PROJECT, SUITE, SUITE_KEY } from "../support/status-steps";

const reportFor = (events) => reportOf(auditTurns(events), undefined);

/** The audit's findings once the last event of this type has its text rewritten. */
function driftAfter(events, type, rewrite) {
  const target = events.findLast((event) => event.type === type);
  return reportFor(events.with(target.seq, { ...target, text: rewrite(target.text) })).drift;
}

/** The text once for each of its numbers, with that one raised by 1. */
function miscounts(text) {
  return [...withoutAdvice(text).matchAll(/\d+/g)].map(
    ({ 0: digits, index }) => text.slice(0, index) + (Number(digits) + 1) + text.slice(index + digits.length),
  );
}

function misnamings(text) {
  return [...text.matchAll(QUOTED)].map(
    ({ index }) => `${text.slice(0, index + 1)}X${text.slice(index + 1)}`,
  );
}

describe("the recount", () => {
  let events, lines;
  before(() => {
    const chat = fullChat();
    lines = parseBlock(chat.block());
    events = chat.events;
  });
  afterEach(cleanUp);
  const driftWith = (changed) => driftAfter(events, "status", () => formatBlock(changed));

  for (const key of ["turn", ...Object.values(LINES_OF).flat()]) {
    it(`catches each wrong number, wrong name, added verdict and the absence of ${key}`, () => {
      const index = lines.findIndex((line) => line.key === key);
      const { text } = lines[index];
      for (const wrong of [...miscounts(text), ...misnamings(text), `passed ${text}`, "unknown"]) {
        const drift = driftWith(lines.with(index, { key, text: wrong }));
        assert.deepEqual(
          drift.map((finding) => [finding.key, finding.sent]),
          [[key, wrong]],
        );
      }
      assert.notDeepEqual(driftWith(lines.toSpliced(index, 1)), []);
    });
  }

  for (const [name, rewrite] of [
    ["a line of no gauge", (text) => text.replace("\ntime", "\nmood: fine\ntime")],
    ["a line with no key", (text) => text.replace("\ntime", "\nall is well\ntime")],
    ["a line given twice", (text) => text.replace("\ntime", "\nturn: 3\ntime")],
    ["a check that never ran", (text) => text.replace("\neditor", '\ncheck "tsc": passed at turn 1\neditor')],
    ["a missing tag", (text) => text.replace("</agent_status>", "")],
  ]) {
    it(`reports ${name} as not understood`, () => {
      assert.ok(driftAfter(events, "status", rewrite).some(({ basis }) => basis === "not understood"));
    });
  }

  it("reports a missing block, and one that a newer Tally counted", () => {
    const status = events.findLast(({ type }) => type === "status");
    for (const stand of [
      { ...status, type: "retry" },
      { ...status, counting: 99 },
    ])
      assert.deepEqual(
        reportFor(events.with(status.seq, stand)).drift.map(({ basis }) => basis),
        ["not understood"],
      );
  });

  it("labels what no message can show as observed", () => {
    const observed = reportFor(events).fields.filter(({ basis }) => basis === "observed");
    assert.deepEqual(
      observed.map(({ field }) => field).sort(),
      "changed_outside counters editor jobs pace problems time workspace".split(" "),
    );
  });

  it("points to the results behind a count", () => {
    const { sources } = auditTurns(events)[1].values.find(({ key }) => key === "tool_calls");
    const firstRound = events.filter(
      ({ type, callId }) => type === "tool_result" && callId.startsWith("toolu_1_"),
    );
    assert.deepEqual(
      sources(),
      firstRound.map(({ seq }) => seq),
    );
  });

  it("heeds no verdict, whether on a result's first line or among its facts", () => {
    const flip = (run) => ({ ...run, result: run.result === "passed" ? "failed" : "passed" });
    const blind = longChat(45).map((event) => {
      if (event.type !== "tool_result") return event;
      const { checks, verifies, exit, empty, jobs, wrote } = event.facts;
      const text = event.text.replace(
        /^.*/,
        (line) => `[${line.match(/; call \d+ with these arguments/) ?? ""}]`,
      );
      return { ...event, text, facts: { exit, empty, jobs, wrote, verifies, checks: checks?.map(flip) } };
    });
    assert.deepEqual([reportFor(blind).drift, reportFor(blind).turns], [[], 45]);
  });

  it("tells a name with an ellipsis from one that was shortened", () => {
    const chat = startSimulated();
    chat.turn(todos(["a…z", `a${"-".repeat(200)}z`].map((title) => ({ title, status: "pending" }))));
    assert.match(chat.line("todos"), /"a…z"\n {2}2 pending "a-+…-+z"$/);
  });

  it("catches a wrong ordinal on a result", async () => {
    const agent = await startAgent({ root: copyExample("merchants") });
    await agent.task([calls(run("./call.sh orbit"), run("./call.sh orbit")), "Done."]);
    for (const [from, to] of [
      ["call 2", "call 3"],
      ["; call 2 with these arguments", ""],
      ["2/3", "1/3"],
    ]) {
      const drift = driftAfter(agent.chat.events, "tool_result", (text) => text.replace(from, to));
      assert.deepEqual(
        drift.map(({ field }) => field),
        ["ordinals"],
      );
    }
  });

  it("catches a dropped verify command that the block hides", async () => {
    const agent = await startAgent();
    await agent.task([calls(writeTodos(["A", "completed", "false"]), writeTodos()), "Done."]);
    const drift = driftAfter(agent.chat.events, "status", (text) => text.replace(/\nverify_dropped.*/, ""));
    assert.deepEqual(
      drift.map(({ key }) => key),
      ["verify_dropped"],
    );
  });

  for (const [key, from, to, computed, recounted] of [
    [SUITE_KEY, '"result":"failed"', '"result":"passed"', /^passed/, /^failed/],
    ["todos", '"title":"A","status":"pending"', '"title":"A","status":"completed"', /^1\/2/, /^0\/2/],
    ["edited", /"wrote":{[^}]*},/, "", /^$/, /^1 file/],
  ]) {
    it(`sends ${key} as unknown when the facts are wrong, and logs both values`, async () => {
      const agent = await startAgent({ files: { ...PROJECT, ok: "no" } });
      agent.settings.maxTurns = 1;
      await agent.task([calls(write("b", ""), run(SUITE), writeTodos(["A", "pending"], ["B", "pending"]))]);
      await agent.chat.close();
      // The seal would give the edit away first. A gauge's own mistake has no such warning.
      writeFileSync(
        agent.file,
        readFileSync(agent.file, "utf8")
          .replace(from, to)
          .replace(/,"seal":"\w+"/, ""),
      );
      await agent.reopen();
      agent.server.script.push("Done.");
      await agent.chat.resume();

      assert.equal(agent.line(key), "unknown");
      const [withheld, ...others] = agent.events("status").at(-1).withheld;
      assert.deepEqual([withheld.key, others], [key, []]);
      assert.match(withheld.computed, computed);
      assert.match(withheld.recounted, recounted);
      const { clean, drift, hashMismatches } = reportFor(agent.chat.events);
      assert.deepEqual(
        [
          clean,
          hashMismatches,
          drift.flatMap(({ key, verdict, sent }) => (key === "receipt" ? [] : [[verdict, sent]])),
        ],
        [false, [], [["withheld", "unknown"]]],
      );
    });
  }
});
