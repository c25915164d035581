import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createReader } from "../../src/runners/reader";
import { createSieve } from "../../src/runners/sieve";
import { summarize } from "../../src/runners/summarize";

const FOLDER = "test/fixtures/runners";
const MIXED = "failed, 2 passed, 2 failed, 1 skipped";
const TWO_PASS = "passed, 2 passed, 0 failed, 0 skipped";
const NONE = "empty, 0 passed, 0 failed, 0 skipped";
const ONE_SKIPPED = "empty, 0 passed, 0 failed, 1 skipped";
const TWO_SKIPPED = "empty, 0 passed, 0 failed, 2 skipped";
const UNLOADED = "failed, 0 passed, 0 failed, 0 skipped, 1 errors";
const ONE_FAILS = "failed, 0 passed, 1 failed, 0 skipped";

const DOTNET = [
  MIXED,
  "Shop.CartTests.Totals @ /project/Shop.Tests/CartTests.cs:4",
  "Shop.CartTests.Rounds @ /project/Shop.Tests/CartTests.cs:6",
];
const GO = ["TestTotals @ tax_test.go:4", "TestRounds/down @ tax_test.go:8"];
const JEST = ["cart › totals @ fail.test.js:5", "cart › tax › rounds @ fail.test.js:10"];
const MOCHA = [MIXED, "totals @ fail.test.js:5", "rounds @ fail.test.js:10"];
const PLAYWRIGHT = [
  MIXED,
  "fail.spec.js › cart › totals @ fail.spec.js:4",
  "fail.spec.js › cart › tax › rounds @ fail.spec.js:9",
];
const PYTEST = [
  MIXED,
  "test_fail.py::test_totals @ test_fail.py:7",
  "test_fail.py::TestTax::test_rounds[a - b] @ test_fail.py:16",
];
const TSC = [
  "failed, 2 errors",
  "cart.ts: TS2322: Type 'string' is not assignable to type 'number'. @ cart.ts:1",
  "cart.ts: TS2322: Type 'number' is not assignable to type 'string'. @ cart.ts:2",
];
const SYMPY = [
  MIXED,
  "sympy/shop/tests/test_fail.py:test_rounds @ /project/sympy/shop/tests/test_fail.py:9",
  "sympy/shop/tests/test_fail.py:test_totals @ /project/sympy/shop/tests/test_fail.py:5",
];
const UNITTEST = [
  MIXED,
  "test_fail.Cart.test_rounds @ /project/test_fail.py:9",
  "test_fail.Cart.test_totals @ /project/test_fail.py:7",
];
const VITEST = [
  MIXED,
  "fail.test.js > cart > totals @ fail.test.js:5",
  "fail.test.js > cart > tax > rounds @ fail.test.js:10",
];

