import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createSieve } from "../../src/runners/sieve";
import { summarize } from "../../src/runners/summarize";

const MB = 1024 * 1024;

function capture(name) {
  return readFileSync(`test/fixtures/runners/${name}.txt`, "utf8");
}

function sift(text, size = 64 * 1024) {
  const sieve = createSieve();
  for (let start = 0; start < text.length; start += size) sieve.add(text.slice(start, start + size));
  return sieve.end();
}

function read(text, size?) {
  return summarize(sift(text, size).lines);
}

function totalsOf(text) {
  const { outcome, passed, failed } = read(text) ?? {};
  return [outcome, passed, failed];
}

function under(prefix, name) {
  return capture(name).trimEnd().replace(/^/gm, prefix).split("\n");
}

describe("output with more than one run", () => {
  const RETRIED = ["bun/", "dotnet/", "jest/", "mocha/", "node/spec-", "node/tap-", "playwright/", "pytest/"];
  for (const runner of [...RETRIED, "rspec/", "sympy/", "unittest/", "unittest/django-", "vitest/"]) {
    it(`counts ${runner}fail once when it is tried again, and keeps it beside another suite`, () => {
      const [fail, pass] = [capture(`${runner}fail`), capture(`${runner}pass`)];
      assert.deepEqual(read(fail + fail), read(fail));
      assert.deepEqual(read(pass + fail), read(fail));
      // A summary of dotnet's names its project, so a second one is a retry.
      assert.deepEqual(read(fail + pass).failures, read(runner === "dotnet/" ? pass : fail).failures);
    });
  }

  it("goes by the last summary when the same tests pass at a second try", () => {
    const first = "FAILED test_a.py::test_b - assert 0\n1 failed, 2 passed in 0.01s\n";
    assert.deepEqual(totalsOf(`${first}3 passed in 0.01s\n`), ["passed", 3, 0]);
  });

  it("tells a retry from another suite of the same size by the files that it names", () => {
    const run = (file) => `${file} ...   [100%]\n3 passed in 0.01s\n`;
    const first =
      "test_a.py .F.   [100%]\nFAILED test_a.py::test_b - assert 0\n1 failed, 2 passed in 0.01s\n";
    assert.deepEqual(totalsOf(first + run("test_a.py")), ["passed", 3, 0]);
    assert.deepEqual(totalsOf(first + run("test_c.py")), ["failed", 5, 1]);
  });

  it("knows that pytest -qq has ended by its last mark", () => {
    assert.deepEqual(
      ["..s   [100%]\n", "..   [ 50%]\n"].map((text) => read(text).outcome),
      ["passed", "unfinished"],
    );
  });

  it("reads the end of a flood of passes, and then vouches for no name", () => {
    const passes = Array.from(
      { length: 80_000 },
      (_, at) => `  ✔ a test with a name of the usual length, ${at}\n`,
    );
    const { lines, namesPasses } = sift(`${passes.join("")}\n  80000 passing (9s)\n`);
    assert.deepEqual([summarize(lines).passed, namesPasses], [80_000, false]);
  });

  const STARTED = ["bun/", "node/spec-", "node/tap-", "playwright/", "pytest/", "sympy/", "unittest/"];
  for (const runner of [...STARTED, "unittest/django-", "vitest/"]) {
    it(`is unfinished when ${runner}dies follows a pass`, () => {
      assert.equal(read(capture(`${runner}pass`) + capture(`${runner}dies`)).outcome, "unfinished");
    });
  }

  it("adds up the tasks of a task runner, with their lines mixed", () => {
    const [web, api] = [under("web:test: ", "vitest/fail"), under("api:test: ", "vitest/pass")];
    const mixed = web.flatMap((line, index) => [line, ...api.slice(index, index + 1)]);
    assert.deepEqual(totalsOf(mixed.join("\n")), ["failed", 4, 2]);
  });

  it("adds up npm's workspaces", () => {
    const text = `> web@1.0.0 test\n${capture("jest/fail")}> api@1.0.0 test\n${capture("jest/pass")}`;
    assert.deepEqual(totalsOf(text), ["failed", 4, 2]);
  });

  it("fails with a linter that fails, and keeps the totals of the tests", () => {
    assert.deepEqual(totalsOf(capture("tsc/fail") + capture("jest/pass")), ["failed", 2, 0]);
    assert.deepEqual(totalsOf(capture("ruff/pass") + capture("pytest/pass")), ["passed", 2, 0]);
  });

  it("leaves out another runner's summary that a test printed", () => {
    const text = capture("pytest/pass").replace("test_pass.py", `${capture("jest/fail")}test_pass.py`);
    assert.deepEqual(read(text), read(capture("pytest/pass")));
  });

  it("does not take Django's opening lines for a new run when a pipe delivers them last", () => {
    const lines = capture("unittest/django-pass").split(/^/m);
    assert.deepEqual(totalsOf([...lines.slice(2), ...lines.slice(0, 2)].join("")), ["passed", 2, 0]);
  });
});

