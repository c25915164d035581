import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { command } from "../../bench/simulated-calls";
import { formatClock, formatDuration, parseDuration } from "../../src/text/time";
import { startAgent } from "../support/agent";
import { run } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { startSimulated } from "../support/simulated";

const [MINUTE, DAY] = [60_000, 86_400_000];

describe("the time gauge", () => {
  afterEach(cleanUp);

  for (const [ms, text] of [
    [-5, "0.0s"],
    [420, "0.4s"],
    [9960, "10s"],
    [59_600, "1m"],
    [252_000, "4m12s"],
    [7_500_000, "2h5m"],
    [3.5 * DAY, "3d12h"],
  ])
    it(`writes ${ms} ms as ${text}`, () => assert.equal(formatDuration(ms), text));

  for (const [text, ms] of [
    ["90s", 90_000],
    ["1h30m", 90 * MINUTE],
    [" 10 Minutes ", 10 * MINUTE],
    ["1.5h", 90 * MINUTE],
    ["10", undefined],
    ["0m", undefined],
    ["-5m", undefined],
    ["soon", undefined],
  ])
    it(`reads the budget "${text}" as ${ms}`, () => assert.equal(parseDuration(text), ms));

  for (const [offset, text] of [
    [0, "2026-03-02 02:30 +00:00"],
    [345, "2026-03-02 08:15 +05:45"],
    [-210, "2026-03-01 23:00 -03:30"],
  ])
    it(`shows the clock as ${text}`, () =>
      assert.equal(formatClock(Date.UTC(2026, 2, 2, 2, 30), offset), text));

  it("shows the time spent against the budget, and starts afresh with each task", () => {
    const chat = startSimulated({ timeBudgetMs: 10 * MINUTE });
    chat.turn(command("build", { ms: 252_000 }));
    assert.equal(chat.line("time"), "2026-03-02 10:34 +08:00; task running 4m12s of 10m");
    chat.end("done");
    chat.ask("Next.");
    assert.match(chat.line("time"), /task running 0\.0s$/);
  });

  for (const reason of ["stopped", "loop", "interrupted"]) {
    it(`does not count the days for which a task lay ${reason}, however often`, () => {
      const chat = startSimulated();
      chat.turn(command("build", { ms: MINUTE }));
      for (let round = 0; round < 2; round++) {
        chat.request();
        if (reason === "interrupted") chat.wait(DAY);
        chat.end(reason);
        chat.wait(DAY);
        chat.append({ type: "resume", maxTurns: 100 });
      }
      assert.match(chat.line("time"), /task running 1m$/);
    });
  }

  it("stamps a message with its time and the gap since the last reply", () => {
    const chat = startSimulated();
    chat.turn();
    chat.end("done");
    chat.wait(125 * MINUTE);
    chat.ask("Back.");
    assert.deepEqual(
      chat.events.filter(({ type }) => type === "user").map(({ stamp }) => stamp),
      ["[sent 2026-03-02 10:30 +08:00]", "[sent 2026-03-02 12:35 +08:00; 2h5m after your last reply]"],
    );
  });

  it("sends the stamp and the duration, and leaves a wait for approval out of the duration", async () => {
    let waitedMs;
    async function approve() {
      const askedAt = performance.now();
      await sleep(300);
      waitedMs = performance.now() - askedAt;
      return { allowed: true };
    }
    const agent = await startAgent({ settings: { approval: "ask" }, host: { approve } });
    await agent.task([run("echo hello > greeting"), "Done."]);
    assert.match(
      agent.server.requests[0].body.messages[0].content.at(-2).text,
      /^\[sent \d{4}-\d\d-\d\d \d\d:\d\d [+-]/,
    );
    const [[reply], [result]] = [agent.events("reply"), agent.events("tool_result")];
    assert.match(result.text, /^\[ok; exit 0; [\d.]+s; empty\]/);
    assert.ok(result.durationMs + waitedMs <= result.at - reply.at + 5);
  });
});
