import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { createTerminalText } from "../../src/editor/terminal-text";
import { extendCommand } from "../../src/workspace/processes/live-commands";
import { startAgent, TEST_KEY } from "../support/agent";
import { call, run } from "../support/model-server";
import { cleanUp, until } from "../support/scratch";

const WAIT = "until [ -e go ]; do sleep 0.01; done";

async function startWatched(options = {}) {
  const agent = await startAgent(options);
  const { live } = agent.chat.processes;
  const writes = [];
  live.subscribe(createTerminalText((text) => writes.push(text)));
  const screen = () => stripVTControlCharacters(writes.join("")).replaceAll("\r\n", "\n");
  return { agent, live, writes, screen };
}

describe("a running command", () => {
  afterEach(cleanUp);

  it("shows its output before it ends, a line that is not finished too, and logs none of that", async () => {
    const { agent, live, screen } = await startWatched({ files: { "sub/word": "halfway" } });
    const task = agent.task([run(`cat word; ${WAIT}; exit 3`, { cwd: "sub" }), "Done."]);
    await until(() => screen().endsWith("halfway"));
    assert.equal([...live.running][0].recent, "halfway");
    assert.doesNotMatch(readFileSync(agent.file, "utf8"), /halfway/);
    agent.write({ "sub/go": "" });
    await task;
    assert.equal(screen(), `\nsub $ cat word; ${WAIT}; exit 3\nhalfway\n[exit 3]\n`);
    await until(() => live.running.size === 0);
  });

  it("says whose lines a job's are, and how it ended", async () => {
    const { agent, screen } = await startWatched();
    await agent.task([run(`${WAIT}; echo late`, { background: true }), run("echo now"), "Done."]);
    agent.write({ go: "" });
    await until(() => screen().endsWith("late\n[exit 0]\n"));
    assert.match(screen(), /\[running as job 1\]\n\n\$ echo now\nnow\n\[exit 0\]\n── job 1: until.*\nlate\n/);
  });

  it("gives the terminal no control sequence of its own, from its line, folder or output, and no key", async () => {
    const hostile = "\x1b]633;E;rm\x07\x1b]52;c;aGk=\x07\x1b[6n\x9b2J";
    const { agent, writes, screen } = await startWatched({ files: { "\x1b[2J/out": hostile + TEST_KEY } });
    await agent.task([run(`cat out # ${hostile}`, { cwd: "\x1b[2J" }), "Done."]);
    const styles = new RegExp(`${"\x1b"}\\[(0|1|2|31)m`, "g");
    assert.doesNotMatch(writes.join("").replace(styles, ""), /[^\P{Cc}\r\n]/u);
    assert.match(screen(), /\\u001b\[2J \$ cat out # \\u001b\]633.*\n\[key hidden by Tally\]\n/);
  });

  it("shows a flood in part, at a bounded rate and up to its end", async () => {
    const { agent, live, screen } = await startWatched();
    let longestRecent = 0;
    live.subscribe(({ command }) => (longestRecent = Math.max(longestRecent, command.recent.length)));
    const startedAt = performance.now();
    await agent.task([run("seq 2000000"), "Done."]);
    assert.ok(screen().length < 70_000 + (performance.now() - startedAt) * 21);
    assert.equal(longestRecent, 4000);
    assert.match(screen(), /characters came too fast to show\]\n[^]*\n2000000\n\[exit 0\]\n$/);
  });

  it("outlives its time limit once the user adds to it", async () => {
    const { agent, live } = await startWatched();
    const unsubscribe = live.subscribe(({ command: { waiter } }) => {
      if (!waiter) return;
      unsubscribe();
      setImmediate(() => extendCommand(live, waiter.callId, 60_000));
    });
    await agent.task([run("sleep 0.6; echo finished", { timeout_s: 0.3 }), "Done."]);
    assert.match(agent.results()[0], /^\[ok; exit 0.*\nfinished$/);
  });

  it("ends at the later limit, which the model is told, and takes no time meant for another call", async () => {
    const { agent, live, screen } = await startWatched();
    const unsubscribe = live.subscribe(({ command: { waiter } }) => {
      if (!waiter) return;
      unsubscribe();
      extendCommand(live, "an earlier call", 600_000);
      extendCommand(live, waiter.callId, 200);
    });
    await agent.task([run("sleep 600", { timeout_s: 0.1 }), "Done."]);
    assert.match(agent.results()[0], /It was ended after 0\.3s/);
    assert.match(screen(), /\[timed out\]\n$/);
  });

  it("is shown under the call that waits for it as a job", async () => {
    const { agent, live } = await startWatched();
    const wait = call("job", { id: 1, action: "read", wait_s: 600 }, "the_wait");
    const task = agent.task([run(WAIT, { background: true }), wait, "Done."]);
    assert.deepEqual(await until(() => [...live.running][0]?.waiter), { callId: "the_wait" });
    agent.write({ go: "" });
    await task;
  });
});
