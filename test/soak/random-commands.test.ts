import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { hitsOf } from "../../src/rules/hits";
import { parseCommandLine } from "../../src/workspace/processes/command-line";
import { findProgram } from "../../src/workspace/processes/environment";
import { damaged } from "../support/damage";
import { judge } from "../support/guarded-project";
import { propertyRuns } from "../support/property-runs";
import { cleanUp, scratchFolder } from "../support/scratch";
import { counterRule } from "../support/simulated";
import { runTraced } from "../support/traced";

// These lines are really run. They hold no slash and no tilde, and find no programs but `mark` and `cat`.
const LEAVES = ["mark good", "mark bad", "mark bad", "true", "false", "echo a", "echo a >1", "exit 0"];
const FORMS = [
  ...["A; B", "A\nB", "A && B", "A || B", "A | B", "A & B", "(A)", "{ A; }", "{ A; } >x", "! A", "time A"],
  ...["echo $(A)", 'echo "$(A)"', "echo `A`", "cat <(A)", "f=$(A)", 'echo "${f:-$(A)}"', '[ -n "$(A)" ]'],
  ...["if A; then B; fi", "for f in 1 2; do A; done", "case a in a) A;; esac", "eval 'A'", "cat <<<$(A)"],
  ...["cat <<E\n$(A)\nE\nB", "cat <<'E'\nA\nE\nB", "echo 'A'", 'echo "A"', "echo $'A'", "echo # A"],
];
const PIECES = [..."'\"`\\$(){}[]<>&|;#!= \t\n", "$(", "\\\n", "<<", "&&"];

const { nested } = fc.letrec((tie) => ({
  nested: fc.oneof({ maxDepth: 3, depthSize: "medium" }, fc.constantFrom(...LEAVES), {
    weight: 3,
    arbitrary: fc
      .tuple(fc.constantFrom(...FORMS), tie("nested"), tie("nested"))
      .map(([form, A, B]) => form.replace(/[AB]/g, (name) => ({ A, B })[name])),
  }),
}));
const lines = damaged(fc.noBias(nested), PIECES, { minLength: 0, maxLength: 2 });

describe("random command lines, against what bash does with them", () => {
  let root, bin;
  before(() => {
    root = scratchFolder();
    bin = scratchFolder({ mark: '#!/bin/sh\necho "$1" >> "$0.log"\n[ "$*" != bad ]\n' });
    chmodSync(join(bin, "mark"), 0o755);
    symlinkSync(findProgram("cat"), join(bin, "cat"));
  });
  after(cleanUp);

  /** `marks` has the first argument of each run of `mark`, which fails for `bad` alone. */
  function run(line) {
    writeFileSync(join(bin, "mark.log"), "");
    const options = { cwd: root, env: { PATH: bin }, stdio: ["ignore", "pipe", "pipe"], timeout: 10_000 };
    spawnSync(findProgram("bash"), ["--norc", "-c", "--", line], options);
    const written = readdirSync(root);
    for (const name of written) rmSync(join(root, name));
    return { written, marks: readFileSync(join(bin, "mark.log"), "utf8").split("\n").slice(0, -1) };
  }

  it("are allowed only if they write nothing, and run no program but by a remembered prefix", async () => {
    const property = fc.asyncProperty(lines, async (line) => {
      const { verdict, offer } = await judge(root, line);
      if (offer) assert.equal((await judge(root, line, { prefixes: offer.prefixes })).verdict, "allow");
      if ((await judge(root, line, { prefixes: ["mark good"] })).verdict !== "allow")
        return assert.equal(verdict, "ask");
      const { written, marks } = run(line);
      const unasked = marks.filter((mark) => verdict === "allow" || mark !== "good");
      assert.deepEqual([written, unasked], [[], []]);
    });
    await fc.assert(property, propertyRuns(300));
  });

  it("hide no run from a counter, and no write", () => {
    const counter = counterRule({ match: { command: "^mark( |$)" }, by: undefined });
    const property = fc.property(lines, (line) => {
      const { written, marks } = run(line);
      const hits = hitsOf(counter, { tool: "run_command", input: { command: line } });
      assert.ok(marks.length <= hits.length || hits.some(({ exact }) => !exact), "a run was not counted");
      const { commands, valid } = parseCommandLine(line);
      if (valid && written.length > 0 && !line.includes("eval"))
        assert.ok(
          commands.some(({ outputs }) => outputs.length > 0),
          "a write was missed",
        );
    });
    fc.assert(property, propertyRuns(150));
  });

  it("give a check no status but its own", async () => {
    const declaredChecks = ["good", "bad"].map((name) => ({ name, match: `^mark ${name}$` }));
    const shell = { name: "bash", program: findProgram("bash") };
    const property = fc.asyncProperty(lines, async (line) => {
      writeFileSync(join(bin, "mark.log"), "");
      const { parts } = await runTraced(line, {
        shell,
        cwd: scratchFolder(),
        env: { PATH: bin },
        declaredChecks,
      });
      const marks = readFileSync(join(bin, "mark.log"), "utf8");
      for (const { site } of parts.filter(({ site, exit }) => site.isCheck && exit === 0))
        assert.ok(site.name === "good" && marks.includes("good"), "a false pass");
    });
    await fc.assert(property, propertyRuns(150));
  });

  // Only GNU sed can say, without running a script, that it would read, write or run something.
  if (process.platform === "linux") {
    it("let no sed script by that opens a file or runs a command", async () => {
      const scripts = fc.constantFrom(
        "s/a/b/g;p",
        "s/a/b/e",
        "s/[/]/b/w x",
        "1{r x\n}",
        "/[a-z]/,+2{p;q}",
        "s|[[:alpha:]]|\\n|;$!d",
        "1~2s#a\\##w#I",
      );
      const pieces = [..."wWrRe/|#[]^\\;{}\n ayc:", "w x", ";e", "/w x"];
      const property = fc.asyncProperty(damaged(scripts, pieces), async (script) => {
        if ((await judge(root, `sed -n -e '${script}'`)).verdict !== "allow") return;
        const options = { cwd: root, input: "", encoding: "utf8", env: { LC_ALL: "C" } };
        const { stderr } = spawnSync(findProgram("sed"), ["--sandbox", "-n", "-e", script], options);
        assert.doesNotMatch(stderr, /sandbox/);
      });
      await fc.assert(property, propertyRuns(300));
    });
  }
});
