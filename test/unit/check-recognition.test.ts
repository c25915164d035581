import assert from "node:assert/strict";
import { findChecks, resultOf } from "../../src/rules/checks";
import { cleanUp, scratchFolder } from "../support/scratch";

describe("recognising checks", () => {
  let root;
  before(() => (root = scratchFolder({ "sub/a": "" })));
  after(cleanUp);
  const checksIn = (line) => findChecks(line, root, { roots: [root], trusted: true }, []).checks;

  for (const line of [
    "npm test",
    "npm run build",
    "npm run test:unit",
    "pnpm -r lint",
    "yarn typecheck",
    "npm --prefix web test",
    "npx tsc --noEmit",
    "npx -y vitest run",
    "./node_modules/.bin/jest",
    "node --test",
    "python3 -m pytest -q",
    "uv run mypy .",
    "ruff check",
    "cargo clippy",
    "go vet ./...",
    "make",
    "make -j4 check",
    "./gradlew clean test",
    "mvn verify",
    "dotnet build",
    "bundle exec rspec",
    "npx prettier . --check",
  ])
    it(`knows ${line}`, () =>
      assert.deepEqual(
        checksIn(line).map(({ command }) => command),
        [line],
      ));

  for (const line of [
    "npm ci",
    "npm install jest",
    "yarn add jest",
    "npm run dev",
    "echo npm test",
    "cat jest.config.js",
    "which pytest",
    "pytest --collect-only",
    "tsc --version",
    "npm run test:watch",
    "make clean",
    "cargo run",
    "npm test 'unclosed",
  ])
    it(`passes over ${line}`, () => assert.deepEqual(checksIn(line), []));

  // The last two columns are what an exit code of 0, and of 1, is recorded as.
  for (const [line, ...expected] of [
    ["npm test", "npm test", ".", "passed", "failed"],
    ["npm run test", "npm test", ".", "passed", "failed"],
    ["npm t", "npm test", ".", "passed", "failed"],
    ["timeout 60 'npm' test > out.txt 2>&1", "npm test", ".", "passed", "failed"],
    ["timeout -k 2 --signal=INT --foreground 5m npm test", "npm test", ".", "passed", "failed"],
    ["npm test -- -g 'a b'", "npm test -- -g 'a b'", ".", "passed", "failed"],
    ["ONLY=a npm test", "ONLY=a npm test", ".", "passed", "failed"],
    ["env ONLY=a npm test", "ONLY=a npm test", ".", "passed", "failed"],
    ["export ONLY=a && npm test", "ONLY=a npm test", ".", "passed", "failed"],
    ["F=a; npm test -- $F", "F=a npm test -- $F", ".", "passed", "failed"],
    ["cd sub && npm test", "npm test", "sub", "passed", "failed"],
    ["cd sub || exit 1; npm test", "npm test", "sub", "passed", "hidden"],
    ["cd missing && npm test", "npm test", "missing", "passed", "hidden"],
    ["(cd sub); npm test", "npm test", ".", "passed", "failed"],
    ["cd $A && npm test", "npm test", "(cd $A)", "passed", "hidden"],
    ["cd $A && cd sub && npm test", "npm test", "((cd $A); cd sub)", "passed", "hidden"],
    ["npm test && echo fine", "npm test", ".", "passed", "failed"],
    ["npm install && npm test", "npm test", ".", "passed", "hidden"],
    ["set -o pipefail; npm test 2>&1 | tail -5", "npm test", ".", "passed", "hidden"],
    ["set -euo pipefail && cd sub && npm test | tee log", "npm test", "sub", "passed", "hidden"],
    ...[
      "set -o pipefail; npm test | tail || true",
      "set -o pipefail; set +o pipefail; npm test | tail",
      "set -o pipefail; ! npm test | tail",
      "(set -o pipefail); npm test | tail",
      "npm test | tail",
      "npm test 2>&1 | grep ok",
      "npm test || true",
      "npm test; echo $?",
      "npm test &",
      "! npm test",
      "true || npm test",
      "exit 0; npm test",
      "trap 'exit 0' EXIT; npm test",
      "echo $(npm test)",
      "if npm test; then echo y; fi",
      "for i in 1 2; do npm test; done",
      "f() { npm test; }",
    ].map((hiding) => [hiding, "npm test", ".", "hidden", "hidden"]),
  ]) {
    it(`records ${line}`, () => {
      const found = checksIn(line).map((check) => [
        check.command,
        check.cwd,
        resultOf(check, 0),
        resultOf(check, 1),
      ]);
      assert.deepEqual(found, [expected]);
    });
  }

  it("tells a check's own output from what another command of its line writes", () => {
    const othersIn = (rest) => findChecks(`npm test ${rest}`, root, { roots: [root] }, []).others;
    for (const rest of ["2>&1 | tee log", "| sort -r | head", "> log"])
      assert.equal(othersIn(rest), undefined, rest);
    for (const rest of ["&& echo 1 | tee a", "&& tee a < b", "&& sort -ro a b", "; sort --output=a b"])
      assert.equal(othersIn(rest), "after", rest);
  });

  it("passes both of two chained checks, and blames neither", () => {
    const results = checksIn("npm run lint && npm test").map((check) => [
      resultOf(check, 0),
      resultOf(check, 1),
    ]);
    assert.deepEqual(results, Array(2).fill(["passed", "hidden"]));
  });
});