describe("output that a filter has cut", () => {
  const TAILS = { bun: 4, jest: 5, playwright: 5, pytest: 1, rspec: 7, sympy: 2, unittest: 3, vitest: 5 };
  for (const [runner, count] of Object.entries(TAILS)) {
    it(`has the totals of ${runner} in its last ${count} lines`, () => {
      const tail = capture(`${runner}/fail`).split(/^/m).slice(-count);
      assert.deepEqual(totalsOf(tail.join("")), ["failed", 2, 2]);
    });
  }

  it("fails when all that is left of a Go failure is the last line", () => {
    assert.equal(read(`${capture("go/pass")}FAIL\n`).outcome, "failed");
  });

  it("fails when it ends after a failure and before the totals", () => {
    const { outcome, failures } = read(capture("pytest/verbose-fail").split("test_fail.py::test_ships")[0]);
    assert.deepEqual([outcome, failures], ["failed", [{ name: "test_fail.py::test_totals" }]]);
  });
});

describe("a module of a package that unittest cannot import", () => {
  it("is named as a failure", () => {
    const { failures } = read(capture("unittest/load").replaceAll("test_load", "shop.test_load"));
    assert.deepEqual(failures, [{ name: "unittest.loader._FailedTest.shop.test_load" }]);
  });
});

describe("output that is not a runner's", () => {
  const ORDINARY = {
    prose: [
      "All tests passed, and 3 failed earlier today.",
      "Tests: see the folder next to this file",
      "  2 failed",
      "3 passed",
      "PASS",
      "FAIL",
      "OK",
      "FAILED to connect, trying again",
      "ok 200",
      "  1) Install it:",
      "  ✓ Saved",
      "Found 2 errors.",
      "running 3 tests",
    ],
    "source code": [
      'print("==== 2 failed, 3 passed in 0.10s ====")',
      'fmt.Println("--- FAIL: TestAdds (0.00s)")',
      "// Tests:       2 failed, 2 total",
      "# pass the value on",
      "for i in 1..5 {",
      "    pass",
    ],
    "a git log": [
      "commit 3f2a9c1",
      "    Fix the 2 failing tests",
      "    12 passed, 1 failed in 0.31s before this",
      "    --- FAIL: TestAdds was flaky",
      "3f2a9c1 test result: ok. 3 passed; 0 failed; 0 ignored;",
      " 2 files changed, 3 insertions(+)",
      "+FAILED test_cart.py::test_adds - assert 0",
      "--- a/cart_test.go",
    ],
    "a build log": [
      "   Compiling shop v0.1.0 (/project)",
      "> shop@1.0.0 build",
      "✓ 34 modules transformed.",
      " ✓ Compiled successfully",
      "> Task :compileJava",
      "> Task :testClasses UP-TO-DATE",
      "BUILD SUCCESSFUL in 2s",
      "[INFO] BUILD SUCCESS",
      "make: Nothing to be done for 'all'.",
      "added 535 packages in 20s",
    ],
    "a crash": [
      "Traceback (most recent call last):",
      '  File "/project/cart.py", line 3, in total',
      "ERROR: connect (db.pool)",
      "Error: cannot load",
      "    at Object.<anonymous> (/project/cart.js:2:7)",
    ],
    nothing: [],
  };
  for (const [kind, lines] of Object.entries(ORDINARY)) {
    it(`finds no run in ${kind}`, () => {
      const { lines: kept, namesPasses } = sift(lines.join("\n"));
      assert.deepEqual([kept, namesPasses, summarize(lines)], [[], false, undefined]);
    });
  }
});

