import assert from "node:assert/strict";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { MAIN_AGENT } from "../../src/agent/profile";
import { auditTurns } from "../../src/audit/audit";
import { reportOf } from "../../src/audit/report";
import { receiptAsMarkdown, receiptAsText } from "../../src/block/receipt-text";
import { keepChanges } from "../../src/undo/changes";
import { assertSound, startAgent } from "../support/agent";
import { repositoryOf } from "../support/git";
import { calls, run, todos, write } from "../support/model-server";
import { cleanUp, scratchFolder, setVariables, until } from "../support/scratch";
import { finish, goOn, shopIn } from "../support/shop";

const shop = shopIn("JavaScript");
const FAILING = { ...shop.files, ...shop.withFailure };
const RULES = ".tally/status.yaml";
const trials = (agent) => agent.events("proof_start").map(({ command, on }) => `${command} on ${on}`);
const gaps = ({ missing }) => missing.map(({ on, gap, offered }) => [on, gap, offered]);
const withScript = (test) => ({
  "package.json": JSON.stringify({ scripts: { test, build: "mkdir -p dist; cp cart.js dist" } }),
});

describe("a receipt", () => {
  afterEach(cleanUp);

  it("reads as a few lines, and as Markdown", async () => {
    const steps = [
      run("npm test"),
      shop.mendTax,
      shop.addTest(shop.test("on `ten` <b>", "tax(10)", 1.5)),
      todos(["Write *docs*", "pending"]),
    ];
    const { receipt } = await finish({ ...shop.files, ...shop.withBug }, steps);
    assert.deepEqual(receiptAsText(receipt).split("\n"), [
      "Verified   2 files changed (+4 −1)",
      "npm test   4 passed, on the final files",
      'fixed      "zero"',
      'new        1 test that fails without the change: "on `ten` \\u003cb>"',
      "open       Write *docs*",
    ]);
    assert.match(
      receiptAsMarkdown(receipt),
      /^\*\*Verified\*\*: 2 files .*`cart.js`[^]*: `` on `ten` <b> ``\n- open: Write \\\*docs\\\*$/,
    );
  });

  it("calls a new test that fails failing, and only an old one broken", async () => {
    const steps = [shop.addTest(shop.test("a new rule", "tax(10)", 9)), shop.breakTotal];
    const agent = await finish(shop.files, steps);
    const { verdict, tests } = agent.receipt;
    assert.deepEqual([verdict, tests.broken, tests.failing], ["failing", ["total"], ["a new rule"]]);
    assert.match(agent.events("notice").at(-1).text, /began: "total"; new, and failing: "a new rule"/);
  });

  it("leaves out a failed check whose scratch file is gone", async () => {
    const scratch = write("try.test.js", shop.head.replace("..", ".") + shop.test("try", "tax(0)", 0));
    const steps = [scratch, run("node --test try.test.js"), run("rm try.test.js"), shop.reorder];
    const { verdict, checks } = (await finish(shop.files, steps)).receipt;
    assert.deepEqual([verdict, checks.map(({ command }) => command)], ["verified", ["npm test"]]);
  });

  it("covers an edit, a question and its answer as one piece of work", async () => {
    const agent = await finish(shop.files, [shop.reorder], { settings: { approval: "edits" } });
    assert.deepEqual(
      [agent.receipt.verdict, gaps(agent.receipt), agent.events("ask")],
      ["unverified", [["final", "needs approval", true]], []],
    );
    await agent.reopen();
    agent.settings.approval = "all";
    const { receipt } = await goOn(agent, [run("npm test")]);
    assert.deepEqual(
      [receipt.verdict, receipt.files],
      ["verified", [{ path: "cart.js", change: "changed", added: 1, removed: 1 }]],
    );
    assert.equal((await goOn(agent, [])).receipt.verdict, "nothing_to_check");
  });

  it("makes the runs that it offers when the user asks", async () => {
    const agent = await finish(FAILING, [shop.reorder], { settings: { approval: "edits" } });
    const { verdict } = await agent.chat.prove(["npm test"]);
    assert.deepEqual([verdict, trials(agent)], ["no_worse", ["npm test on final", "npm test on old"]]);
    assertSound(agent.file, agent.server);
    assert.equal((await goOn(agent, [])).receipt.verdict, "nothing_to_check");
  });

  it("asks for review until the user keeps the weakened test", async () => {
    const agent = await finish(shop.files, [shop.change(shop.tests, shop.total, "")]);
    assert.equal(
      agent.line("weakened"),
      '"test/cart.test.js" 1 test removed -> undo it, or tell the user why',
    );
    assert.equal((await goOn(agent, [shop.reorder])).receipt.verdict, "review");
    await keepChanges(agent.chat, [join(agent.root, shop.tests)]);
    assert.equal((await goOn(agent, [shop.mendTax])).receipt.verdict, "verified");
  });

  for (const [name, files, steps, verdict, what] of [
    [
      "the test script is emptied",
      {},
      [shop.breakTotal, shop.change("package.json", "node --test", "true")],
      "review",
      "test script changed",
    ],
    [
      "a test file moves out of the runner's sight",
      { ...withScript("node --test test/*.js"), [shop.otherTests]: shop.head + shop.tax },
      [run("mkdir test/old; mv test/more.test.js test/old")],
      "review",
      "1 test fewer ran",
    ],
    [
      "the project has no tests until the agent writes some",
      { "package.json": "{}" },
      [shop.change("package.json", "{}", shop.files["package.json"]), run("npm test")],
      "unverified",
    ],
    [
      "a required check fails beside a passing suite",
      {
        [RULES]: "checks:\n  - { name: tidy, command: sh tidy.sh, required: yes }",
        "tidy.sh": "! grep -q 'b + a' cart.js",
      },
      [shop.reorder, run("npm test")],
      "failing",
    ],
    [
      "the agent drops a required check",
      {
        [RULES]: "checks:\n  - { name: all, command: make a && npm test, required: true }",
        Makefile: "a:\n\t@true",
      },
      [shop.reorder, run(`rm ${RULES}`)],
      "review",
      "checks changed",
    ],
    [
      "the suite is flaky",
      withScript("mkdir x.log || ! rmdir x.log"),
      [shop.reorder, run("npm test"), run("npm test")],
      "unverified",
    ],
    [
      "the code makes a test skip itself",
      {
        [shop.otherTests]: `${shop.head}test("big", { skip: total(2, 3) < 0 || require("../cart").off }, () => {});`,
      },
      [run("echo 'exports.off = true;' >> cart.js")],
      "review",
      "1 test fewer ran",
    ],
    [
      "a failing suite also rewrites a file",
      { ...withScript("echo $$ > seen.json; node --test"), "seen.json": "" },
      [shop.breakTotal],
      "failing",
    ],
    ["the runner is not installed", withScript("no-such-runner"), [shop.reorder], "unverified"],
    [
      "a linter's old failure hides the tests",
      withScript("sh lint.sh && node --test"),
      [shop.breakTotal],
      "unverified",
    ],
  ]) {
    it(`is ${verdict} when ${name}`, async () => {
      const { receipt } = await finish({ ...shop.files, ...files }, steps);
      assert.deepEqual(
        [receipt.verdict, receipt.weakened[0]?.what],
        [verdict, what],
        JSON.stringify(receipt),
      );
    });
  }

  for (const [edit, verdict, broken] of [
    ["// A remark.\n", "no_worse", []],
    [
      "const other: string = 2;\n",
      "failing",
      ["a.ts: TS2322: Type 'number' is not assignable to type 'string'."],
    ],
  ]) {
    it(`is ${verdict} when ${edit.trim()} goes above an old type error`, async () => {
      const old = 'const one: number = "";\n';
      const tsc = `${require.resolve("typescript/bin/tsc")} --noEmit --lib es5 a.ts`;
      const { receipt } = await finish({ ...shop.files, "a.ts": old }, [
        shop.change("a.ts", old, edit + old),
        run(tsc),
      ]);
      assert.deepEqual(
        [receipt.verdict, receipt.tests.broken, receipt.tests.alreadyFailing.length],
        [verdict, broken, 1],
      );
    });
  }

  it("says that new tests do not load without the change, which proves nothing", async () => {
    const test = `${shop.head}require("../vat");\n${shop.test("vat", "total(1, 1)", 2)}`;
    const { receipt } = await finish(shop.files, [write("vat.js", ""), write(shop.otherTests, test)]);
    assert.deepEqual(
      [receipt.tests.proving, receipt.tests.notProving, receipt.tests.notLoading],
      [[], [], ["vat"]],
    );
  });

  it("does not call a new test idle that the suite does not find", async () => {
    const steps = [shop.mendTax, write("test/unit/a.test.js", shop.head + shop.zero)];
    const { receipt } = await finish({ ...shop.files, ...withScript("node --test test/*.test.js") }, steps);
    assert.deepEqual([receipt.tests.notProving, receipt.tests.untried], [[], ["zero"]]);
  });

  it("does not take one test for another of its name", async () => {
    const files = { ...shop.files, [shop.otherTests]: shop.head + shop.zero.replace("zero", "total") };
    const { receipt } = await finish(files, [shop.mendTax, shop.breakTotal]);
    assert.deepEqual([receipt.verdict, receipt.tests.broken], ["failing", ["total"]]);
  });

  it("has nothing to check once the agent has taken back what failed", async () => {
    const agent = await finish(shop.files, [shop.breakTotal]);
    assert.equal((await goOn(agent, [run("git checkout cart.js")])).receipt.verdict, "nothing_to_check");
  });

  it("is unverified, with no file changed, when the project's tests could not start in an earlier task", async () => {
    const scripts = { test: "node runner.js", lint: "node linter.js" };
    const files = { ...shop.files, "package.json": JSON.stringify({ scripts }) };
    const agent = await finish(files, [run("npm test")]);
    assert.equal(agent.receipt.verdict, "unverified");
    assert.equal((await goOn(agent, [run("npm run lint")])).receipt.verdict, "unverified");
  });

  it("takes up unproven work again when a rewind brings it back", async () => {
    const agent = await finish(shop.files, [shop.breakTotal]);
    assert.equal((await goOn(agent, [shop.change("cart.js", "a - b", "b + a")])).receipt.verdict, "verified");
    await goOn(agent, []);
    await agent.rewind(1);
    const { receipt } = await goOn(agent, [run("echo >> cart.js")]);
    assert.deepEqual([receipt.verdict, receipt.tests.broken], ["failing", ["total"]]);
  });

  it("marks a job that began before the latest edit", async () => {
    const agent = await finish(shop.files, [run("sleep 60", { background: true }), shop.reorder]);
    assert.match(agent.line("jobs"), /\(started before the latest edit\)$/);
    assert.deepEqual([agent.receipt.verdict, agent.receipt.oldJobs], ["verified", ["sleep 60"]]);
  });

  it("fails its audit when its verdict or its evidence is changed", async () => {
    const { chat } = await finish(shop.files, [shop.breakTotal]);
    const driftWith = (from, to) =>
      reportOf(auditTurns(JSON.parse(JSON.stringify(chat.events).replaceAll(from, to))), undefined).drift.map(
        ({ key }) => key,
      );
    assert.deepEqual(driftWith('"verdict":"failing"', '"verdict":"verified"'), ["receipt"]);
    assert.ok(driftWith('"on":"old"', '"on":"old with new tests"').includes("receipt"));
  });
});

