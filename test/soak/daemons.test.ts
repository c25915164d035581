import assert from "node:assert/strict";
import { DAEMON, IN_USERS_WINDOW, startUsersProgram } from "../support/commands";
import { run } from "../support/model-server";
import { isRunning, sleeper, sleeperId } from "../support/processes";
import { cleanUp, until } from "../support/scratch";
import { startTally } from "../support/tally-process";

// Only Linux shows which command a daemon came from.
if (process.platform === "linux") {
  describe("Tally, when it is killed", () => {
    afterEach(cleanUp);

    it("takes with it the daemons of a job and of a running command, and not another Tally's", async () => {
      const running = `(setsid ${sleeper("daemon")} &); env -i setsid -w ${sleeper("child")}; true`;
      const [killed, other] = await Promise.all(
        [0, 1].map(async () => {
          const tally = await startTally([run(DAEMON), run(running)]);
          const { child } = tally.startRun(["--approve", "all"]);
          const names = ["pid", "daemon", "child"];
          return { child, pids: await Promise.all(names.map((name) => sleeperId(tally.root, name))) };
        }),
      );
      killed.child.kill("SIGKILL");
      await until(() => !killed.pids.some(isRunning), 10_000);
      assert.ok(other.pids.every(isRunning));
    });

    it("takes with it a first command that has only just started", async () => {
      // Several at once, as a busy machine widens the gap between Tally's death and the orphaning.
      const killAtOnce = async () => {
        const tally = await startTally([run("echo $$ > pid; kill -9 $PPID; sleep 600")]);
        await tally.run(["--approve", "all"]);
        const pid = await sleeperId(tally.root, "pid");
        await until(() => !isRunning(pid), 10_000);
      };
      await Promise.all(Array.from({ length: 5 }, killAtOnce));
    });

    for (const [name, start] of IN_USERS_WINDOW) {
      it(`leaves a program of the user's that a command handed its environment to: ${name}`, async () => {
        const tally = await startTally([
          run(`echo $TALLY_COMMAND > mark; ${sleeper("pid")}`, { background: true }),
          run(sleeper("last")),
        ]);
        const user = await startUsersProgram(tally.root, start);
        const { child } = tally.startRun(["--approve", "all"]);
        const [theirs, ours] = await Promise.all(
          ["theirs", "pid", "last"].map((name) => sleeperId(tally.root, name)),
        );
        child.kill("SIGKILL");
        await until(() => !isRunning(ours), 10_000);
        assert.deepEqual([user, theirs].map(isRunning), [true, true]);
      });
    }
  });
}
