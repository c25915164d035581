import assert from "node:assert/strict";
import { covers } from "../../src/checks/cover";
import { isIdle, scopeOf } from "../../src/checks/scope";
import { cleanUp, scratchFolder } from "../support/scratch";

describe("what a tool finds by itself", () => {
  afterEach(cleanUp);

  // The later run passes more tests than the earlier one had, and names none.
  for (const [earlier, later, files, isCleared] of [
    ["pytest tests/test_a.py -q", "pytest -q", {}, true],
    [
      "pytest tests/test_a.py",
      "pytest",
      { "pyproject.toml": '[tool.pytest.ini_options]\r\ntestpaths = [\r\n"tests",\r\n]' },
      true,
    ],
    ["pytest tests/test_a.py", "pytest", { "pytest.ini": "[pytest]\ntestpaths = unit" }, false],
    ["pytest", "pytest tests/", { "setup.cfg": "[tool:pytest]\ntestpaths =\n  tests" }, true],
    ["pytest", "pytest tests/", {}, false],
    ["pytest --ignore tests/test_a.py", "pytest --ignore tests", {}, false],
    ["pytest --ignore test_a.py test_b.py", "pytest --ignore test_b.py test_a.py", {}, false],
    ["pytest --ignore test_a.py test_b.py", "pytest --ignore=test_a.py", {}, true],
    ["vitest --exclude test/a.test.js", "vitest --exclude test/", {}, false],
    ["mocha test/a.js", "mocha -R dot", {}, true],
    ["mocha test/sub/a.js", "mocha -R dot", {}, false],
    ["mocha a.test.js", "npm test", { "package.json": '{"scripts":{"test":"mocha"}}' }, false],
    ["python3 -m unittest tests.test_a", "python3 -m unittest", { "tests/__init__.py": "" }, true],
    [
      "python3 -m unittest tests.test_a",
      "python3 -m unittest",
      { "tests/test_a.py": "", "test_b.py": "" },
      false,
    ],
    ["python3 -m unittest tests.test_a", "python3 -m unittest tests", {}, false],
    ["python3 -m unittest test_a.Case.test_b", "python3 -m unittest test_a.py", {}, true],
    ["go test ./cart", "go test ./...", {}, true],
    ["go test ./cart", "go test", {}, false],
  ]) {
    it(`${isCleared ? "lets" : "does not let"} ${later} clear ${earlier}, given ${Object.keys(files)}`, () => {
      const folder = scratchFolder(files);
      const runOf = (command) => ({
        command,
        cwd: ".",
        startedAt: 0,
        scope: scopeOf({ words: command.split(" "), assignments: [] }, folder),
      });
      const failed = {
        ...runOf(earlier),
        result: "failed",
        totals: { passed: 0, failed: 1 },
        failing: [{ name: "a" }],
      };
      assert.equal(covers({ ...runOf(later), result: "passed", totals: { passed: 9 } }, failed), isCleared);
    });
  }

  for (const [rest, expected] of [
    ["", true],
    ["test_a()", false],
    ['if __name__ == "__main__":\n    main()', false],
  ])
    it(`${expected ? "is nothing" : "may be a test"} when Python runs a file that ends in ${JSON.stringify(rest)}`, () => {
      const folder = scratchFolder({ "test_a.py": `def test_a():\n    assert 0\n${rest}` });
      assert.equal(isIdle(["python3", "test_a.py"], folder), expected);
    });
});
