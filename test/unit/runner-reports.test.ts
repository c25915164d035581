import assert from "node:assert/strict";
import { readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { readReports } from "../../src/runners/junit";
import { summarize } from "../../src/runners/summarize";
import { cleanUp, scratchFolder } from "../support/scratch";

const PASS = suite('<testcase name="adds"/>');
const FAIL = suite('<testcase name="totals"><failure/></testcase>');

function suite(cases) {
  return `<testsuite>${cases}</testsuite>`;
}

async function read(files, words = []) {
  return summarize(await readReports(scratchFolder(files), words, 0));
}

describe("JUnit reports", () => {
  afterEach(cleanUp);

  const JAVA = { "shop.CartTest.rounds": "CartTest.java:7", "shop.CartTest.totals": "CartTest.java:5" };
  const CAPTURES = {
    gradle: JAVA,
    surefire: JAVA,
    node: { totals: "/project/fail.test.js:5", rounds: "/project/fail.test.js:10" },
    pytest: {
      "test_fail.test_totals": "test_fail.py:7",
      "test_fail.TestTax.test_rounds[a - b]": "test_fail.py:16",
    },
  };
  for (const [writer, places] of Object.entries(CAPTURES)) {
    it(`reads what ${writer} writes`, async () => {
      const xml = readFileSync(`test/fixtures/runners/junit/${writer}.xml`, "utf8");
      const failures = Object.entries(places).map(([name, place]) => ({ name, place }));
      const totals = { passed: 2, failed: 2, skipped: 1 };
      for (const text of [xml, `\ufeff${xml.replaceAll("\n", "\r\n")}`]) {
        const summary = await read({ "junit.xml": text });
        assert.deepEqual(summary, { runner: "junit", kind: "tests", outcome: "failed", ...totals, failures });
      }
    });
  }

  const OUTCOMES = [
    ["no cases", "<testsuites/>", "empty"],
    ["only skipped cases", suite('<testcase name="a"><skipped/></testcase>'), "empty"],
    ["a failing to-do", suite('<testcase name="a"><skipped type="todo"/><failure/></testcase>'), "empty"],
    ["a pass at the second try", suite('<testcase name="a"><flakyFailure/></testcase>'), "passed"],
    ["a suite that could not start", `<testsuites>${PASS}<testsuite errors="1"/></testsuites>`, "failed"],
    [
      "colour codes",
      suite('<testcase name="a"><error>\x1b[31m&#27;&#x1b;&amp#27;</error></testcase>'),
      "failed",
    ],
    [
      "a failure in printed text",
      suite(`<testcase name="a"/><system-out><![CDATA[${FAIL}]]></system-out>`),
      "passed",
    ],
    ["another kind of XML", `<coverage>${PASS}</coverage>`, undefined],
    ["a cut end", PASS.slice(0, -5), undefined],
    ["endless nesting", `${"<testsuite>".repeat(100_000)}`, undefined],
  ];
  for (const [what, xml, outcome] of OUTCOMES) {
    it(`takes a file with ${what} as ${outcome ?? "no report"}`, async () => {
      assert.equal((await read({ "junit.xml": xml }))?.outcome, outcome);
    });
  }

  it("expands no entity that a report defines", async () => {
    const xml = `<!DOCTYPE testsuite [<!ENTITY big "huge">]>${FAIL.replace("totals", "&big;")}`;
    assert.deepEqual((await read({ "junit.xml": xml })).failures, [{ name: "&big;" }]);
  });

  for (const [file, line] of [
    ["out/r", "pytest --junitxml=out/r"],
    ["out/r", "pytest --junit-xml out/r"],
    ["out/r", "vitest --outputFile.junit=out/r"],
    ["out/r", "node --test --test-reporter-destination out/r"],
    ["out/r.xml", "mocha --reporter-option output=out/r.xml"],
    ["out/r.xml", "check out/r.xml"],
    ["junit.xml", "pytest --junitxml=./junit.xml"],
    ["reports/unit/r.xml", "npm test"],
    ["test-results/r.xml", "npm test"],
    ["target/surefire-reports/TEST-a.xml", "mvn test"],
    ["api/target/failsafe-reports/TEST-a.xml", "mvn verify"],
    ["build/test-results/test/TEST-a.xml", "gradle test"],
    ["api/build/test-results/test/TEST-a.xml", "gradle test"],
  ]) {
    it(`counts ${file} once after ${line}`, async () => {
      assert.equal((await read({ [file]: PASS }, line.split(" ")))?.passed, 1);
    });
  }

  it("looks nowhere else", async () => {
    const places = ["r.xml", "src/r.xml", "a/b/target/surefire-reports/r.xml", "reports/node_modules/r.xml"];
    assert.equal(
      await read(Object.fromEntries(places.map((file) => [file, FAIL])), ["test", "src"]),
      undefined,
    );
  });

  it("adds up the reports of the run, and leaves out older ones", async () => {
    const root = scratchFolder({ "reports/a.xml": PASS, "reports/b.xml": PASS, "reports/old.xml": FAIL });
    utimesSync(join(root, "reports/old.xml"), 1000, 1000);
    const { outcome, passed } = summarize(await readReports(root, [], 2_000_000));
    assert.deepEqual([outcome, passed], ["passed", 2]);
  });

  for (const [what, others] of Object.entries({
    "one is cut": () => ({ "reports/b.xml": FAIL.slice(0, -5) }),
    "one is too large": () => ({ "reports/b.xml": PASS + " ".repeat(4 * 1024 * 1024) }),
    "there are too many": () =>
      Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`reports/b${n}.xml`, PASS])),
  })) {
    it(`shows a failure but no pass and no totals when ${what}`, async () => {
      assert.equal(await read({ "junit.xml": PASS, ...others() }), undefined);
      const { outcome, passed, failures } = await read({ "junit.xml": FAIL, ...others() });
      assert.deepEqual([outcome, passed, failures], ["failed", undefined, [{ name: "totals" }]]);
    });
  }

  it("gives nothing for a missing folder or a name that cannot be a file's", async () => {
    const root = scratchFolder({ file: "" });
    const words = ["a\0.xml", `${"x".repeat(5000)}.xml`, "file/r.xml", "--junitxml"];
    for (const cwd of [root, join(root, "gone")]) assert.deepEqual(await readReports(cwd, words, 0), []);
  });
});