/** For each capture: the outcome and totals, and then each failing test with its place. */
const EXPECTED = {
  bun: {
    dies: ["unfinished"],
    fail: [
      MIXED,
      "cart > totals @ /project/fail.test.ts:5",
      "cart > tax > rounds @ /project/fail.test.ts:10",
    ],
    load: ["failed, 0 passed, 1 failed, 1 errors"],
    "no-files": ["empty, 0 passed"],
    "no-match": ["empty, 0 passed"],
    pass: ["passed, 2 passed, 0 failed"],
    skipped: [ONE_SKIPPED],
  },
  cargo: {
    build: ["failed, 1 errors"],
    dies: ["unfinished, 2 passed, 0 failed, 0 skipped"],
    fail: [MIXED, "rounds @ tests/cart.rs:9", "totals @ tests/cart.rs:4"],
    "no-match": [NONE],
    pass: ["passed, 3 passed, 0 failed, 0 skipped"],
    "quiet-fail": [MIXED, "totals @ tests/cart.rs:4", "rounds @ tests/cart.rs:9"],
  },
  dotnet: {
    dies: ["failed"],
    fail: DOTNET,
    "no-match": ["empty, 0 passed"],
    pass: [TWO_PASS],
    skipped: [ONE_SKIPPED],
    "terminal-fail": DOTNET,
    "verbose-fail": DOTNET,
    "verbose-pass": ["passed, 2 passed"],
  },
  eslint: {
    fail: [
      "failed, 2 errors",
      "/project/cart.js: 'b' is not defined no-undef @ /project/cart.js:1",
      "/project/cart.js: 'c' is not defined no-undef @ /project/cart.js:2",
    ],
    "too-many-warnings": ["failed, 0 errors"],
    warnings: ["passed, 0 errors"],
  },
  go: {
    build: ["failed, 1 errors"],
    cover: ["passed"],
    fail: ["failed, 2 failed", ...GO],
    "here-no-match": ["empty"],
    "no-files": ["empty"],
    "no-match": ["empty"],
    panic: ["failed, 1 failed", "TestPanics @ /project/panics/panics_test.go:4"],
    pass: ["passed"],
    setup: ["failed, 1 errors"],
    "verbose-fail": ["failed, 4 passed, 2 failed, 1 skipped", ...GO],
    "verbose-pass": ["passed, 2 passed"],
    "verbose-skipped": ["empty, 1 skipped"],
  },
  gradle: {
    fail: [MIXED, "CartTest > rounds @ CartTest.java:7", "CartTest > totals @ CartTest.java:5"],
    "no-match": ["empty"],
    pass: ["passed"],
  },
  jest: {
    fail: [MIXED, ...JEST],
    load: [UNLOADED],
    "no-files": ["empty, 0 passed"],
    "no-match": [TWO_SKIPPED],
    pass: [TWO_PASS],
    several: ["failed, 4 passed, 2 failed, 1 skipped, 1 errors", ...JEST],
  },
  make: { nothing: ["empty"], "up-to-date": ["empty"] },
  maven: {
    dies: ["failed, 0 passed, 0 failed, 0 skipped"],
    fail: [MIXED, "CartTest.rounds @ CartTest.java:7", "CartTest.totals @ CartTest.java:5"],
    "no-match": ["empty, 0 passed"],
    pass: [TWO_PASS],
    skipped: ["empty, 0 passed"],
  },
  mocha: {
    // Any script prints tick marks, so they do not show that a suite has started.
    dies: [],
    "dot-fail": MOCHA,
    fail: MOCHA,
    load: ["failed, 1 errors"],
    "no-files": ["empty, 0 passed"],
    "no-match": [NONE],
    pass: [TWO_PASS],
    skipped: [ONE_SKIPPED],
  },
  mypy: {
    fail: [
      "failed, 2 errors",
      'cart.py: Incompatible types in assignment (expression has type "str", variable has type "int") [assignment] @ cart.py:3',
      'cart.py: Incompatible types in assignment (expression has type "int", variable has type "str") [assignment] @ cart.py:4',
    ],
    pass: ["passed, 0 errors"],
  },
  node: {
    "spec-dies": ["unfinished"],
    "spec-fail": [MIXED, "totals @ fail.test.js:4", "rounds @ fail.test.js:9"],
    "spec-load": [ONE_FAILS, "/project/load.test.js @ load.test.js:1"],
    "spec-no-match": [TWO_SKIPPED],
    "spec-pass": [TWO_PASS],
    "tap-dies": ["unfinished"],
    "tap-fail": [MIXED, "totals @ /project/fail.test.js:4", "rounds @ /project/fail.test.js:9"],
    "tap-load": [ONE_FAILS, "/project/load.test.js @ /project/load.test.js:1"],
    "tap-no-files": [NONE],
    "tap-no-match": [TWO_SKIPPED],
    "tap-pass": [TWO_PASS],
  },
  playwright: {
    dies: ["unfinished"],
    fail: PLAYWRIGHT,
    flaky: ["passed, 1 passed, 0 failed, 0 skipped"],
    "line-fail": PLAYWRIGHT,
    load: ["failed, 0 passed, 1 errors"],
    "no-match": ["empty, 0 passed"],
    pass: [TWO_PASS],
    skipped: [ONE_SKIPPED],
  },
  pytest: {
    "collect-only": ["empty, 0 passed"],
    dies: ["unfinished"],
    fail: PYTEST,
    load: [UNLOADED],
    nested: ["passed, 1 passed, 0 failed, 0 skipped"],
    "no-file": [NONE],
    "no-match": [NONE],
    pass: [TWO_PASS],
    "quiet-fail": PYTEST,
    "quiet-pass": [TWO_PASS],
    "short-fail": PYTEST,
    skipped: [ONE_SKIPPED],
    "verbose-fail": PYTEST,
    "xdist-fail": PYTEST,
  },
  rspec: {
    fail: [MIXED, "cart totals @ spec/fail_spec.rb:3", "cart rounds @ spec/fail_spec.rb:5"],
    load: [UNLOADED],
    "no-match": [NONE],
    pass: [TWO_PASS],
    skipped: [ONE_SKIPPED],
  },
  ruff: {
    fail: [
      "failed, 2 errors",
      "cart.py: F401 `os` imported but unused @ cart.py:1",
      "cart.py: F401 `sys` imported but unused @ cart.py:2",
    ],
    fixed: ["passed, 0 errors"],
    pass: ["passed, 0 errors"],
  },
  sympy: {
    dies: ["unfinished"],
    fail: SYMPY,
    load: [ONE_FAILS],
    "no-match": [NONE],
    pass: [TWO_PASS],
    "verbose-fail": SYMPY,
  },
  tap: {
    "mocha-fail": [
      "failed, 2 passed, 2 failed",
      "cart totals @ fail.test.js:5",
      "cart tax rounds @ fail.test.js:10",
    ],
    "perl-dies": ["unfinished, 1 passed"],
    "perl-fail": ["failed, 1 passed, 1 failed, 2 skipped", "totals @ -e:1"],
    "perl-pass": [TWO_PASS],
    "perl-skipped": [NONE],
    // Tape counts a skipped test among those that pass as well.
    "tape-fail": [
      "failed, 3 passed, 2 failed, 1 skipped",
      "totals @ /project/tape.js:2",
      "rounds @ /project/tape.js:2",
    ],
  },
  tsc: { fail: TSC, "pretty-fail": TSC },
  unittest: {
    dies: ["unfinished"],
    "django-dies": ["unfinished"],
    "django-fail": UNITTEST,
    "django-pass": [TWO_PASS],
    fail: UNITTEST,
    load: [ONE_FAILS, "unittest.loader._FailedTest.test_load"],
    "no-match": [NONE],
    pass: [TWO_PASS],
    skipped: [ONE_SKIPPED],
    "verbose-fail": UNITTEST,
  },
  vitest: {
    dies: ["unfinished"],
    fail: VITEST,
    load: [UNLOADED],
    "no-files": ["empty, 0 passed"],
    "no-match": [TWO_SKIPPED],
    pass: [TWO_PASS],
    unhandled: ["failed, 1 passed, 0 failed, 0 skipped, 1 errors"],
    "verbose-fail": VITEST,
  },
};

