import assert from "node:assert/strict";
import { DAEMON, startUsersProgram } from "../support/commands";
import { calls, run } from "../support/model-server";
import { isRunning, sleeper, sleeperId } from "../support/processes";
import { cleanUp, until } from "../support/scratch";
import { startTally } from "../support/tally-process";

// Only Linux shows which command a daemon came from.
if (process.platform === "linux") {
  describe("Tally, when it is killed", () => {
    afterEach(cleanUp);

    it("takes its daemons with it, and no program of the user's", async () => {
      const tally = await startTally([
        calls(run(`echo $TALLY_COMMAND > mark; ${DAEMON}`), run(sleeper("last"))),
      ]);
      const user = await startUsersProgram(tally.root);
      const { child } = tally.startRun(["--approve", "all"]);
      const [window, ...ours] = await Promise.all(
        ["window", "pid", "last"].map((name) => sleeperId(tally.root, name)),
      );
      child.kill("SIGKILL");
      await until(() => !ours.some(isRunning), 10_000);
      assert.deepEqual([user, window].map(isRunning), [true, true]);
    });
  });
}
