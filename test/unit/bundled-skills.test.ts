import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { discoverSkills } from "../../src/skills/discover";
import { lintSkill } from "../../src/skills/lint";
import { loadRouting } from "../../src/skills/routing-file";
import { BUNDLED } from "../../src/skills/settings";
import { cleanUp, scratchFolder } from "../support/scratch";

describe("the bundled skills", () => {
  afterEach(cleanUp);

  it("lint clean beside the example's, with short descriptions and routing tests of both kinds", async () => {
    const all = await discoverSkills({
      workspace: { roots: [resolve("examples/cart")], trusted: true },
      settings: { folders: [".skills", BUNDLED], disabled: [] },
      installFolder: resolve("."),
    });
    assert.deepEqual(
      all.map(({ name }) => name),
      ["money", "fix-failing-test", "review-change", "write-skill"],
    );
    for (const skill of all) {
      // A bundled skill is spared the hint about overlap.
      assert.deepEqual(await lintSkill({ ...skill, source: "workspace" }, all), [], skill.name);
      assert.ok(Buffer.byteLength(skill.description) <= 250, skill.name);
      const { cases, problems } = await loadRouting(skill);
      assert.deepEqual(
        [problems, [...new Set(cases.map(({ expect }) => expect))]],
        [[], ["should", "should_not"]],
      );
    }
  });

  describe("repeat.mjs", () => {
    const script = resolve("skills/fix-failing-test/scripts/repeat.mjs");
    const repeat = (cwd, ...args) =>
      spawnSync(process.execPath, [script, ...args], { cwd, encoding: "utf8" });
    const FLAKY = `const fs = require("fs");
      fs.appendFileSync("runs", "x");
      const run = fs.readFileSync("runs").length;
      console.error("-".repeat(9000) + "output of run " + run);
      process.exitCode = run % 2 ? 0 : 3;`;

    it("counts the failures, and shows the end of the first one only", () => {
      const root = scratchFolder({ "flaky.js": FLAKY });
      const { status, stdout } = repeat(root, "4", `"${process.execPath}" flaky.js`);
      assert.deepEqual([status, readFileSync(join(root, "runs"), "utf8")], [1, "xxxx"]);
      assert.deepEqual(stdout.match(/Run \d.*|output of run \d|\d of \d.*/g), [
        "Run 2 failed (exit 3).",
        "output of run 2",
        "Run 4 failed (exit 3).",
        "2 of 4 runs failed.",
      ]);
      assert.ok(stdout.length < 4200);
    });

    it("exits 0 when every run passes, and 2 with its usage on bad input", () => {
      const root = scratchFolder();
      const { status, stdout } = repeat(root, "2", "exit 0");
      assert.deepEqual([status, stdout], [0, "0 of 2 runs failed.\n"]);
      for (const args of [[], ["0", "exit 0"], ["2", "exit", "0"]]) {
        const refused = repeat(root, ...args);
        assert.deepEqual([refused.status, refused.stderr.slice(0, 6)], [2, "Usage:"]);
      }
    });
  });
});
