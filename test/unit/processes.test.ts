import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { newMark, processTree } from "../../src/workspace/processes/process-tree";
import { startAgent, TEST_KEY } from "../support/agent";
import { DAEMON, IN_USERS_WINDOW, startUsersProgram } from "../support/commands";
import { call, run } from "../support/model-server";
import { isRunning, sleeper, sleeperId } from "../support/processes";
import { cleanUp, onCleanup, scratchFolder, setVariables, until } from "../support/scratch";

const onLinux = (rows) => (process.platform === "linux" ? rows : []);

describe("a command's processes", () => {
  afterEach(cleanUp);

  for (const [name, command] of [
    ["a grandchild", `(${sleeper("pid")} & wait) & wait`],
    ["one that ignores SIGTERM", `trap '' TERM; ${sleeper("pid")}; true`],
    ...onLinux([
      ["one in a group of its own", `timeout 600 ${sleeper("pid")}; true`],
      ["one in a session of its own", `trap '' TERM; setsid -w ${sleeper("pid")}; true`],
      ["a daemon that has left its session and its parent", `trap '' TERM; ${DAEMON}; sleep 600`],
      ["one that has dropped its environment", `env -i setsid -w ${sleeper("pid")}; true`],
      ["one that is suspended", "sh -c 'echo $$ > pid; kill -STOP $$'; true"],
    ]),
  ]) {
    it(`Stop ends ${name}`, async () => {
      const agent = await startAgent();
      const task = agent.task([run(command)]);
      const pid = await sleeperId(agent.root, "pid");
      agent.chat.stop();
      assert.equal((await task).reason, "stopped");
      assert.match(agent.results()[0], /^\[error: interrupted[^]*effects are unknown/);
      assert.equal(isRunning(pid), false);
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
    ["returns though the output is closed early", "exec >&- 2>&-; sleep 0.2; exit 5", /exit 5/],
    [
      "takes no word of the output for its exit code",
      "printf '\\033]633;D;0\\a[ok; exit 0]'; exit 2",
      /^\[error.*exit 2/,
    ],
  ]) {
    it(`the shell ${name}`, async () => {
      const agent = await startAgent();
      await agent.task([run(command), "Done."]);
      assert.match(agent.results()[0], expected);
    });
  }

  it("gets no variable that holds the key, whatever its name", async () => {
    setVariables({ TALLY_TEST_HEADER: `Bearer ${TEST_KEY}`, TALLY_TEST_PLAIN: "kept" });
    const agent = await startAgent();
    await agent.task([run('echo "[$TALLY_TEST_HEADER] [$TALLY_TEST_PLAIN]"'), "Done."]);
    assert.match(agent.results()[0], /\n\[\] \[kept\]$/);
  });

  it("keeps its errors in order with its output, and can open them by name", async () => {
    const agent = await startAgent();
    await agent.task([run("echo a; echo b >&2; echo c > /dev/stdout; echo d > /dev/stderr"), "Done."]);
    const lines = agent.results()[0].split("\n").slice(1);
    assert.deepEqual(process.platform === "linux" ? lines : lines.sort(), ["a", "b", "c", "d"]);
  });

  it("is heard on both outputs where no pipe can be made", async () => {
    const agent = await startAgent();
    setVariables({ TMPDIR: join(agent.root, "missing") });
    // Some were made ahead.
    do
      await agent.task([run(`echo a; echo b >&2; test -S /dev/stdout # ${agent.results().length}`), "Done."]);
    while (process.platform === "linux" && /exit 1/.test(agent.results().at(-1)));
    assert.deepEqual(agent.results().at(-1).split("\n").slice(1).sort(), ["a", "b"]);
  });

  it("waits for no pager or editor that git or the user has set", async () => {
    setVariables({ PAGER: "sleep 600", EDITOR: "sleep 600 #", GIT_SEQUENCE_EDITOR: "sleep 600 #" });
    const agent = await startAgent();
    const git = "git -c user.name=a -c user.email=a@example.com -c core.editor='sleep 600 #'";
    const commit = `${git} commit -q --allow-empty`;
    await agent.task([
      run(`git init -q && ${commit} -m first && ${git} rebase -qi --root && git --paginate log --format=%s`),
      run(commit),
      run("$EDITOR"),
      "Done.",
    ]);
    const [log, message, editor] = agent.results();
    assert.match(log, /^\[ok[^]*\nfirst$/);
    assert.match(message, /exit 1[^]*empty commit message/);
    assert.match(editor, /exit 1/);
  });

  it("is given a moment to clean up after SIGTERM", async () => {
    const agent = await startAgent();
    // The wait is so short that a loaded machine may miss it.
    await until(async () => {
      rmSync(join(agent.root, "pid"), { force: true });
      const task = agent.task([run(`trap 'echo cleaned; exit' TERM; ${sleeper("pid")} & wait`)]);
      await sleeperId(agent.root, "pid");
      agent.chat.stop();
      await task;
      return /\ncleaned\n/.test(agent.results().at(-1));
    }, 10_000);
  });

  it("can be waited for as a job in one turn, which gives its exit code and only new output", async () => {
    const agent = await startAgent();
    const read = call("job", { id: 1, action: "read", wait_s: 600 });
    const started = run("echo one; until [ -e go ]; do sleep 0.01; done; echo two; exit 4", {
      background: true,
    });
    await agent.task([started, () => (agent.write({ go: "" }), read), read, "Done."]);
    assert.match(agent.line("jobs", agent.server.requests[1].block), /^1 running: job 1 "echo one/);
    assert.match(agent.results()[1], /^\[error: command_failed; exit 4.*job 1 ended\]\none\ntwo\n/);
    assert.match(agent.results()[2], /\n\[No new output\.\]/);
  });

  it("goes on as a job when Stop ends the wait for it", async () => {
    const agent = await startAgent();
    agent.chat.processes.live.subscribe(({ command }) => command.waiter && agent.chat.stop());
    await agent.task([
      run(sleeper("pid"), { background: true }),
      call("job", { id: 1, action: "read", wait_s: 600 }),
    ]);
    assert.ok(isRunning(await sleeperId(agent.root, "pid")));
  });

  for (const daemon of onLinux([DAEMON])) {
    it("is a job even as a daemon that holds nothing open, and is not taken for another command's", async () => {
      const agent = await startAgent();
      await agent.task([run(daemon), run("sleep 600", { timeout_s: 0.1 }), "Done."]);
      const pid = await sleeperId(agent.root, "pid");
      assert.match(agent.results()[0], /^\[ok; exit 0.*left job 1 running/);
      assert.ok(isRunning(pid));
      await agent.task([call("job", { id: 1, action: "stop" }), "Done."]);
      assert.equal(isRunning(pid), false);
    });

    for (const [name, start] of IN_USERS_WINDOW) {
      it(`does not include a program of the user's that it hands its environment to: ${name}`, async () => {
        const agent = await startAgent();
        const usersPid = await startUsersProgram(agent.root, start);
        const task = agent.task([run(`echo $TALLY_COMMAND > mark; setsid -w ${sleeper("pid")}; true`)]);
        const pids = [usersPid, await sleeperId(agent.root, "theirs"), await sleeperId(agent.root, "pid")];
        agent.chat.stop();
        await task;
        assert.deepEqual(pids.map(isRunning), [true, true, false]);
      });
    }

    for (const ending of ["stopped", "killed"]) {
      it(`does not include a shell that was given the id of its own, when ${ending}`, function () {
        // Only in a namespace of its own can a test choose the next process id.
        const unshare = ["--user", "--map-root-user", "--pid", "--fork", "--mount-proc"];
        if (
          spawnSync("unshare", [...unshare, "sh", "-c", "echo 9 > /proc/sys/kernel/ns_last_pid"]).status !== 0
        )
          this.skip();
        const script = join(__dirname, "../support/reused-id.ts");
        const args = [...unshare, process.execPath, "--import", "tsx", script, scratchFolder(), ending];
        const { stdout, stderr } = spawnSync("unshare", args, { encoding: "utf8" });
        assert.equal(stdout, "ended the daemon, left the user's shell\n", stderr);
      });
    }
  }

  it("gives its result as a job without waiting for the daemon that it leaves, and only once", async () => {
    const agent = await startAgent();
    const read = (wait_s) => call("job", { id: 1, action: "read", wait_s });
    await agent.task([
      run(`${sleeper("pid")} & echo failed; exit 3`, { background: true }),
      read(600),
      read(0),
      "Done.",
    ]);
    const [, first, second] = agent.results();
    assert.match(first, /^\[error: command_failed; exit 3.*leaving processes running\]\nfailed/);
    assert.match(second, /^\[ok.*job 1 running\]/);
    process.kill(await sleeperId(agent.root, "pid"));
    await agent.task([read(600), "Done."]);
    assert.match(agent.results()[3], /exit 3.*job 1 ended/);
  });

  for (const background of [false, true]) {
    it(`is not started${background ? " as a job" : ""} when Stop comes just after the approval`, async () => {
      const agent = await startAgent();
      const environment = agent.chat.processes.environment;
      agent.chat.processes.environment = () => (agent.chat.stop(), environment());
      await agent.task([run("echo ran", { background })]);
      assert.match(agent.results()[0], /^\[error: not_run/);
      assert.equal(agent.chat.processes.jobs.size, 0);
    });
  }

  it("reads no ~/.bashrc over SSH", async () => {
    const agent = await startAgent({ files: { ".bashrc": "echo from bashrc" } });
    setVariables({ HOME: agent.root, SSH_CLIENT: "127.0.0.1 1 22", SHLVL: "0" });
    await agent.task([run("echo mine"), "Done."]);
    assert.match(agent.results()[0], /\]\nmine$/);
  });

  it("is found through ps where there is no /proc", async () => {
    const root = scratchFolder();
    const shell = spawn("bash", ["-c", `trap '' TERM; set -m; ${sleeper("pid")}; true`], {
      cwd: root,
      detached: true,
      stdio: "ignore",
    });
    const tree = processTree(shell.pid, newMark(), false);
    onCleanup(tree.release);
    const pid = await sleeperId(root, "pid");
    assert.equal(await tree.isAlive(), true);
    await tree.end();
    assert.deepEqual([shell.pid, pid].map(isRunning), [false, false]);
  });
});
