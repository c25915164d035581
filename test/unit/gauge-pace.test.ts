import assert from "node:assert/strict";
import { command, search } from "../../bench/simulated-calls";
import { lastingOf } from "../../src/rules/lasting";
import { counterRule, rulesReading, startSimulated } from "../support/simulated";

const DELIVER = "skip optional steps; make the calls that deliver now";
const busy = (line = "./call.sh acme") => command(line, { exit: 1, output: "the line is busy, try again" });

describe("the pace gauge", () => {
  for (const [spentS, expected] of [
    [60, "9m left -> there is time; make the calls that verify the work, then deliver"],
    [300, "5m left -> there is time; make the calls that verify the work, then deliver"],
    [360, undefined],
    [480, `2m left -> ${DELIVER}`],
    [630, "30s over the time budget -> stop and report where things stand"],
  ]) {
    it(`reads the urgency after ${spentS} s of 10 minutes`, () => {
      const chat = startSimulated({ timeBudgetMs: 600_000 });
      chat.wait(spentS * 1000);
      assert.equal(chat.line("urgency"), expected);
    });
  }

  for (const [maxTurns, taken, expected] of [
    [30, 24, undefined],
    [30, 25, `5 turns left -> ${DELIVER}`],
    [5, 2, undefined],
    [5, 3, `2 turns left -> ${DELIVER}`],
    [5, 4, "this is the last turn -> report where things stand"],
  ]) {
    it(`reads the urgency after ${taken} of ${maxTurns} turns`, () => {
      const chat = startSimulated({ settings: { maxTurns } });
      for (let turn = 0; turn < taken; turn++) chat.turn();
      assert.equal(chat.line("urgency"), expected);
    });
  }

  for (const [output, kind] of [
    ["curl: (22) The requested URL returned error: 404", "permanent"],
    ["HTTP/1.1 410 Gone", "permanent"],
    ["cat: x: No such file or directory", "permanent"],
    ["mkdir: Permission denied", "permanent"],
    ["HTTP/2 429", "passing"],
    ["status: 503", "passing"],
    ["connect: Connection timed out", "passing"],
    ["fatal: Unable to create '.git/index.lock': File exists.", "passing"],
    ["Error: database is locked", "passing"],
    ["cache not found\nrequest timed out", "passing"],
    ["timed out, retrying\nerror: 404", "permanent"],
    ["syntax error at line 404", undefined],
    ["503 rows differ", undefined],
  ])
    it(`takes ${JSON.stringify(output)} as ${kind}`, () => assert.equal(lastingOf(output), kind));

  const RETRY =
    '"./call.sh acme" hit a passing failure -> make the same call again, after a short wait, before giving up';
  const GIVE_UP = '"./call.sh acme" hit a passing failure -> do not retry it; take another way';
  for (const [name, rules, calls, expected] of [
    ["advises a retry after a passing failure", [], [busy()], RETRY],
    ["advises one below the limit", [counterRule({ limit: 2 })], [busy()], RETRY],
    [
      "advises one at another key's limit",
      [counterRule({ limit: 2 })],
      [busy("./call.sh b"), busy("./call.sh b"), busy()],
      RETRY,
    ],
    ...["block", "ask", "warn"].map((atLimit) => [
      `advises none at a limit that would ${atLimit}`,
      [counterRule({ limit: 2, atLimit })],
      [busy(), busy()],
      GIVE_UP,
    ]),
    ["advises none at a limit with no keys", [counterRule({ limit: 1, by: undefined })], [busy()], GIVE_UP],
    ["advises none against an alert", [], [busy(), busy(), busy()], GIVE_UP],
    ["says nothing once the call has worked", [], [busy(), command("./call.sh acme")], undefined],
    [
      "advises none after a permanent failure",
      [],
      [command("get", { exit: 1, output: "error: 404" })],
      '"get" hit a permanent failure -> do not retry it; take another way',
    ],
  ]) {
    it(name, () => {
      const chat = startSimulated();
      chat.observe(rulesReading(...rules));
      chat.turn(...calls);
      assert.equal(chat.line("persistence"), expected);
      chat.reply([command("ls")]);
      assert.equal(chat.line("persistence"), undefined);
    });
  }

  for (const [found, expected] of [
    [[0], undefined],
    [[0, 0], "2 searches in a row found nothing -> do not give up yet; try other words or a wider scope"],
    [[0, 1, 0], undefined],
    [[0, 0, 0, 0, 0, 0], "6 searches in a row found nothing -> it may not exist; say what you tried"],
  ]) {
    it(`reads searches that found ${found}`, () => {
      const chat = startSimulated();
      found.forEach((count, index) => chat.turn(search(`word${index}`, Array(count).fill("a:1: word"))));
      assert.equal(chat.line("persistence"), expected);
    });
  }

  const WHY = "-> this is unusual; make a call that finds out why before you go on";
  for (const [name, runs, expected] of [
    [
      "far slower than usual",
      [{ ms: 500 }, { ms: 400 }, { ms: 600 }, { ms: 5000 }],
      `"sync" took 5.0s, usually 0.5s ${WHY}`,
    ],
    [
      "far slower than its one earlier run",
      [{ ms: 500 }, { ms: 5000 }],
      `"sync" took 5.0s, before 0.5s ${WHY}`,
    ],
    ["slow the first time", [{ ms: 50_000 }], undefined],
    ["ten times slower but still quick", [{ ms: 20 }, { ms: 200 }], undefined],
    [
      "instant and silent, after output",
      [{ ms: 900 }, { ms: 10, output: "" }],
      '"sync" succeeded at once with no output, where it had output before -> confirm that it did its work',
    ],
    ["always silent", [{ output: "" }, { output: "" }], undefined],
    ["silent after its usual time", [{ ms: 900 }, { ms: 900, output: "" }], undefined],
  ]) {
    it(`reads a call that is ${name}`, () => {
      const chat = startSimulated();
      for (const outcome of runs) chat.turn(command("sync", outcome));
      assert.equal(chat.line("vigilance"), expected);
    });
  }
});
