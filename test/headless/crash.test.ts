import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { assertSound, subagentFiles } from "../support/agent";
import { calls, run, write } from "../support/model-server";
import { isRunning, sleeper, sleeperId } from "../support/processes";
import { cleanUp, until } from "../support/scratch";
import { delegate } from "../support/subagents";
import { startTally } from "../support/tally-process";

const ALL = ["--approve", "all", "--json"];
const ownGroup = process.platform === "linux" ? "timeout 600 " : "";

describe("a run that is cut short", () => {
  afterEach(cleanUp);

  for (const signal of ["SIGKILL", "SIGINT", "SIGTERM"]) {
    it(`by ${signal} during a call leaves no process, and goes on without running it again`, async () => {
      const job = run(sleeper("job"), { background: true });
      const call = run(`echo x >> runs; ${ownGroup}${sleeper("call")}; true`);
      const tally = await startTally([calls(job, call, run("echo y >> runs")), "Done."]);
      const { child, ended } = tally.startRun(ALL);
      const pids = [await sleeperId(tally.root, "job"), await sleeperId(tally.root, "call")];
      child.kill(signal);
      const { code, stdout } = await ended;
      if (signal !== "SIGKILL") assert.deepEqual([code, JSON.parse(stdout).stopReason], [1, "stopped"]);
      await until(() => !pids.some(isRunning), 10_000);

      assert.equal((await tally.run(ALL)).code, 0);
      const [, interrupted, skipped] = tally.server.requests[1].results;
      assert.match(interrupted, /^\[error: interrupted[^]*effects (are )?unknown/);
      assert.match(skipped, /^\[error: not_run/);
      assert.equal(readFileSync(join(tally.root, "runs"), "utf8"), "x\n");
      assertSound(tally.file, tally.server);
    });
  }

  it("during a subagent's command leaves no process, keeps its count, and can be undone", async () => {
    const rules = "counters:\n  - { name: notes, tool: write_file, limit: 1, at_limit: block }\n";
    const steps = [
      delegate("Task A"),
      write("a", "1"),
      calls(run("echo 2 > b"), run(sleeper("call"))),
      write("c", "3"),
      "Done.",
    ];
    const tally = await startTally(steps, { files: { ".tally/status.yaml": rules } });
    const { child, ended } = tally.startRun(ALL);
    const pid = await sleeperId(tally.root, "call");
    child.kill("SIGKILL");
    assert.match((await ended).stderr, /general 1 > write_file "a" \[ok/);
    await until(() => !isRunning(pid), 10_000);

    assert.equal((await tally.command(["undo", tally.file, "--yes"])).code, 0);
    assert.deepEqual(
      readdirSync(tally.root).filter((name) => /^[ab]$/.test(name)),
      [],
    );
    assert.equal((await tally.run(ALL)).code, 0);
    assert.match(tally.server.requests.at(-2).raw, /error: interrupted/);
    assert.match(tally.server.requests.at(-1).results[0], /This would be call 2/);
    assertSound(tally.file, tally.server);
    assert.equal((await tally.command(["audit", subagentFiles(tally.file)[0]])).code, 0);
  });

  it("by a full disk stops with a message, and goes on once there is room", async () => {
    const tally = await startTally([{ text: "x".repeat(200_000), calls: [run("touch ran")] }, "Done."]);
    const wrap = (words) => ["bash", "-c", 'ulimit -f 64; exec "$@"', "bash", ...words];
    const { code, stdout, stderr } = await tally.run(ALL, { wrap });
    assert.deepEqual([code, JSON.parse(stdout).stopReason, readdirSync(tally.root)], [1, "error", []]);
    assert.match(stderr, /Cannot use the transcript.*disk space/);
    assert.equal((await tally.run(ALL)).code, 0);
    assertSound(tally.file, tally.server);
  });

  it("is not what a second run makes of one that is still working", async () => {
    const tally = await startTally();
    let second;
    tally.server.script.push(async () => ((second = await tally.run()), "Done."));
    assert.deepEqual([(await tally.run()).code, second.code], [0, 1]);
    assert.match(second.stderr, /Another Tally is working/);
    assert.doesNotMatch(readFileSync(tally.file, "utf8"), /"reason":"interrupted"/);
    assertSound(tally.file, tally.server);
  });
});
