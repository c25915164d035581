import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { inEnglish, setBundle, t, tCount, tParts } from "../../src/text/l10n";
import { scanSource, translationFaults } from "../support/messages";

const LANGUAGES = ["zh-cn"];
/** Outside `editor` and `webview`, the files whose text is only shown, and is never stored or sent. */
const DISPLAY_ONLY = [
  "src/block/receipt.ts",
  "src/context/cache-verdict.ts",
  "src/context/describe-compaction.ts",
  "src/context/placements.ts",
  "src/mcp/approvals.ts",
  "src/planning/edited-plan.ts",
  "src/skills/keys.ts",
  "src/undo/preview.ts",
];

const read = (file) => readFileSync(file, "utf8");
const readJson = (file) => JSON.parse(read(file));

describe("translations", () => {
  let scans;
  before(() => {
    scans = readdirSync("src", { recursive: true })
      .map((name) => `src/${name.replaceAll("\\", "/")}`)
      .filter((file) => /\.tsx?$/.test(file) && file !== "src/text/l10n.ts")
      .map((file) => ({ file, ...scanSource(file, read(file)) }));
  });
  afterEach(() => setBundle());

  for (const language of LANGUAGES) {
    it(`into ${language} cover every message of the source, and no other`, () => {
      const english = Object.fromEntries(
        scans.flatMap(({ messages }) => messages.map((text) => [text, text])),
      );
      assert.deepEqual(translationFaults(english, readJson(`l10n/bundle.l10n.${language}.json`)), []);
    });

    it(`into ${language} cover every key of the manifest, and no other`, () => {
      const english = readJson("package.nls.json");
      const used = new Set(read("package.json").match(/(?<="%)[\w.-]+(?=%")/g));
      assert.deepEqual(Object.keys(english).sort(), [...used].sort());
      assert.deepEqual(translationFaults(english, readJson(`package.nls.${language}.json`)), []);
    });

    it(`into ${language} cover every page of the walkthrough`, () => {
      const pages = readdirSync("media/walkthrough");
      assert.deepEqual(
        pages.filter((name) => name.includes(`.nls.${language}.`)),
        pages.filter((name) => !name.includes(".nls.")).map((name) => name.replace(".", `.nls.${language}.`)),
      );
    });
  }

  it("are asked for by a literal, with an argument for each placeholder", () =>
    assert.deepEqual(
      scans.flatMap(({ faults }) => faults),
      [],
    ));

  it("are asked for by all the text in a page's markup", () =>
    assert.deepEqual(
      scans.flatMap(({ bareWords }) => bareWords),
      [],
    ));

  it("are asked for by all the text in the manifest", () => {
    const shown = /^(title|name|label|contents|\w*descriptions?)$/i;
    const texts = [];
    const { description, capabilities, contributes } = readJson("package.json");
    JSON.stringify({ description, capabilities, contributes }, (key, value) => {
      if (shown.test(key)) texts.push(...[value].flat().filter((each) => typeof each === "string"));
      return value;
    });
    assert.deepEqual([...new Set(texts.filter((text) => !/^%[\w.-]+%$/.test(text)))], ["Tally"]);
  });

  it("stay out of the code that writes for the model and the command line", () => {
    const files = scans.filter(({ messages }) => messages.length > 0).map(({ file }) => file);
    assert.deepEqual(files.filter((file) => !/^src\/(editor|webview)\//.test(file)).sort(), DISPLAY_ONLY);
  });

  it("are checked by a scan that finds each kind of fault", () => {
    const { messages, faults, bareWords } = scanSource(
      "a.tsx",
      `t("A {0}", a); vscode.l10n.t("B"); tCount(n, "One {1}", "{0} {1}", b); other.t("No");
       t(\`C \${c}\`); t("D {1}", d);
       <p title="Tip" class="plain">{t("E")} · Bare</p>;`,
    );
    assert.deepEqual(messages, ["A {0}", "B", "One {1}", "{0} {1}", "D {1}", "E"]);
    assert.deepEqual(faults, [
      "a.tsx:2: the message is not a literal",
      "a.tsx:2: the placeholders do not match the arguments",
    ]);
    assert.deepEqual(bareWords, ["a.tsx:3: Tip", "a.tsx:3: · Bare"]);
    assert.deepEqual(
      translationFaults(
        { a: "A", b: "B {0}", c: "[C](command:c)", d: "{0} {1}" },
        { b: "乙 {1}", c: "[丙]（command:c）", d: "{1} {0}", e: "戊" },
      ),
      ["missing: a", "other placeholders: b", "other links: c", "unused: e"],
    );
  });

  it("take their arguments as they are, in the translation's order, and fall back to English", () => {
    setBundle({ "{0} of {1}": "{1} 中的 {0}", "{0} files": "{0} 个文件" });
    assert.equal(t("{0} of {1}", "{1} $&", 0), "0 中的 {1} $&");
    assert.deepEqual(tParts("{0} of {1}", ["a"], ["b"]), ["", ["b"], " 中的 ", ["a"], ""]);
    assert.deepEqual([t("constructor"), tCount(1, "{0} file", "{0} files")], ["constructor", "1 file"]);
    const files = () => tCount(2, "{0} file", "{0} files");
    assert.deepEqual([inEnglish(files), files()], ["2 files", "2 个文件"]);
  });
});
