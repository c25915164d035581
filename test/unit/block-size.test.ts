import assert from "node:assert/strict";
import fc from "fast-check";
import { background, command, edit, plan, read, todos } from "../../bench/simulated-calls";
import { lineOf } from "../support/agent";
import { propertyRuns } from "../support/property-runs";
import { counterRule, rulesReading, startSimulated } from "../support/simulated";

const upTo = (max) => fc.nat({ max });
const crowd = fc.record({
  padding: fc.tuple(fc.constantFrom("x", "<", '"', "😀", "…", " -> ", "é; "), fc.constantFrom(0, 3, 20, 120)),
  ...{ todos: upTo(49), files: upTo(30), checks: upTo(8), jobs: upTo(8) },
  ...{ counters: upTo(10), keys: upTo(25), loops: upTo(12) },
});

function crowdedChat({ padding: [unit, length], ...counts }) {
  const name = (start) => `${start}${unit.repeat(length)}z`;
  const some = (count, start) => Array.from({ length: count }, (_, index) => name(`${start}${index}`));
  const chat = startSimulated({ timeBudgetMs: 1000 });
  const rules = Array.from({ length: counts.counters }, (_, index) =>
    counterRule({
      name: `calls${index}`,
      tool: "edit_file",
      match: {},
      by: "path",
      limit: 1,
      atLimit: "warn",
    }),
  );
  const files = some(counts.files, "file");
  chat.observe(rulesReading(...rules));
  chat.observe({ kind: "editor", active: { path: name("open") }, unsaved: files });
  chat.observe({ kind: "problems", errors: files.length, newErrors: 0, files, unchecked: files });
  chat.observe({ kind: "outside", paths: files });
  const list = some(counts.todos, "todo").map((title, index) => ({
    title,
    status: index % 3 ? "completed" : "pending",
  }));
  chat.turn(
    plan(name("goal"), some(3, "phase")),
    todos([...list, { title: name("now"), status: "in_progress" }]),
    ...some(counts.checks, "case").map((each) => command(`npm test -- '${each}'`, { exit: 1 })),
    ...some(counts.jobs, "serve").map(background),
    ...some(counts.keys, "key").map((path) => edit(path)),
    ...some(counts.loops, "loop").flatMap((path) => Array(3).fill(read(path))),
  );
  chat.wait(1000);
  return chat;
}

describe("the block's size", () => {
  const runs = propertyRuns(60);

  it("is under 500 characters in an ordinary turn", () => {
    const chat = startSimulated();
    const list = [
      { title: "Round per line item", status: "in_progress" },
      { title: "Run the suite", status: "pending" },
    ];
    chat.turn(todos(list), read("src/cart.ts"), command("npm test", { exit: 1 }), edit("src/cart.ts"));
    assert.ok(chat.block().length < 500);
  });

  it("is never over 2,000, and keeps the goal, the current item, the limits and the alert", () => {
    const holds = (counts) => {
      const block = crowdedChat(counts).block();
      assert.ok(block.length <= 2000);
      assert.match(lineOf(block, "plan"), /"phase0.*goal "goal/);
      assert.match(lineOf(block, "todos"), / in_progress "now/);
      assert.match(lineOf(block, "urgency"), /over the time budget/);
      assert.equal(lineOf(block, "alert") !== undefined, counts.loops > 0);
      for (let index = 0; index < counts.counters; index++)
        assert.match(lineOf(block, `calls${index} by path`), counts.keys > 0 ? /1\/1/ : /limit 1/);
      // Only when there are too many to name in any block are limits and alerts counted instead.
      if (counts.counters * (counts.keys + 3) + 2 * counts.loops <= 40) {
        assert.equal(block.match(/ 1\/1\b(?! completed)/g)?.length ?? 0, counts.counters * counts.keys);
        assert.equal(block.match(/same result 3 times/g)?.length ?? 0, counts.loops);
      }
    };
    fc.assert(fc.property(crowd, holds), runs);
  }).timeout(runs.numRuns * 1000);

  it("lists open todos before completed ones, and counts the rest", () => {
    const chat = startSimulated();
    chat.turn(
      todos(
        Array.from({ length: 20 }, (_, at) => ({
          title: `T${at}`,
          status: at < 8 ? "completed" : "pending",
        })),
      ),
    );
    assert.match(
      chat.line("todos"),
      /^8\/20 completed(\n {2}\d+ pending "T\d+"){12}\n {2}and 8 more \(8 completed\)$/,
    );
  });
});
