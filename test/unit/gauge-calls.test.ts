import assert from "node:assert/strict";
import { command } from "../../bench/simulated-calls";
import { steady } from "../../src/text/hash";
import { startAgent } from "../support/agent";
import { call, calls, edit, read, run } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { startSimulated } from "../support/simulated";
import { headerOf } from "../support/status-steps";

const files = { a: "one", b: "two" };
const times = (count, ...steps) => Array(count).fill(steps).flat();

describe("the calls gauge", () => {
  afterEach(cleanUp);

  it("counts every result by tool, over tasks and a reopening", async () => {
    const agent = await startAgent({ files, settings: { approval: "ask" } });
    await agent.task([calls(read("a"), read("gone"), run("touch x"), call("made_up")), "Done."]);
    assert.equal(agent.line("tool_calls", agent.server.requests[0].block), "0");
    await agent.reopen();
    await agent.task([read("b"), "Done."]);
    assert.equal(agent.line("turn"), "4");
    assert.equal(
      agent.line("tool_calls"),
      "5 (read_file 3, run_command 1, unknown_tool 1); 3 failed (1 not run)",
    );
  });

  it("numbers a repeated call, whatever the order of its fields", async () => {
    const agent = await startAgent({ files });
    const [first, second] = [
      { path: "a", limit: 5 },
      { limit: 5, path: "a" },
    ].map((input) => call("read_file", input));
    await agent.task([calls(first, read("a"), second), first, "Done."]);
    assert.deepEqual(agent.results().map(headerOf), [
      "[ok]",
      "[ok]",
      "[ok; call 2 with these arguments]",
      "[ok; call 3 with these arguments]",
    ]);
  });

  it("gives a failure's kind, input and likely fix", async () => {
    const agent = await startAgent({ files: { "src/cart.js": "const total = 1;" } });
    await agent.task([calls(read("src/cart.ts"), edit("src/cart.js", "const totl = 1;", "")), "Done."]);
    const [missing, unmatched] = agent.results();
    assert.equal(headerOf(missing), "[error: not_found; permanent failure]");
    assert.match(missing, /\nInput: {"path":"src\/cart.ts"}\nFix: The nearest path is "src\/cart.js"\.$/);
    assert.match(unmatched, /^\[error: no_match[^]*\nFix: The closest match[^]*const total = 1;$/);
  });

  const ONE = "-> change approach; do not repeat it";
  const timed = 'echo "took 1.$RANDOM ms at $(date +%H:%M:%S)"; exit 1';
  for (const [name, steps, expected] of [
    ["two of a kind", times(2, read("a")), undefined],
    ["three of a kind", times(3, read("a")), `read_file "a" gave the same result 3 times ${ONE}`],
    [
      "three in one reply",
      [calls(...times(3, read("a")))],
      `read_file "a" gave the same result 3 times ${ONE}`,
    ],
    [
      "failures that differ in their timings",
      times(3, run(timed)),
      `${JSON.stringify(timed)} failed 3 times with the same output ${ONE}`,
    ],
    [
      "a cycle",
      times(3, read("a"), read("b")),
      'read_file "a" gave the same result 3 times, read_file "b" gave the same result 3 times -> change approach; do not repeat this cycle',
    ],
    ["a loop that was left", [...times(3, read("a")), ...["w", "x", "y", "z"].map(read)], undefined],
    ["results that differ", times(3, run("echo pid $$")), undefined],
    [
      "runs with an edit between",
      [run("false"), run("false"), edit("a", "one", "1"), run("false")],
      undefined,
    ],
    [
      "runs with a command's edit between",
      [run("false"), run("false"), run("echo 1 > a"), run("false")],
      undefined,
    ],
    [
      "polls of a running job",
      [run("sleep 30", { background: true }), ...times(7, call("job", { id: 1, action: "read" }))],
      undefined,
    ],
  ]) {
    it(`${expected ? "raises an" : "raises no"} alert for ${name}`, async () => {
      const agent = await startAgent({ files });
      assert.equal((await agent.task([...steps, "Done."])).reason, "done");
      assert.equal(agent.line("alert"), expected);
    });
  }

  it("takes calls for a loop only past their declared limit", async () => {
    const rules = "counters: [{ name: reads, tool: read_file, limit: 7, at_limit: warn }]";
    const agent = await startAgent({ files: { ...files, ".tally/status.yaml": rules } });
    await agent.task([calls(...times(7, read("a"))), calls(...times(3, read("a"))), "Done."]);
    assert.equal(agent.line("alert", agent.server.requests[1].block), undefined);
    assert.match(agent.line("alert"), /same result 3 times/);
  });

  for (const [name, cycle] of [
    ["a call", [read("a")]],
    ["a cycle", [read("a"), read("b")]],
  ]) {
    it(`pauses ${name} at 6, and allows it on resuming, for that task alone`, async () => {
      const agent = await startAgent({ files });
      const sixth = [...times(5, ...cycle), cycle[0]];
      const end = await agent.task(sixth);
      assert.deepEqual(
        [end.reason, end.message],
        ["loop", 'read_file "a" gave the same result 6 times with nothing changed.'],
      );
      await agent.reopen();
      assert.equal((await agent.resume([calls(...times(7, ...cycle)), "Done."])).reason, "done");
      assert.equal(agent.line("alert"), undefined);
      assert.equal((await agent.task([calls(...sixth)])).reason, "loop");
    });
  }

  for (const [a, b, isSame] of [
    ["ok (12ms)", "ok (1.5s)", true],
    ["2026-03-02T10:31:07.123Z up", "2026-03-03T11:00:00.9Z up", true],
    ["# duration_ms 41.2", "# duration_ms 39.87", true],
    ["Finished in 1m 3s", "Finished in 58s", true],
    ["at 1772418667123", "at 1772418669001", true],
    ["3 failed in 2s", "2 failed in 2s", false],
    ["a.ts:10:4 error", "a.ts:11:4 error", false],
  ])
    it(`takes "${a}" and "${b}" as ${isSame ? "the same" : "different"}`, () =>
      assert.equal(steady(a) === steady(b), isSame));
});

describe("repeats while the file scan is late", () => {
  afterEach(cleanUp);

  it("hedges the alert", () => {
    const chat = startSimulated();
    chat.turn(...times(3, command("npm test")));
    assert.match(chat.line("alert", [{ probe: "files" }]), /-> unless files changed in between, change/);
  });

  it("does not pause for calls with changes between them", async () => {
    const agent = await startAgent({ files, host: { probeWaitMs: 0 } });
    // A task with a check ends with a finished scan, which later ones are compared with.
    await agent.task([run("make test"), "Done."]);
    const attempts = [1, 2, 3, 4, 5, 6].flatMap((n) => [run(`echo ${n} > a`), read("b")]);
    const end = await agent.task([calls(...attempts, run("sleep 0.02; touch c")), "Done."]);
    assert.equal(end.reason, "done");
  });
});
