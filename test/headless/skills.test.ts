import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { skeletonOf } from "../../src/skills/skeleton";
import { run } from "../support/model-server";
import { cleanUp, writeFiles } from "../support/scratch";
import { skill, skillFiles, use } from "../support/skills";
import { startTally } from "../support/tally-process";

const files = {
  ...skillFiles(".skills", { money: "Use when a total is rounded wrongly. Not for tax rates." }),
  ".skills/money/routing.yaml": "should:\n  - The total is a cent off\nshould_not:\n  - Raise the VAT\n",
};

describe("tally skills", () => {
  afterEach(cleanUp);

  it("lists skills from every source, and exits 1 only for an error", async () => {
    const tally = await startTally([], { files });
    writeFiles(tally.home, skillFiles(".claude/skills", { money: "Use for: cents" }));
    const listed = await tally.command(["skills"]);
    assert.equal(listed.code, 0);
    assert.match(listed.stdout, /^money \(personal\) ~.*\n.*\n {2}shadowed by .skills\/money\/SKILL.md\n/m);
    assert.match(
      listed.stdout,
      /^ {2}~\/.claude\/skills\/money\/SKILL.md:3:14: warning: .* \[yaml-quote\]$/m,
    );
    assert.match(listed.stdout, /\(bundled\)/);

    writeFiles(tally.root, {
      ".skills/bad/SKILL.md": skill("name: bad"),
      ".skills/money/routing.yaml": "shuold: [a]",
    });
    const { code, stdout } = await tally.command(["skills", "--json", "--workspace", tally.root]);
    const [bad, money, shadowed] = JSON.parse(stdout);
    assert.equal(code, 1);
    assert.deepEqual(
      [bad.name, bad.path, bad.loaded],
      ["bad", join(tally.root, ".skills/bad/SKILL.md"), false],
    );
    assert.match(bad.problems[0].message, /needs a description/);
    assert.deepEqual(
      [money.loaded, money.problems.map(({ rule, line }) => [rule, line])],
      [true, [["routing", 1]]],
    );
    assert.deepEqual(
      [shadowed.description, shadowed.loaded, shadowed.state],
      ["Use for: cents", false, "shadowed"],
    );
  });

  it("prints what a problem quotes without escapes", async () => {
    const tally = await startTally([], {
      files: { ...files, ".skills/money/routing.yaml": "<should>: [a]" },
    });
    assert.match((await tally.command(["skills"])).stdout, /Unknown key "<should>"/);
  });

  it("names the skills that lie deeper than --folder, and passes over a page about skills", async () => {
    const tally = await startTally([], {
      files: {
        ...skillFiles("plugins/db/skills", { tune: "Use for slow SQL." }),
        "docs/skills.md": "# Skills",
      },
    });
    const { stdout } = await tally.command(["skills", "--folder", "."]);
    assert.match(stdout, /^tune \(workspace, not loaded\) plugins\/db\/skills\/tune\/SKILL.md\n.*too deep/);
    assert.match(stdout, /0 of 1 skill loaded/);
  });

  it("runs the workspace's routing tests, and exits 1 when a case fails", async () => {
    const steps = [use("money"), "No.", use("money"), run("touch ran"), use("money"), use("money")];
    const tally = await startTally(steps, { files });
    const test = (...flags) => tally.command(["skills", "test", "--base-url", tally.server.url, ...flags]);
    const passing = JSON.parse((await test("--repeat", "1", "--json")).stdout);
    assert.deepEqual([passing.passed, passing.cases.map(({ triggered }) => triggered)], [true, [1, 0]]);
    const { code, stdout } = await test("money", "--repeat", "2");
    assert.equal(code, 1);
    assert.match(
      stdout,
      /FAIL {2}should "The total is a cent off": triggered 1\/2; instead: tool "run_command" 1\n/,
    );
    assert.match(stdout, /0 of 2 cases passed on .*; 4 requests, \d+ tokens in, 80 out/);
    assert.ok(!existsSync(join(tally.root, "ran")) && !existsSync(join(tally.home, ".tally")));
  });

  it("routes with the catalog that a chat in the given window would have", async () => {
    const long = {
      long: "Use when totals differ. ".repeat(40),
      longer: "Use when rates differ. ".repeat(40),
    };
    const tally = await startTally(Array(4).fill("No."), {
      files: { ...files, ...skillFiles(".skills", long) },
    });
    for (const size of ["200k", "16k"])
      await tally.command([
        "skills",
        "test",
        "--base-url",
        tally.server.url,
        "--repeat",
        "1",
        "--context-window",
        size,
      ]);
    assert.deepEqual(
      tally.server.requests.map(({ raw }) => raw.includes(long.long.trim())),
      [true, true, false, false],
    );
  });

  it("refuses bad input before any request", async () => {
    const tally = await startTally([], {
      files: {
        ...files,
        ...skillFiles(".skills", { tax: "Rates" }),
        ".skills/tax/routing.yaml": "version: 9",
        ".skills/unwritten/SKILL.md": skeletonOf("unwritten")["SKILL.md"],
        ".skills/unwritten/routing.yaml": skeletonOf("unwritten")["routing.yaml"],
      },
    });
    const test = ["skills", "test", "--base-url", tally.server.url];
    const refusals = [
      [["skills", "--folder", "skils"], /--folder: .*skils is not a folder/],
      [["skills", "lint"], /tally skills test/],
      [[...test, "mony"], /Did you mean "money"/],
      [[...test, "--repeat", "0"], /--repeat/],
      [[...test, "unwritten"], /routing.yaml:4:5: Replace this with a request/],
      [test, /tax\/routing.yaml:1:10: This Tally reads version 1/],
    ].map(async ([args, cause]) => {
      const { code, stderr } = await tally.command(args);
      assert.deepEqual([code, cause.test(stderr)], [2, true], stderr);
    });
    await Promise.all(refusals);
    assert.equal(tally.server.requests.length, 0);
  });

  it("starts a skill by /name in tally run", async () => {
    const tally = await startTally(["Done."], { files });
    const start = (prompt) => tally.command(["run", prompt, "--base-url", tally.server.url]);
    const partial = await start("/mo");
    assert.deepEqual([partial.code, /Try \/money, \/model\./.test(partial.stderr)], [2, true]);
    assert.equal((await start("/money cart.js")).code, 0);
    assert.match(tally.server.requests[0].raw, /BODY of .skills\/money\\n\\nArguments: cart.js/);
  });
});
