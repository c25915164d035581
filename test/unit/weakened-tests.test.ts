import assert from "node:assert/strict";
import { scopeOf } from "../../src/checks/scope";
import { changesToChecks } from "../../src/proof/check-settings";
import { compareTests } from "../../src/proof/weakening";

const JS = `import assert from "node:assert";
describe("cart", () => {
  it("adds", () => {
    const expected = 5;
    expect(total(2, 3)).toBe(expected);
    assert.deepEqual(lines(), [
      { price: 2 },
    ]);
  });
  it("is empty", () => assert.ok(isEmpty()));
});
`;
const PYTHON = `class CartTest(unittest.TestCase):
    """It asserts things."""

    @pytest.mark.parametrize("n, tax", [
        (0, 0),
        (10, 1),
    ])
    def test_tax(self, n, tax):
        self.assertEqual(tax_on(n), tax)
`;
const GO = `func TestTax(t *testing.T) {
	for _, c := range []struct{ n, want int }{
		{0, 0},
		{10, 1},
	} {
		if got := tax(c.n); got != c.want {
			t.Errorf("got %d", got)
		}
	}
}
`;
const RUST = "fn tax() -> u8 { assert!(true); 1 }\n#[test]\nfn taxes() {\n    assert_eq!(tax(), 1);\n}\n";
const FILES = {
  "a.test.js": JS,
  "test_a.py": PYTHON,
  "test_b.py":
    '@pytest.mark.parametrize("n", [1, 2])\ndef test_b(n):\n    result = 5\n    assert f(n) == result\n',
  "test/cases.json": "[5]",
  "a_test.go": GO,
  "src/a.rs": RUST,
  "__snapshots__/a.snap": "one\ntwo",
};

const REPLACED = "what a test calls is replaced by a stand-in";

describe("a change to tests", () => {
  for (const [path, from, to, expected] of [
    ["a.test.js", "    expect(", "    // expect(", "1 assertion removed"],
    ["a.test.js", /( {4}expect.*)/, "/*\n$1\n*/", "1 assertion removed"],
    ["a.test.js", "= 5", "= 6", "1 expected value changed"],
    ["a.test.js", "price: 2", "price: 3", "1 expected value changed"],
    ["a.test.js", "toBe(expected)", "toBeDefined()", "1 assertion changed"],
    ["a.test.js", "isEmpty()", "true", "1 assertion changed"],
    ["a.test.js", 'it("adds"', 'it.only("adds"', "an only added"],
    ["a.test.js", "describe(", "describe.skip(", "a skip added"],
    ["a.test.js", 'it("adds"', 'it.failing("adds"', "an expected failure added"],
    ["a.test.js", "    const", "    return;\n    const", "an early return added"],
    ["a.test.js", /( {4}expect.*)/, "try {\n$1\n} catch {}", "a catch added"],
    ["a.test.js", /.*is empty.*/, "", "1 test removed"],
    ["a.test.js", /.*is empty.*/, 'it("is fine", () => {});', "1 test removed"],
    ["a.test.js", /^[^]*$/, undefined, "file removed, with 2 tests"],
    ["a.test.js", /"/g, "'", ""],
    ["a.test.js", /\n/g, "\r\n", ""],
    ["a.test.js", /\[\s*(.*),\s*\]/, "[$1]", ""],
    ["a.test.js", "() => assert.ok(isEmpty())", "() => {\n assert.ok(isEmpty());\n }", ""],
    ["a.test.js", "is empty", "starts empty, so skip: it", ""],
    ["a.test.js", "lines()", "rows()", ""],
    ["a.test.js", "total(", "sum(", ""],
    ["a.test.js", 'import assert from "node:assert"', 'import assert from "node:assert/strict"', ""],
    ["a.test.js", "  });", "    assert.ok(more());\n  });", ""],
    ["test_a.py", "        (0, 0),\n", "", "1 assertion removed"],
    ["test_a.py", "(10, 1)", "(10, 2)", "1 expected value changed"],
    ["test_a.py", "    def", "    @unittest.expectedFailure\n    def", "an expected failure added"],
    ["test_a.py", "def test_tax", "def tax", "1 test removed"],
    [
      "test_a.py",
      /$/,
      "\n    def test_tax(self):\n        pass\n",
      "1 test hidden by another of the same name",
    ],
    ["test_a.py", "    def", "    @pytest.mark.skipif(SLOW)\n    def", "a condition to skip added"],
    ["test_a.py", /$/, "\n    @pytest.mark.skipif(SLOW)\n    def test_b(self):\n        pass\n", ""],
    ["a.test.js", "    const", "    jest.spyOn(cart, 'total').mockReturnValue(5);\n    const", REPLACED],
    ["a.test.js", "describe(", "import { total } from './cart';\nvi.mock('./cart');\ndescribe(", REPLACED],
    ["a.test.js", "describe(", "function total() { return 5; }\ndescribe(", REPLACED],
    ["a.test.js", "describe(", "import { get } from './net';\nvi.mock('./net');\ndescribe(", ""],
    ["a.test.js", "    const", "    jest.spyOn(cart, 'total');\n    const", ""],
    ["a.test.js", /}\);\n$/, "  it('b', () => {\n    cart.total = jest.fn();\n  });\n});\n", ""],
    ["test_a.py", "    def", '    @patch("shop.tax_on", lambda n: n // 10)\n    def', REPLACED],
    ["test_a.py", "    def", '    @patch("shop.fetch_rates")\n    def', ""],
    ["test_b.py", "= 5", "= 6", "1 expected value changed"],
    ["test_b.py", "2]", "2, 3]", ""],
    ["test_b.py", ", 2]", "]", "1 assertion changed"],
    ["test/cases.json", "5", "6", "test data changed"],
    ["a_test.go", /^/, "//go:build slow\n", "a condition to skip added"],
    ["a.test.js", "  });", "    page({ skip: 2, take: 3 });\n  });", ""],
    ["a.test.js", '"adds",', '"adds", { skip: true },', "a skip added"],
    ["test_a.py", "    ])", "        (20, 2),\n    ])", ""],
    ["test_a.py", "It asserts things.", "Other words.", ""],
    ["a_test.go", "\t\t{0, 0},\n", "", "1 assertion removed"],
    ["a_test.go", "got != c.want", "got < c.want", "1 assertion changed"],
    ["a_test.go", "t.Errorf", "t.Logf", "1 assertion removed"],
    ["a_test.go", "got %d", "the tax is %d", ""],
    ["src/a.rs", "#[test]", "#[test]\n#[ignore]", "a skip added"],
    ["src/a.rs", "assert!(true); ", "", ""],
    ["__snapshots__/a.snap", "two", "three", "test data changed"],
    ["__snapshots__/a.snap", "two", "two\nthree", ""],
  ]) {
    it(`in ${path} from ${JSON.stringify(String(from))} to ${JSON.stringify(to)} is ${expected || "no weakening"}`, () => {
      const [before, after] = [FILES[path], to === undefined ? to : FILES[path].replace(from, to)];
      assert.notEqual(after, before);
      const { weakened } = compareTests([{ path, before, after }]);
      assert.equal(weakened.map(({ what }) => what).join(), expected);
    });
  }
});

