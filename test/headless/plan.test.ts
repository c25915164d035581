import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { call, run } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { startTally } from "../support/tally-process";

describe("tally run --plan, with no terminal", () => {
  afterEach(cleanUp);

  it("changes nothing and prints the plan, which the next run carries out", async () => {
    const plan = { goal: "Greet", phases: [{ title: "Write it", verify: "test -f a" }] };
    const work = [run("touch a"), call("advance", { summary: "Written." }), "Done."];
    const tally = await startTally([run("touch a"), call("plan", plan), "Planned.", ...work]);
    const { code, stdout, stderr } = await tally.run(["--plan", "--approve", "all", "--json"]);
    assert.deepEqual([code, JSON.parse(stdout).plan, readdirSync(tally.root)], [0, plan, []]);
    assert.match(stderr, /Goal: Greet\n1\. Write it\n {3}verify: test -f a\nTo carry it out/);
    assert.equal(JSON.parse((await tally.run(["--approve", "all", "--json"])).stdout).plan, undefined);
    assert.match(tally.server.requests.at(-1).results[0], /The plan is completed/);
  });
});
