import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { findProgram } from "../../src/workspace/processes/environment";
import { argumentsFor } from "../../src/workspace/processes/shell";
import { propertyRuns } from "../support/property-runs";
import { cleanUp, scratchFolder } from "../support/scratch";
import { runTraced } from "../support/traced";

/** `mark N` prints a line, notes that it ran, and exits with N. */
const MARK = '#!/bin/sh\necho "$1" >> "$LOG"\necho "mark $*"\nexit "$1"\n';
const LEAVES = [
  ...["mark 0", "mark 0", "mark 1", "mark 3", "V=x mark 0", "mark 2 >out", "mark 0 >&2", 'mark 0 "$?" "$V"'],
  ...["true", "false", 'echo "$? $#"', "V=1", "cd sub", "exit", "exit 4", "set -e", "set -u", "printf @"],
  ...[
    "trap 'echo bye $?' EXIT",
    "read -r line",
    "test -e out",
    "mark 1 # a remark\n:",
    "mark 0 <<E\n$V\nE\n:",
  ],
];
// Each reader takes all of its input, and each job is waited for, or two plain runs could differ.
const FORMS = [
  ...[
    "A; B",
    "A; B",
    "A\nB",
    "A && B",
    "A || B",
    "A | cat",
    "A | tail -n 1",
    "A | head -n 999",
    "A 2>&1 | grep mark",
    "A | { cat; B; }",
  ],
  ...[
    "( A )",
    "{ A; }",
    "{ A; } >all",
    "! { A; }",
    "{ A; } & wait",
    "V=$(A)",
    'echo "$(A)" $?',
    "eval 'false'; A",
  ],
  ...[
    "if A; then B; else echo $?; fi",
    "for f in 1 2; do A; done",
    "n=; while [ -z $n ]; do n=1; A; break; done",
    "case a in a) A;; esac",
  ],
  ...[
    "f() { A; }; f; echo $?",
    "for f in 0 1; do mark $f || continue; A; done",
    "sh -c 'mark 1 | cat; mark 2'; A",
  ],
];
const ONLY = {
  bash: [
    "set -o pipefail",
    "echo ${PIPESTATUS[*]}",
    "trap 'echo err $?' ERR",
    "[[ -e out ]]",
    "mark 0 a; echo $_",
  ],
  zsh: ["set -o pipefail", "echo $pipestatus", "[[ -e out ]]"],
  sh: [],
};

function linesOf(leaves) {
  const { line } = fc.letrec((tie) => ({
    line: fc.oneof({ maxDepth: 3, depthSize: "medium" }, fc.constantFrom(...leaves), {
      weight: 4,
      arbitrary: fc
        .tuple(fc.constantFrom(...FORMS), tie("line"), tie("line"))
        .map(([form, A, B]) => form.replace(/\b[AB]\b/g, (name) => ({ A, B })[name])),
    }),
  }));
  return fc.noBias(fc.tuple(line, line).map((both) => [":", ...both].join("; ")));
}

for (const [name, own] of Object.entries(ONLY)) {
  describe(`a traced line in ${name}`, function () {
    this.timeout(120_000);
    after(cleanUp);

    it("keeps the line numbers in the shell's messages", async () => {
      const options = { shell: { name, program: findProgram(name) }, cwd: scratchFolder(), env: process.env };
      const { output, isTraced } = await runTraced("sh -c : | tail\n\nno-such-program", options);
      assert.deepEqual([isTraced, /[: ](\d+):/.exec(output)[1]], [true, "3"]);
    });

    it("does what the plain line does, and each run of a check has its own status", async () => {
      const shell = { name, program: findProgram(name) };
      const bin = scratchFolder({ mark: MARK });
      chmodSync(join(bin, "mark"), 0o755);
      const declaredChecks = [{ name: "mark", match: "^mark " }];

      async function observe(line, start) {
        const cwd = scratchFolder({ log: "", "sub/a": "" });
        const env = { PATH: `${bin}:${process.env.PATH}`, LOG: join(cwd, "log") };
        const { exit, output, ...rest } = await start({ cwd, env });
        const names = readdirSync(cwd, { recursive: true }).filter((each) => each !== "sub");
        const files = Object.fromEntries(
          names.map((each) => [each, sorted(readFileSync(join(cwd, each), "utf8"))]),
        );
        return {
          effects: { exit, output: sorted(mayRace(line) ? withFragmentsApart(output) : output), files },
          ...rest,
        };
      }

      let traced = 0;
      const property = fc.asyncProperty(linesOf([...LEAVES, ...own]), fc.boolean(), async (line, holds) => {
        const plain = await observe(line, (options) => {
          const { args } = argumentsFor(shell, line);
          const merged = ["-c", '"$@" 2>&1', "sh", shell.program, ...args];
          const { status, stdout } = spawnSync("/bin/sh", merged, {
            ...options,
            encoding: "utf8",
            stdio: ["ignore", "pipe", "ignore"],
          });
          return { exit: status, output: stdout };
        });
        const { effects, parts, isTraced } = await observe(line, (options) =>
          runTraced(line, { ...options, shell, declaredChecks, holds }),
        );
        assert.deepEqual(effects, plain.effects);
        traced += Number(isTraced);
        // A command whose words cannot be expanded has a status, though it never starts.
        if (line.includes("set -u")) return;
        const unseen = effects.files.log.filter(Boolean);
        for (const { exit } of parts.filter(({ site, exit }) => site.isCheck && exit !== undefined)) {
          assert.ok(unseen.includes(String(exit)), `no run exited with ${exit}`);
          unseen.splice(unseen.indexOf(String(exit)), 1);
        }
        // `set -e` ends a subshell before its mark. In the background, a shell or a substitution is left as written.
        const mayHide = line.includes("set -e") || (line.includes("& wait") && /sh -c|\$\(/.test(line));
        if (isTraced && !mayHide) assert.deepEqual(unseen, []);
      });
      await fc.assert(property, propertyRuns(120));
      assert.ok(traced > 40, `only ${traced} lines were traced`);
    });
  });
}

/** The stages of a pipeline write in any order. */
function sorted(text) {
  return text.split("\n").sort();
}

/** A stage that writes to standard error has let go of its pipe, so the later stages do not wait for it. */
function mayRace(line) {
  return />&2[^]*\| /.test(line);
}

/** Text with no line end joins whichever line comes next. */
function withFragmentsApart(text) {
  return `${text.replaceAll("@", "")}\n${text.replace(/[^@]/g, "")}`;
}