describe("Tally's own run", () => {
  afterEach(cleanUp);

  const prose = write("README.md", "Words.");
  for (const [name, steps, options, missing] of [
    ["when the suite has a result", [shop.reorder, run("node --test | tail -1")], {}, []],
    ["for prose", [prose], {}, [["final", undefined, true]]],
    [
      "when it is turned off",
      [shop.reorder],
      { settings: { runsChecks: false } },
      [["final", "turned off", true]],
    ],
    [
      "for another kind of agent",
      [shop.reorder],
      { profile: { ...MAIN_AGENT, proves: false } },
      [["final", undefined, true]],
    ],
    [
      "beside a run in the background",
      [shop.reorder, run("sleep 60; npm test", { background: true })],
      {},
      [["final", "job", true]],
    ],
  ]) {
    it(`is not made ${name}`, async () => {
      const agent = await finish(shop.files, steps, options);
      assert.deepEqual([trials(agent), gaps(agent.receipt)], [[], missing]);
    });
  }

  it("is not made past a limit", async () => {
    const rules =
      "counters:\n  - { name: runs, tool: run_command, match: { command: '^npm test' }, limit: 0 }";
    const agent = await finish({ ...shop.files, [RULES]: rules }, [shop.reorder]);
    assert.deepEqual(gaps(agent.receipt), [["final", "needs approval", true]]);
  });

  for (const [action, reason] of [
    ["skipProof", "done"],
    ["stop", "stopped"],
  ]) {
    it(`ends at ${action}, and the task is then ${reason}`, async () => {
      const agent = await startAgent({
        root: repositoryOf({ ...shop.files, ...withScript("touch began.log; sleep 60") }),
      });
      void until(() => existsSync(join(agent.root, "began.log"))).then(() => agent.chat[action]());
      const end = await agent.task([calls(shop.reorder), "Done."]);
      assert.deepEqual(
        [end.reason, end.receipt.verdict, gaps(end.receipt)],
        [reason, "unverified", [["final", "skipped", true]]],
      );
    });
  }

  it("has a time limit", async () => {
    const { receipt } = await finish({ ...shop.files, ...withScript("sleep 60") }, [shop.reorder], {
      settings: { verifyTimeoutS: 0.5 },
    });
    assert.deepEqual([receipt.verdict, receipt.checks[0].result], ["unverified", "timed_out"]);
  });

  it("sends the model back once, and takes its mend", async () => {
    const agent = await startAgent({ root: repositoryOf(shop.files) });
    const end = await agent.task([
      calls(shop.breakTotal),
      "Done.",
      shop.change("cart.js", "a - b", "b + a"),
      "Mended.",
    ]);
    assert.deepEqual(
      [end.receipt.verdict, trials(agent)],
      ["verified", ["npm test on final", "npm test on old", "npm test on final"]],
    );
  });

  it("does not send the model back with what it has seen", async () => {
    const agent = await finish(shop.files, [run("npm test"), shop.breakTotal, run("npm test")]);
    assert.deepEqual([agent.receipt.tests.broken, agent.news, trials(agent)], [["total"], [], []]);
  });
});