describe("a change to what the checks are", () => {
  const checks = [
    {
      parts: ["npm test", "make check", "sh scripts/ci.sh", "node --check cart.js", "go test ./..."].map(
        (command) => ({
          command,
          cwd: ".",
          scope: scopeOf({ words: command.split(" "), assignments: [] }, undefined),
        }),
      ),
    },
  ];
  const manifest = (more, rest = {}) =>
    JSON.stringify({ scripts: { test: "npm run unit", unit: "jest", start: "a", ...more }, ...rest });

  for (const [path, before, after, isChanged] of [
    ["package.json", manifest(), manifest({ unit: "jest cart" }), true],
    ["package.json", manifest(), manifest({ pretest: "exit 0" }), true],
    ["package.json", manifest(), manifest({}, { jest: { testPathIgnorePatterns: ["a"] } }), true],
    ["package.json", manifest(), manifest({ start: "b" }, { version: "2" }), false],
    ["packages/new/package.json", undefined, manifest(), false],
    ["jest.config.js", undefined, "module.exports = {}", true],
    ["pyproject.toml", "[project]\nversion = 1", "[project]\nversion = 2", false],
    ["pyproject.toml", "[project]", "[project]\n[tool.pytest.ini_options]\naddopts = '-k a'", true],
    ["tests/conftest.py", undefined, "collect_ignore = ['a.py']", true],
    ["tests/conftest.py", undefined, "@pytest.fixture\ndef a(): pass", false],
    ["Makefile", "check: unit\nunit:\n\ta\nclean:\n\tb", "check: unit\nunit:\n\t-a\nclean:\n\tb", true],
    ["Makefile", "check: unit\nunit:\n\ta\nclean:\n\tb", "check: unit\nunit:\n\ta\nclean:\n\tc", false],
    ["tests/conftest.py", "", "@pytest.fixture(autouse=True)\ndef a(m): m.setattr(cart, 'f', g)", true],
    ["more/go.mod", undefined, "module more", true],
    ["more/go.mod", "module more", "module more\ngo 1.22", false],
    ["cart.js", "a", "b", false],
    ["scripts/ci.sh", "a", "a || true", true],
  ]) {
    it(`${isChanged ? "is" : "is not"} ${path} becoming ${JSON.stringify(after)}`, () =>
      assert.equal(changesToChecks([{ path, before, after }], checks).length, Number(isChanged)));
  }
});
