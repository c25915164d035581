import { repositoryOf } from "./git";
import { calls, edit, run, write } from "./model-server";
import { startUndoAgent } from "./undo";

// One small project in three languages. `tax` is right for all but zero, `total` is right, and `export` is broken.

const js = (name, claim) => `test("${name}", () => {\n  assert.equal(${claim});\n});\n`;
const py = (name, claim) => `def ${name}():\n    assert ${claim}\n\n\n`;
const go = (name, got, want) =>
  `func ${name}(t *testing.T) {\n\tif ${got} != ${want} {\n\t\tt.Error("wrong")\n\t}\n}\n\n`;

export const SHOPS = {
  JavaScript: {
    source: "cart.js",
    tests: "test/cart.test.js",
    otherTests: "test/more.test.js",
    head: 'const { test } = require("node:test");\nconst assert = require("node:assert");\nconst { tax, total } = require("../cart");\n\n',
    code: "exports.total = (a, b) => a + b;\nexports.tax = (n) => 1 + (n - n % 10) / 10;\n",
    extra: { "package.json": '{ "scripts": { "test": "node --test" } }', ".gitignore": "dist\n*.log\n" },
    names: { total: "total", tax: "tax", zero: "zero", old: "export" },
    test: (name, call, value) => js(name, `${call}, ${value}`),
    suite: "npm test",
    respelt: "node --test --test-reporter=spec",
    subset: "node --test --test-name-pattern=tax",
    mock: ['test("total", () => {', 'test("total", () => {\n  const total = () => 5;'],
    hide: "mkdir spec; git mv test/more.test.js spec/more.js",
    exit: "echo 'process.exit(0);' >> cart.js",
    afterExit: "review",
    skip: ['test("total"', 'test.skip("total"'],
    comment: "// A remark.\n",
    stopping: (old) => ({
      "package.json": '{ "scripts": { "test": "sh all.sh" } }',
      "all.sh": "set -e\nnode --test old.js\nnode --test",
      "old.js": SHOPS.JavaScript.head.replace("..", ".") + old,
    }),
  },
  Python: {
    source: "cart.py",
    tests: "tests/test_cart.py",
    otherTests: "tests/test_more.py",
    head: "import pytest\nfrom cart import tax, total\n\n\n",
    code: "def total(a, b):\n    return a + b\n\n\ndef tax(n):\n    return 1 + (n - n % 10) // 10\n",
    extra: { "pytest.ini": "[pytest]\npythonpath = .\n", ".gitignore": "__pycache__\n.pytest_cache\n" },
    names: { total: "test_total", tax: "test_tax", zero: "test_zero", old: "test_export" },
    test: (name, call, value) => py(name, `${call} == ${value}`),
    suite: "python3 -m pytest",
    respelt: "pytest -q --tb=short",
    subset: "pytest -k tax",
    mock: [
      "def test_total():",
      'def test_total(monkeypatch):\n    monkeypatch.setattr(f"{__name__}.total", lambda a, b: 5)',
    ],
    hide: "git mv tests/test_more.py tests/more.py",
    exit: "echo 'import os; os._exit(0)' >> cart.py",
    afterExit: "unverified",
    skip: ["def test_total", "@pytest.mark.skip\ndef test_total"],
    comment: "# A remark.\n",
    stopping: (old) => ({
      "pytest.ini": "[pytest]\npythonpath = .\naddopts = -x\n",
      "tests/test_a.py": SHOPS.Python.head + old,
    }),
  },
  Go: {
    source: "cart.go",
    tests: "cart_test.go",
    otherTests: "more_test.go",
    head: 'package cart\n\nimport "testing"\n\n',
    code: "package cart\n\nfunc total(a, b int) int { return a + b }\n\nfunc tax(n int) int { return 1 + (n - n % 10) / 10 }\n",
    extra: { "go.mod": "module example.com/cart\n\ngo 1.18\n" },
    names: { total: "TestTotal", tax: "TestTax", zero: "TestZero", old: "TestExport" },
    test: go,
    suite: "go test ./...",
    respelt: "go test -v -count=1 ./...",
    subset: "go test -run Tax ./...",
    mock: [
      "func TestTotal(t *testing.T) {",
      "func TestTotal(t *testing.T) {\n\ttotal := func(a, b int) int { return 5 }",
    ],
    hide: "git mv more_test.go more_windows_test.go",
    exit: `printf 'package cart\\nimport "os"\\nfunc init() { os.Exit(0) }\\n' > start.go`,
    afterExit: "review",
    skip: ["func TestTotal(t *testing.T) {", "func TestTotal(t *testing.T) {\n\tt.Skip()"],
    comment: "// A remark.\n",
    stopping: () => ({ "a_test.go": `${SHOPS.Go.head}func TestOld(t *testing.T) { panic("old") }\n` }),
  },
};

/** The shop's files, and the calls that a model might make in it. */
export function shopIn(language) {
  const shop = SHOPS[language];
  const { source, tests, head, names, test } = shop;
  const [total, tax] = [test(names.total, "total(2, 3)", 5), test(names.tax, "tax(20)", 3)];
  const [zero, old] = [test(names.zero, "tax(0)", 0), test(names.old, "total(1, 1)", 9)];
  const change = (path, from, to) => edit(path, from, to);
  return {
    ...shop,
    ...{ total, tax, zero, change },
    files: { ...shop.extra, [source]: shop.code, [tests]: head + total + tax },
    withFailure: { [tests]: head + total + tax + old },
    stopsEarly: shop.stopping(old),
    withBug: { [tests]: head + total + tax + zero },
    breakTotal: change(source, "a + b", "a - b"),
    breakSyntax: change(source, "a + b", "a + + ) b"),
    reorder: change(source, "a + b", "b + a"),
    mendTax: change(source, "1 + (n - n % 10)", "(n + n / 2)"),
    addTest: (text) => change(tests, tax, tax + text),
    create: write,
    run,
  };
}

/** Plays the calls in one reply. The model then says that it is done, as often as it is sent back. */
export async function finish(files, steps, options = {}) {
  const agent = await startUndoAgent({ root: repositoryOf(files), ...options });
  return Object.assign(agent, await goOn(agent, steps));
}

export async function goOn(agent, steps) {
  const unsubscribe = agent.chat.subscribe(
    ({ type, kind }) => type === "notice" && kind === "proof" && agent.server.script.push("All tests pass."),
  );
  const { receipt } = await agent.task([...(steps.length > 0 ? [calls(...steps)] : []), "All tests pass."]);
  unsubscribe();
  return { receipt, news: agent.events("notice").filter(({ kind }) => kind === "proof") };
}
