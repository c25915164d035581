import assert from "node:assert/strict";
import { judge } from "../../src/checks/result";
import { compare } from "../../src/proof/comparison";

const jestRun = (file) => ({
  command: "npx jest",
  cwd: ".",
  kind: "tests",
  exit: 1,
  ...judge(1, {
    summary: [
      `FAIL ${file}`,
      "  ● Test suite failed to run",
      "Test Suites: 1 failed, 1 total",
      "Tests: 0 total",
    ],
  }),
});

describe("a file that does not load, before and after the work", () => {
  for (const [before, after, expected] of [
    ["a.test.js", "a.test.js", "old"],
    ["a.test.js", "b.test.js", "unknown"],
    ["checks/a.js", "checks/b.js", "unmatched"],
  ])
    it(`is ${expected} for ${before} and then ${after}`, () =>
      assert.equal(compare(jestRun(after), [jestRun(before)]).unnamed, expected));
});