describe("the tests that passed", () => {
  const NAMED = {
    "bun/fail": ["cart > tax > exempts", "cart > totals", "cart > ships"],
    "cargo/fail": ["tests::adds", "totals", "ships"],
    "dotnet/verbose-fail": ["Shop.CartTests.Adds", "Shop.CartTests.Totals", "Shop.CartTests.Ships"],
    "go/verbose-fail": ["TestRounds/up", "TestRounds", "TestShips"],
    "jest/fail": ["cart › tax › exempts", "cart › totals", "cart › ships"],
    "mocha/fail": ["exempts", "totals", "ships"],
    "node/spec-fail": ["exempts", "totals", "ships"],
    "node/tap-fail": ["exempts", "totals", "ships"],
    "playwright/fail": ["fail.spec.js › cart › adds", "fail.spec.js › cart › totals"],
    "pytest/verbose-fail": ["test_fail.py::TestTax::test_rounds[c]", "test_fail.py::test_ships"],
    "pytest/xdist-fail": ["test_fail.py::test_adds", "test_fail.py::test_totals"],
    "unittest/verbose-fail": ["test_fail.Cart.test_exempts", "test_fail.Cart.test_ships"],
    "vitest/verbose-fail": ["fail.test.js > cart > adds", "fail.test.js > cart > ships"],
  };
  for (const [name, [passed, ...others]] of Object.entries(NAMED)) {
    it(`are named in ${name}`, () => {
      const { hasPassed, namesPasses } = sift(capture(name));
      assert.deepEqual([namesPasses, [passed, ...others, "unknown"].filter(hasPassed)], [true, [passed]]);
    });
  }

  it("are not named by a runner that prints dots or a few of them", () => {
    const quiet = ["dotnet/pass", "go/pass", "mocha/dot-fail", "pytest/pass", "unittest/pass", "vitest/fail"];
    assert.deepEqual(
      quiet.filter((name) => sift(capture(name)).namesPasses),
      [],
    );
  });

  it("do not include a name that a failing test shares", () => {
    assert.equal(sift(capture("mocha/fail").replace("✔ adds", "✔ totals")).hasPassed("totals"), false);
  });
});

describe("long output", () => {
  const flood = "GET /cart 200 in 3 ms\n".repeat((4 * MB) / 22);

  it("is read at its start and at its end", () => {
    const text = capture("pytest/fail");
    assert.deepEqual([read(flood + text), read(text + flood)], [read(text), read(text)]);
  });

  it("shows a failure in its middle, however it is cut", () => {
    const text = `${flood}--- FAIL: TestAdds (0.00s)\n    cart_test.go:4: no\n${flood}${capture("go/pass")}`;
    for (const size of [1000, 65_536, text.length]) {
      assert.deepEqual(read(text, size).failures, [{ name: "TestAdds", place: "cart_test.go:4" }]);
    }
  });

  it("shows a failure of TAP in its middle", () => {
    assert.deepEqual(read(`${flood}not ok 7 - adds\n${flood}`).failures, [{ name: "adds" }]);
  });

  it("is read after a line of megabytes", () => {
    assert.deepEqual(totalsOf(`${"x".repeat(5 * MB)}\n${capture("jest/pass")}`), ["passed", 2, 0]);
  });

  it("counts every failure, and keeps a few lines", () => {
    const text = Array.from({ length: 5000 }, (_, index) => `--- FAIL: Test${index} (0.00s)\n`).join("");
    const { lines } = sift(text);
    const { failed, failures } = summarize(lines);
    assert.deepEqual([failed, failures.length, lines.length], [5000, 200, 201]);
  });

  it("names the files that did not load, however many lines that takes", () => {
    const files = Array.from({ length: 30 }, (_, n) => `tests/test_${n}.py`);
    const { errors, unloaded } = read(
      `${files.map((file) => `ERROR ${file}\n`).join("")}30 errors in 0.12s\n`,
    );
    assert.deepEqual([errors, unloaded], [30, files]);
  });

  it("reads what a terminal would show of a line that was written over", () => {
    assert.deepEqual(totalsOf("collecting ...\r2 passed in 0.01s\n"), ["passed", 2, 0]);
  });
});
