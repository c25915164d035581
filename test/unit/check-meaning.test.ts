import assert from "node:assert/strict";
import { call, calls, edit, run, todos } from "../support/model-server";
import { checkLines, MENDED, NODE_PROJECT, playInProject } from "../support/node-project";
import { cleanUp } from "../support/scratch";
import { GIT, repositoryOf } from "../support/git";
import { PROJECT, SUITE, SUITE_KEY } from "../support/status-steps";

const mend = edit("tax.js", "= 1", "= 0");
const complete = (verify) => todos(["A", "completed", verify]);
const titles = (agent) => checkLines(agent).map((line) => line.replace(/(: \w+).*/, "$1"));
/** The only todo, as it is counted or listed. */
const todoOf = (agent) => agent.line("todos").replace(/^[01]\/1 completed(; |\n {2}1 )/, "");

describe("a later run", () => {
  afterEach(cleanUp);

  for (const [earlier, later, expected] of [
    ["npm test", "node --test --test-reporter=spec", []],
    ["node --test cart.test.js", "npm test", []],
    ["node cart.test.js", "npm test", []],
    ["failed=0; node --test || failed=1", "npm test", []],
    ["node cart.test.js", "node twin.js", ['"node cart.test.js": failed']],
    ["npm test", "node --test --test-name-pattern=cart", ['"npm test": failed']],
    ["npm test", "node --test --test-name-pattern=tax", ['"npm test": failed']],
    ["npm test", "node other.js", ['"npm test": failed']],
  ]) {
    it(`of ${later} ${expected.length > 0 ? "leaves" : "clears"} a failure of ${earlier}`, async () => {
      const files = {
        "twin.js": NODE_PROJECT["cart.test.js"],
        "other.js": 'for (const name of "abc") require("node:test").test(name, () => {});',
      };
      const agent = await playInProject([calls(run(earlier), mend, run(later))], files);
      assert.deepEqual(titles(agent), [`"${later}": passed`, ...expected]);
    });
  }

  it("of the whole suite that fails takes the place of an outdated part", async () => {
    const agent = await playInProject([
      calls(run("node --test cart.test.js"), edit("cart.test.js", "on zero", "on nothing"), run("npm test")),
    ]);
    assert.deepEqual(titles(agent), ['"npm test": failed']);
  });

  it("on stashed content clears no failure of the present one", async () => {
    const root = repositoryOf({ ...NODE_PROJECT, ...MENDED });
    const agent = await playInProject(
      [calls(run("node --test"), run(`${GIT} stash; node --test --test-reporter=spec; git stash pop`))],
      {},
      { root },
    );
    assert.deepEqual(titles(agent), ['"node --test --test-reporter=spec": stale', '"node --test": failed']);
  });

  it("of another spelling keeps a todo verified, or shows that it fails", async () => {
    const again = [edit("tax.js", ";", "; "), run("node --test")];
    assert.equal(todoOf(await playInProject([calls(complete("npm test"), ...again)], MENDED)), "1 verified");
    const broken = [edit("tax.js", "0", "2"), run("node --test")];
    assert.equal(
      todoOf(await playInProject([calls(complete("npm test"), ...broken)], MENDED)),
      'completed "A" (verify now fails)',
    );
  });
});