const LINTERS = ["eslint", "mypy", "ruff", "tsc"];
const PREFIXES = ["@shop/web:test: ", "[test:ci] ", "[0] ", "packages/web test: ", "web-1  | "];

function runnerOf(folder, name) {
  if (folder !== "node") return folder;
  // Only the totals tell the TAP of node:test from any other.
  return name === "tap-dies" ? "tap" : "node:test";
}

function sift(text, size = text.length) {
  const sieve = createSieve();
  for (let start = 0; start < text.length; start += size) sieve.add(text.slice(start, start + size));
  return summarize(sieve.end().lines);
}

function inWords(summary) {
  if (!summary) return [];
  const counts = ["passed", "failed", "skipped", "errors"].filter((count) => count in summary);
  return [
    [summary.outcome, ...counts.map((count) => `${summary[count]} ${count}`)].join(", "),
    ...summary.failures.map(({ name, place }) => (place ? `${name} @ ${place}` : name)),
  ];
}

describe("the output of real runners", () => {
  it("has an expectation for every capture", () => {
    const captures = readdirSync(FOLDER, { recursive: true }).filter((file) => file.endsWith(".txt"));
    const listed = Object.entries(EXPECTED).flatMap(([folder, cases]) =>
      Object.keys(cases).map((name) => join(folder, `${name}.txt`)),
    );
    assert.deepEqual(captures.sort(), listed.sort());
  });

  for (const [capture, unloaded] of Object.entries({
    "pytest/load": "test_load.py",
    "jest/load": "./load.test.js",
    "jest/several": "./load.test.js",
    "vitest/load": "load.test.js",
    "go/build": "example.com/shop/broken",
  })) {
    it(`names what could not be loaded in ${capture}`, () => {
      assert.deepEqual(sift(readFileSync(join(FOLDER, `${capture}.txt`), "utf8")).unloaded, [unloaded]);
    });
  }

  for (const [folder, cases] of Object.entries(EXPECTED)) {
    for (const [name, expected] of Object.entries(cases)) {
      it(`reads ${folder}/${name}, however it arrives`, () => {
        const text = readFileSync(join(FOLDER, folder, `${name}.txt`), "utf8");
        const summary = sift(text);
        assert.deepEqual(inWords(summary), expected);
        if (summary) {
          const kind = LINTERS.includes(folder) ? "errors" : "tests";
          assert.deepEqual([summary.runner, summary.kind], [runnerOf(folder, name), kind]);
        }

        const whole = createReader();
        for (const line of text.split("\n")) whole.read(line);
        assert.deepEqual(whole.summary(), summary, "from every line");
        for (const size of [1, 2, 7, 64]) assert.deepEqual(sift(text, size), summary, `in pieces of ${size}`);
        const windows = text.replaceAll("\n", "\r\n");
        for (const size of [1, windows.length]) assert.deepEqual(sift(windows, size), summary, "with CRLF");
        for (const prefix of PREFIXES) {
          assert.deepEqual(sift(text.replace(/^/gm, prefix)), summary, `after ${prefix}`);
        }
        const trailer =
          "\nnpm error Lifecycle script `test` failed\nDone in 2.31s.\nCoverage: 81% of lines\n";
        assert.deepEqual(sift(`> shop@1.0.0 test\n> run\n\n${text}${trailer}`), summary, "in a script");
      });
    }
  }
});
