import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { compileFunction } from "node:vm";
import { context } from "esbuild";
import { driftIn, variedChats } from "../support/varied-chats";

/** What is wrong, the file in `src`, the text to replace, its replacement, and the line that must be caught. */
// prettier-ignore
const FAULTS = [
  ["failures are called passes", "checks/result", '0)) return { result: "failed" }', '0)) return { result: "passed" }', /^check/],
  ["passes are called failures", "checks/result", ': { result: "passed" }', ': { result: "failed" }', /^check/],
  ["failures in a summary are passed over", "checks/result", 'if (outcome === "failed") return { result: "failed" };', "", /^check/],
  ["a run with no tests passes", "checks/result", 'return { result: "empty" }', 'return { result: "passed" }', /^check/],
  ["a status that was not seen is trusted", "checks/result", 'return { result: "hidden", doubt: lineFailed ? "failed" : "hid" }', 'return { result: "passed" }', /^check/],
  ["a failure is called a time-out", "checks/result", '0)) return { result: "failed" }', '0)) return { result: "timed_out" }', /^check/],
  ["totals are wrong", "checks/result", "failed: failed || undefined", "failed: undefined", /^check/],
  ["a failing test is not named", "status/checks", "failing.map(({ name }) => name)", "[]", /^check/],
  ["a covered run stays", "facts/checks", "other.coveredBy = key", "void 0", /^check/],
  ["a pass never goes stale", "facts/checks", 'if (isOutdated(record)) return "stale";', "", /^check/],
  ["a flaky check passes", "facts/checks", 'return "flaky";', 'return "passed";', /^check/],
  ["a run keeps its first turn", "facts/checks", "turn: task.turn }", "turn: 1 }", /^check/],
  ["edits change no check", "facts/checks", 'record.content = "other";', ";", /^check/],
  ["a stale check names no file", "facts/checks", "changed.set(path, before);", ";", /^check/],
  ["edits outlast their task", "facts/files", "edited.clear();", ";", /^edited/],
  ["calls count twice", "facts/calls", "this.total++;", "this.total += 2;", /^tool_calls/],
  ["failed calls are not counted", "facts/calls", "this.failed++;", ";", /^tool_calls/],
  ["a job is forgotten", "facts/calls", "event.facts.jobs ?? []", "[]", /^jobs/],
  ["a counter stays at 1", "facts/counters", "(tally.counts.get(key) ?? 0) + 1", "1", /^calls by/],
  ["a counter outlasts its task", "facts/counters", "emptyTally(tally.rule) : tally", "tally : tally", /^calls by/],
  ["a loop goes unnoticed", "facts/repeats", "ALERT_AT = 3", "ALERT_AT = 4", /^alert/],
  ["a claim is called verified", "facts/plan", 'behind it" : "claimed"', 'behind it" : "verified"', /^(todos|plan)/],
  ["a stale todo stays verified", "facts/plan", 'standing !== "passed") return "stale"', 'standing !== "passed") return "verified"', /^todos/],
  ["empty searches are miscounted", "facts/pace", "pace.emptySearches + 1", "pace.emptySearches + 2", /^persistence/],
  ["a slow call goes unnoticed", "facts/pace", "SLOW_FACTOR = 4", "SLOW_FACTOR = 400", /^vigilance/],
  ["a loaded skill is forgotten", "facts/skills", "if (!used) return;", "return;", /^skills/],
  ["the turn is one behind", "status/gauges", "task.turn + 1", "task.turn", /^turn/],
  ["the phase is one behind", "status/plan", "phase: index + 1", "phase: index", /^plan/],
  ["all todos count as done", "status/plan", "completed: todos.filter(isFinished).length", "completed: todos.length", /^todos/],
  ["counted todos are miscounted", "status/plan", "?.count ?? 0) + 1", "?.count ?? 0) + 2", /^todos/],
  ["a changed file is not told", "status/gauges", "readings.outside?.paths ?? []", "[]", /^changed_outside/],
  ["the wrong exit code is given", "status/checks", "exit: run.exit", "exit: 0", /^check/],
  ["the text says passed for failed", "block/wording", "`${state}${was", '`${state === "failed" ? "passed" : state}${was', /^check/],
  ["the text swaps done and total", "block/wording", "${completed}/${total}", "${total}/${completed}", /^todos/],
  ["the text drops a todo's evidence", "block/wording", "${q(title)}${noted(notes)}", "${q(title)}", /^todos/],
  ["the text drops the evidence of counted todos", "block/wording", "${count} ${evidence}", "${count}", /^todos/],
  ["the text swaps passes and failures", "block/wording", "${each.result}", '${each.result === "passed" ? "failed" : "passed"}', /^check/],
  ["the text adds a number", "block/wording", "in this task: ", "in this task (9): ", /^edited/],
];

describe("a Tally with one part changed", () => {
  let bundler, change;
  before(async () => {
    const changed = ({ path }) => {
      if (path !== resolve(`src/${change.file}.ts`)) return undefined;
      const contents = change.edits.reduce(
        (text, [from, to]) => {
          // The formatter may have broken the line anywhere.
          const pattern = new RegExp(from.replace(/[$()*+.?[\]^{|}]/g, "\\$&").replaceAll(" ", "\\s+"));
          assert.match(text, pattern);
          return text.replace(pattern, () => to);
        },
        readFileSync(path, "utf8"),
      );
      return { contents, loader: "ts" };
    };
    bundler = await context({
      entryPoints: ["test/support/varied-chats.ts"],
      ...{ bundle: true, write: false, platform: "node", packages: "external", logLevel: "silent" },
      plugins: [{ name: "change", setup: ({ onLoad }) => onLoad({ filter: /\.ts$/ }, changed) }],
    });
  });
  after(() => bundler.dispose());

  /** Its audit is built from the same changed source, so a fault in code that both sides share would go unseen. */
  async function buildWith(file, ...edits) {
    change = { file, edits };
    const [{ text }] = (await bundler.rebuild()).outputFiles;
    const module = { exports: {} };
    compileFunction(text, ["module", "require", "__dirname"])(module, require, __dirname);
    return module.exports;
  }

  for (const [what, file, from, to, key] of FAULTS) {
    it(`fails its own audit when ${what}`, async () => {
      const faulty = await buildWith(file, [from, to]);
      const drift = faulty.driftIn(faulty.variedChats());
      assert.ok(
        drift.some((each) => key.test(each)),
        `caught: ${drift.join(", ") || "nothing"}`,
      );
    });
  }

  it("audits clean, both ways, when only its wording differs", async () => {
    const reworded = await buildWith(
      "block/wording",
      ["task running", "working for"],
      ["in this task: ", "so far, namely "],
      ["changed since`", "modified afterwards`"],
      ["run it by itself", "try it without the pipe"],
    );
    const [theirs, ours] = [reworded.variedChats(), variedChats()];
    assert.match(JSON.stringify(theirs), /working for.*modified afterwards/);
    assert.deepEqual([driftIn(ours), driftIn(theirs), reworded.driftIn(ours)], [[], [], []]);
  });
});
