import assert from "node:assert/strict";
import { startAgent, TEST_KEY } from "../support/agent";
import { call, run } from "../support/model-server";
import { isRunning, sleeper, sleeperId } from "../support/processes";
import { cleanUp, onCleanup, until } from "../support/scratch";

const onLinux = (rows) => (process.platform === "linux" ? rows : []);

describe("a command's processes", () => {
  afterEach(cleanUp);

  for (const [name, command] of [
    ["a grandchild", `(${sleeper("pid")} & wait) & wait`],
    ["one that ignores SIGTERM", `trap '' TERM; ${sleeper("pid")}; true`],
    ...onLinux([
      ["one in a group of its own", `timeout 600 ${sleeper("pid")}; true`],
      ["one in a session of its own", `trap '' TERM; setsid -w ${sleeper("pid")}; true`],
    ]),
  ]) {
    it(`Stop ends ${name}`, async () => {
      const agent = await startAgent();
      const task = agent.task([run(command)]);
      const pid = await sleeperId(agent.root, "pid");
      agent.chat.stop();
      assert.equal((await task).reason, "stopped");
      assert.match(agent.results()[0], /^\[error: interrupted[^]*effects are unknown/);
      await until(() => !isRunning(pid), 10_000);
    });
  }

  it("a timeout ends the tree, and gives the output so far and the fix", async () => {
    const agent = await startAgent();
    await agent.task([run("sleep 600 & echo pid $!; wait", { timeout_s: 2 }), "Done."]);
    const [, pid] = /^\[error: timeout.*\npid (\d+)\nIt was ended after 2s[^]*Raise timeout_s/.exec(
      agent.results()[0],
    );
    await until(() => !isRunning(pid), 10_000);
  });

  for (const prefix of ["", ...onLinux(["timeout 600 "])]) {
    const command = `${prefix}${sleeper("pid")} & until [ -s pid ]; do sleep 0.01; done`;
    for (const [how, end] of [
      ["the model stops it", (agent) => agent.task([call("job", { id: 1, action: "stop" }), "Done."])],
      ["the chat closes", (agent) => agent.chat.close()],
    ]) {
      it(`${prefix}sleep & returns at once, and is a job until ${how}`, async () => {
        const agent = await startAgent();
        await agent.task([run(command), "Done."]);
        const pid = await sleeperId(agent.root, "pid");
        assert.match(agent.results()[0], /^\[ok; exit 0.*left job 1 running/);
        assert.ok(isRunning(pid));
        await end(agent);
        await until(() => !isRunning(pid), 10_000);
      });
    }
  }

  for (const [name, command, expected] of [
    ["closes standard input", "cat; read line; echo $?", /^\[ok.*\n1$/],
    ["has no pager or editor", "echo $GIT_PAGER $GIT_EDITOR", /\ncat true$/],
    [
      "gives a failure's code and errors",
      "echo oops >&2; exit 3",
      /^\[error: command_failed; exit 3.*\noops/,
    ],
    ["reports death by a signal", "kill -9 $$", /exit 137/],
    ["strips terminal controls", "printf '\\033[31mred\\033[0m\\a\\r\\n'", /\nred$/],
    [
      "keeps the ends of a flood",
      "seq 3000000",
      /^.*\n1\n[^]{5900,6000}\n\[\d+ characters left out\]\n[^]{9900,10000}\n3000000$/,
    ],
  ]) {
    it(`the shell ${name}`, async () => {
      const agent = await startAgent();
      await agent.task([run(command), "Done."]);
      assert.match(agent.results()[0], expected);
    });
  }

  it("gets no variable that holds the key, whatever its name", async () => {
    Object.assign(process.env, { TALLY_TEST_HEADER: `Bearer ${TEST_KEY}`, TALLY_TEST_PLAIN: "kept" });
    onCleanup(() => delete process.env.TALLY_TEST_HEADER && delete process.env.TALLY_TEST_PLAIN);
    const agent = await startAgent();
    await agent.task([run('echo "[$TALLY_TEST_HEADER] [$TALLY_TEST_PLAIN]"'), "Done."]);
    assert.match(agent.results()[0], /\n\[\] \[kept\]$/);
  });

  it("shows no part of a key that the cut in long output goes through", async () => {
    const output = [" ".repeat(5985), TEST_KEY, " ".repeat(500), TEST_KEY, " ".repeat(9985)].join("");
    const agent = await startAgent({ files: { output } });
    await agent.task([run("cat output"), "Done."]);
    assert.match(agent.results()[0], /^.*\s+\[544 characters left out\]$/);
  });
});