describe("verified", () => {
  afterEach(cleanUp);

  for (const verify of [
    'node --test 2>&1 | grep -E "pass|fail"',
    "node --test || make build",
    "node cart.test.js; git --version",
    'bash -c "node --test | tail -5"',
    "node --test | grep -q pass",
    "! node --test",
    "node --test & wait",
    "node --test --test-name-pattern=none",
    "test -f missing; test -f tax.js",
    "false; test -f tax.js",
    'bash -c "cd $PWD && node --test | grep pass"',
    "bash <<E\nnode --test | tail -1\nE",
    'eval "node --test | tail -1"; test -f tax.js',
    "sh -c 'exit 1' x & node -e 'throw 1' & wait; test -f tax.js",
    "if node -e 'throw 1'; then :; fi; test -f tax.js",
  ]) {
    it(`is not said of ${verify} over a failing suite`, async () => {
      const agent = await playInProject([complete(verify)], { Makefile: "build:\n\t@true" });
      assert.equal(todoOf(agent), 'in_progress "A" (verify failed)');
    });
  }

  for (const verify of [
    "echo done",
    "true",
    "make build",
    "node tax.js",
    "node --check cart.test.js",
    "cat tax.js | grep module",
    "node --test &",
  ]) {
    it(`is not said of ${verify}, which holds no test`, async () => {
      const agent = await playInProject([complete(verify)], { Makefile: "build:\n\t@true" });
      assert.match(
        todoOf(agent),
        verify.endsWith("&") ? /verify failed|no test/ : /^1 claimed, as its verify has no test$/,
      );
    });
  }

  for (const verify of [
    "node --test 2>&1 | tail -3",
    "node --test | grep nothing",
    "make build && node cart.test.js",
    "test -f tax.js",
    "[[ -f tax.js ]]",
    "! grep -q TODO tax.js",
    "node -p 'require(`./tax`)' | grep -q 0",
  ]) {
    it(`is said of ${verify}`, async () => {
      const agent = await playInProject([complete(verify)], { ...MENDED, Makefile: "build:\n\t@true" });
      assert.equal(todoOf(agent), "1 verified");
    });
  }

  for (const [between, runs] of [
    [[], 1],
    [[edit("src/a.txt", "one", "1")], 2],
  ]) {
    it(`takes ${runs} in all when ${between.length} files changed since its check passed`, async () => {
      const files = { ...PROJECT, "test.sh": "printf x >> runs.log" };
      const agent = await playInProject(
        [calls(run(SUITE), ...between, complete(`${SUITE} | tail -3`))],
        files,
      );
      assert.deepEqual([todoOf(agent), agent.read("runs.log").length], ["1 verified", runs]);
    });
  }

  for (const [earlier, verify] of [
    [`${SUITE}; rm -r dist`, SUITE],
    [`. ./narrow.sh && ${SUITE}`, SUITE],
    ["node <<E\nrequire('node:test').test('a', () => {})\nE", "node <<E\nthrow 1\nE"],
  ]) {
    it(`does not take the pass of ${JSON.stringify(earlier)} for that of its own command`, async () => {
      const files = { ...PROJECT, "test.sh": 'test "$ONLY" -o -e dist', "narrow.sh": "export ONLY=a" };
      const [first, ...rest] = earlier.split("; ").map((line) => run(line));
      const agent = await playInProject(
        [calls(first, ...rest, complete(verify))],
        rest[0] ? { ...files, "dist/a": "" } : files,
      );
      assert.equal(agent.events("tool_result")[0].facts.checks[0].result, "passed");
      assert.equal(todoOf(agent), 'in_progress "A" (verify failed)');
    });
  }

  it("keeps a finished plan in the next task only while a todo of it is stale", async () => {
    const agent = await playInProject([calls(complete(SUITE), edit("src/a.txt", "one", "1"))], PROJECT);
    await agent.task([run(SUITE), "Done."]);
    assert.match(agent.line("todos", agent.server.requests.at(-2).block), /"A" \(stale\)$/);
    await agent.task(["Done."]);
    assert.equal(agent.line("todos"), undefined);
  });
});

describe("flaky", () => {
  afterEach(cleanUp);

  const BUILT = {
    "test.sh": "test -e dist/app",
    Makefile: "build:\n\tmkdir -p dist; touch dist/app\nlint:\n\t@true",
  };
  const ALTERNATING = { ...BUILT, "test.sh": "mkdir x.log || ! rmdir x.log" };
  for (const [name, files, steps, expected] of [
    ["a build into an ignored folder", BUILT, [run(SUITE), run("make build"), run(SUITE)], "passed"],
    ["a build in its own line", BUILT, [run(`${SUITE} || make build`), run(SUITE)], "passed"],
    [
      "a longer time limit",
      { "test.sh": "sleep 0.3" },
      [run(SUITE, { timeout_s: 0.05 }), run(SUITE)],
      "passed",
    ],
    [
      "activating an environment",
      { "test.sh": 'test "$ENV_NAME"', activate: "export ENV_NAME=a" },
      [run(SUITE), run(`. ./activate && ${SUITE}`)],
      "passed",
    ],
    [
      "nothing but reads and a linter",
      ALTERNATING,
      [run(SUITE), run("ls; make lint"), run(`${SUITE} | tail`)],
      "flaky",
    ],
    ["the same build before each run", ALTERNATING, Array(2).fill(run(`make build && ${SUITE}`)), "flaky"],
  ]) {
    it(`${expected === "flaky" ? "follows" : "does not follow"} ${name}`, async () => {
      const agent = await playInProject([calls(...steps)], { ...PROJECT, ...files });
      assert.match(agent.line(SUITE_KEY), new RegExp(`^${expected} `));
    });
  }
});

describe("a loop alert", () => {
  afterEach(cleanUp);

  const alerts = (agent) => agent.server.requests.filter(({ block }) => block.includes("\nalert: ")).length;
  const printing = (times) => ({
    "bench.sh": `printf x >> n.log; set -- ${times}; shift $(wc -c < n.log); echo "took $1 ms"`,
  });

  for (const [times, isRaised] of [
    ["0 900 450 120 60", false],
    ["0 900 930 880 910", true],
  ]) {
    it(`is ${isRaised ? "" : "not "}raised for a benchmark that prints ${times.slice(2)}`, async () => {
      const agent = await playInProject(Array(4).fill(run("sh bench.sh")), printing(times));
      assert.equal(alerts(agent) > 0, isRaised);
    });
  }

  for (const [name, between, isRaised] of [
    ["each of six commits", (n) => run(`${GIT} commit -q --allow-empty -m step${n}`), false],
    ["nothing but a look around", (n) => call("search", { pattern: `word${n}` }), true],
  ]) {
    it(`is ${isRaised ? "" : "not "}raised for the suite after ${name}`, async () => {
      const steps = [1, 2, 3, 4, 5, 6].slice(0, isRaised ? 3 : 6).map((n) => calls(between(n), run(SUITE)));
      const agent = await playInProject(steps, {}, { root: repositoryOf(PROJECT) });
      assert.equal(alerts(agent) > 0, isRaised);
    });
  }
});