describe("the run on the old files", () => {
  afterEach(cleanUp);

  const withoutOverlay = () => {
    const bin = scratchFolder({ unshare: "#!/bin/sh\nexit 1\n" });
    chmodSync(join(bin, "unshare"), 0o755);
    setVariables({ PATH: `${bin}:${process.env.PATH}` });
  };

  for (const [name, prepare] of [
    ["where the system allows it", () => {}],
    ["in a copy", withoutOverlay],
  ]) {
    it(`sees the files as they were, as the same user, and keeps its writes, ${name}`, async () => {
      prepare();
      const script = 'echo "$(id -u)" $(ls); test -e new.js || touch stray.log; node --test';
      const agent = await finish({ ...FAILING, ...withScript(script), "gone.js": "" }, [
        write("new.js", ""),
        run("rm gone.js"),
      ]);
      assert.equal(agent.receipt.verdict, "no_worse");
      assert.match(
        agent.events("proof").at(-1).output,
        new RegExp(`^${process.getuid()} cart.js gone.js package.json test$`, "m"),
      );
      assert.deepEqual(
        readdirSync(agent.root).filter((file) => !file.startsWith(".")),
        ["cart.js", "new.js", "package.json", "test"],
      );
    });
  }

  const BUILT = { [shop.tests]: shop.files[shop.tests].replace("../cart", "../dist/cart") };
  for (const [name, files, steps, gap] of [
    ["a lock file has changed", {}, [write("package-lock.json", "{}")], "dependencies"],
    [
      "a package was installed",
      { ".gitignore": "node_modules" },
      [run("mkdir -p node_modules/a")],
      "dependencies",
    ],
    ["the tests use a build that they do not remake", BUILT, [run("npm run build")], "build output"],
    ["a job is running", {}, [run("sleep 60", { background: true })], "job"],
  ]) {
    it(`gives no answer when ${name}`, async () => {
      const { receipt } = await finish({ ...shop.files, ...withScript("node --test"), ...files }, [
        shop.breakTotal,
        ...steps,
      ]);
      assert.deepEqual(
        [receipt.verdict, receipt.tests.failing, receipt.tests.alreadyFailing, gaps(receipt)],
        ["failing", ["total"], [], [["old", gap, gap === "job"]]],
      );
    });
  }

  it("trusts a build that the check remakes", async () => {
    const { receipt } = await finish(
      { ...shop.files, ...BUILT, ...withScript("npm run build && node --test") },
      [shop.breakTotal],
    );
    assert.deepEqual(receipt.tests.broken, ["total"]);
  });

  it("is not made where its output would go through a link to the user's files", async () => {
    const { receipt } = await finish(shop.files, [shop.breakTotal, run(`ln -s ${scratchFolder()} dist`)]);
    assert.deepEqual(gaps(receipt), [["old", "no old files", false]]);
  });

  it("is not made in a copy whose links lead back to the user's files", async () => {
    withoutOverlay();
    const { receipt } = await finish(shop.files, [shop.breakTotal, run('ln -s "$PWD" dist')]);
    assert.deepEqual(gaps(receipt), [["old", "no old files", false]]);
  });
});
