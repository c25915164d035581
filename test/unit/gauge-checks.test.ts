import assert from "node:assert/strict";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { command, edit as simulatedEdit } from "../../bench/simulated-calls";
import { startAgent } from "../support/agent";
import { call, calls, edit, read, run, write } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { startSimulated } from "../support/simulated";
import { meanwhile, PROJECT, SUITE, SUITE_KEY } from "../support/status-steps";

const FRESH = "passed at turn 1; nothing changed since";
const stale = (what = '"src/a.txt"') =>
  `stale, passed at turn 1; ${what} changed since -> run it again before relying on it`;
const suite = run(SUITE);
const inBackground = run(SUITE, { background: true });
const awaitJob = call("job", { id: 1, action: "read", wait_s: 15 });

/** The check's line after these replies. */
async function lineAfter(files, steps, key = SUITE_KEY) {
  const agent = await startAgent({ files: { ...PROJECT, ".gitignore": "*.log", ...files } });
  const script = [...(typeof steps === "function" ? steps(agent) : steps), "Done."];
  await agent.task(script);
  return agent.line(key);
}

describe("the checks gauge", () => {
  afterEach(cleanUp);

  const failing = { ok: "no" };
  const alternating = { "test.sh": "if [ -e x.log ]; then rm x.log; else touch x.log; exit 1; fi" };
  for (const [name, files, steps, expected] of [
    ["a pass", {}, [suite], FRESH],
    ["a failure", failing, [suite], "failed (exit 1) at turn 1; nothing changed since"],
    [
      "a time-out",
      { "test.sh": "sleep 30" },
      [run(SUITE, { timeout_s: 0.05 })],
      "timed out at turn 1; nothing changed since",
    ],
    [
      "a failure, then an edit",
      failing,
      [suite, edit("ok", "no", "yes")],
      'failed (exit 1) at turn 1; "ok" changed since -> run it again',
    ],
    ["a fix by a tool, all in one reply", failing, [calls(suite, edit("ok", "no", "yes"), suite)], FRESH],
    ["a fix by a command, all in one reply", failing, [calls(suite, run("echo yes > ok"), suite)], FRESH],
    ["a fix in the check's own line", failing, [calls(suite, run(`echo yes > ok; ${SUITE}`))], FRESH],
    ["a pipe", failing, [run(`${SUITE} | tail`)], "failed (exit 1) at turn 1; nothing changed since"],
    [
      "|| true after a failure",
      failing,
      [suite, run(`${SUITE} || true`)],
      "failed (exit 1) at turn 2; nothing changed since",
    ],
    ["a chain that fails after a pass", {}, [run(`${SUITE} && false`)], FRESH],
    [
      "a line that cannot be traced",
      failing,
      [run(`set -v; ${SUITE} | tail`)],
      "unknown, the command line hid its exit code at turn 1 -> run it by itself",
    ],
    [
      "such a line that fails after a pass",
      {},
      [suite, run(`set -v; ${SUITE} && false`)],
      "unknown, passed at turn 1; nothing changed since; a command line that includes it failed at turn 2 -> run it by itself",
    ],
    [
      "a filtered pass after a failure",
      { ...failing, part: "yes" },
      [suite, run(`${SUITE} part`)],
      "failed (exit 1) at turn 1; nothing changed since",
    ],
    [
      "a pass in another folder",
      { ...failing, "sub/test.sh": "" },
      [suite, run(`cd sub && ${SUITE}`), run(SUITE, { cwd: "sub" })],
      "failed (exit 1) at turn 1; nothing changed since",
    ],
    ["an edit by a tool", {}, [suite, edit("src/a.txt", "one", "1")], stale()],
    ["edits by a command", {}, [calls(suite, run("echo 1 > src/a.txt; touch b"))], stale('"b", "src/a.txt"')],
    ["an edit in the check's own line", {}, [run(`${SUITE} && echo 1 > src/a.txt`)], stale()],
    ["an edit by a group in that line", {}, [run(`${SUITE} && { echo 1; } > src/a.txt`)], stale()],
    ["a removal", {}, [suite, run("rm src/a.txt")], stale()],
    [
      "an edit by the user",
      {},
      (agent) => [suite, meanwhile(() => agent.write({ "src/a.txt": "ONE" }))],
      stale(),
    ],
    ["ignored files", {}, [suite, run("touch b.log; mkdir -p node_modules/.cache")], FRESH],
    ["its own new output", { "test.sh": "echo $$ > report" }, [calls(suite, suite)], FRESH],
    [
      "a file that it writes over and did not make",
      { "test.sh": "echo $$ > report", report: "" },
      [suite],
      stale('"report"'),
    ],
    [
      "its own change to a file that the model read",
      { "test.sh": "echo $$ > ok" },
      [calls(read("ok"), suite)],
      stale('"ok"'),
    ],
    [
      "mixed results",
      alternating,
      [suite, suite, suite, suite],
      "flaky (2 passed, 2 failed), last run at turn 4; nothing changed since -> one pass proves nothing; find the cause",
    ],
    ["a background pass", {}, [calls(inBackground, awaitJob)], FRESH],
    [
      "a background failure",
      failing,
      [calls(inBackground, awaitJob)],
      "failed (exit 1) at turn 1; nothing changed since",
    ],
    [
      "an edit during a background run",
      { "test.sh": "until [ -e b ]; do sleep 0.02; done" },
      [calls(inBackground, write("b", ""), awaitJob)],
      stale('"b"'),
    ],
    [
      "a background run that was stopped",
      { "test.sh": "sleep 30" },
      [calls(inBackground, call("job", { id: 1, action: "stop" }))],
      undefined,
    ],
  ])
    it(`reads ${name}`, async () => assert.equal(await lineAfter(files, steps), expected));

  it("names a check's folder", async () => {
    assert.equal(
      await lineAfter({ "sub/test.sh": "" }, [run(SUITE, { cwd: "sub" })], `${SUITE_KEY} in "sub"`),
      FRESH,
    );
  });

  const at = (agent, name) => join(agent.root, name);
  for (const [name, change, expected] of [
    ["nothing", () => {}, FRESH],
    ["an ignored file", (agent) => agent.write({ "a.log": "" }), FRESH],
    ["an edit", (agent) => agent.write({ ok: "YES" }), stale('"ok"')],
    ["a removal", (agent) => rmSync(at(agent, "ok")), stale('"ok"')],
    [
      "an edit and a removal",
      (agent) => (rmSync(at(agent, "ok")), agent.write({ "src/a.txt": "1" })),
      stale('"ok", "src/a.txt"'),
    ],
    [
      "a renamed folder",
      (agent) => renameSync(at(agent, "src"), at(agent, "lib")),
      stale('"lib/a.txt", "src/a.txt"'),
    ],
  ]) {
    it(`sees ${name} from while the chat was closed`, async () => {
      const agent = await startAgent({ files: { ...PROJECT, ".gitignore": "*.log" } });
      await agent.task([suite, meanwhile(() => {}, "Done.")]);
      await agent.reopen();
      change(agent);
      await agent.task(["Done."]);
      assert.equal(agent.line(SUITE_KEY), expected);
    });
  }

  for (const [readAt, expected] of [
    [undefined, "unknown, passed at turn 1; file changes since are unknown, as the scan is not done"],
    [-5050, "unknown, passed at turn 1; file changes since are unknown, as the scan is not done"],
    [-3000, "passed at turn 1; nothing changed since (as of 3.0s ago)"],
  ]) {
    it(`claims no more than a scan from ${readAt} can show`, () => {
      const chat = startSimulated();
      chat.turn(command("npm test"));
      chat.wait(5000);
      assert.equal(
        chat.line('check "npm test"', [{ probe: "files", readAt: readAt && chat.now() + readAt }]),
        expected,
      );
    });
  }

  it("keeps an old failure in view among many passes", () => {
    const chat = startSimulated();
    chat.turn(
      command("npm test", { exit: 1 }),
      ...[..."abcdefg"].map((name) => command(`npm test -- ${name}`)),
    );
    assert.match(chat.block(), /\ncheck "npm test": failed[^]*\nother_checks: 3; 0 not passing\n/);
  });

  for (const [earlier, exit, later, isAskedFor] of [
    ["python3 -m pytest -q", 1, "pytest -v", false],
    ["pytest test_a.py::b -xvs", 0, "pytest", false],
    ["pytest a.py::b", 0, "pytest", true],
    ["npx vitest run cart", 0, "npx vitest run", false],
    ["npm test -- -g cart", 0, "npm test", false],
    ["npm test", 1, "npm test -- -g cart", true],
    ["npm test", 0, "npm test -- -g cart", true],
    ["pytest integration", 1, "pytest", true],
    ["python3.9 -m pytest", 1, "python3.12 -m pytest", true],
    ["make test", 0, "make", true],
    ["npm run lint", 0, "npm test", true],
  ]) {
    it(`${isAskedFor ? "still asks" : "no longer asks"} for ${earlier} (exit ${exit}) once ${later} passes`, () => {
      const chat = startSimulated();
      chat.turn(command(earlier, { exit }));
      chat.turn(simulatedEdit("a.ts"));
      chat.turn(command(later));
      assert.match(
        chat.line(`check "${earlier}"`) ?? "no line",
        isAskedFor ? /-> run it again/ : /^no line$/,
      );
    });
  }
});
