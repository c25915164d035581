import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { planRestore } from "../../src/undo/plan";
import { restore } from "../../src/undo/restore";
import { calls, run } from "../support/model-server";
import { startAuto } from "../support/sandbox";
import { cleanUp, scratchFolder } from "../support/scratch";
import { delegate } from "../support/subagents";

describe("a subagent in the mode auto", () => {
  afterEach(cleanUp);

  it("runs in the chat's sandbox with no question, and a rewind takes back what it did there", async () => {
    const outside = join(scratchFolder(), "out.txt");
    const agent = await startAuto({ ".gitignore": "*.log\n" });
    const work = calls(
      run("sed -i s/a/b/ a.txt; echo 1 > x.log"),
      run("rm x.log"),
      run(`touch ${outside}`),
      run("mkdir -p .github/agents; touch .github/agents/x.md"),
    );
    await agent.task([delegate("Task A"), work, "A.", "Done."]);
    assert.deepEqual([agent.asked, agent.read("a.txt")], [[], "b\n"]);
    for (const file of [outside, join(agent.root, ".github/agents/x.md"), join(agent.root, "x.log")])
      assert.ok(!existsSync(file), file);
    await restore(
      agent.chat,
      await planRestore(agent.chat, { kind: "rewind", to: agent.events("user")[0].seq }),
      [],
    );
    assert.equal(agent.read("a.txt"), "a\n");
  });
});
