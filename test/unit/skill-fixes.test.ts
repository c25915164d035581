import assert from "node:assert/strict";
import fc from "fast-check";
import { parse as parseYaml } from "yaml";
import { lintSkill } from "../../src/skills/lint";
import { parseSkill } from "../../src/skills/parse";
import { oneLine } from "../../src/text/clip";
import { damaged, pick, share, YAML_PIECES } from "../support/damage";
import { propertyRuns } from "../support/property-runs";
import { applyFix, skill } from "../support/skills";

const problemsOf = (text) =>
  lintSkill({ ...parseSkill(text), name: "demo", file: "/none/demo/SKILL.md", realFolder: "/none/demo" }, []);
const fixesOf = async (text) => (await problemsOf(text)).flatMap(({ fix }) => fix ?? []);
const loads = ({ problems }) => problems.every(({ severity }) => severity !== "error");
const oneOf = (...values) => fc.noBias(fc.constantFrom(...values));

const DESCRIPTIONS = [
  "Adds a migration.",
  "Use when: a table must change",
  "Fixes issue #12, fast",
  "生成迁移脚本",
];
const BODIES = [
  "# Title\n\nSteps here.",
  "Warning: never run this on main.\n\n---\n\nSteps here.",
  "1. First step\n2. Second step",
  "## Example\n\n```yaml\nname: other\ndescription: Another one\n```\n\n---\nLast words",
];

/** Ways to type `key: value`. */
const TYPINGS = [
  ...Array(3).fill((key, value) => `${key}: ${value}`),
  (key, value) => `${key} ${value}`,
  (key, value) => `${key} = ${value}`,
  (key, value) => `${key}:${value}`,
  (key, value) => `${key}：${value}`,
  (key, value) => `${key[0].toUpperCase()}${key.slice(1)}: “${value}”`,
  (key, value) => `${key}: "${value}" # remark`,
  (key, value) => `${key}:\n\t${value}`,
  (key, value) => `\n${key}: ${value}`,
];

const mistyped = fc
  .record({
    description: oneOf(...DESCRIPTIONS),
    body: oneOf(...BODIES),
    others: fc.shuffledSubarray([
      ["name", "Demo"],
      ["disable-model-invocation", "true"],
      ["user-invocable", "false"],
      ["argument-hint", "[table] [change]"],
    ]),
    place: fc.nat(4),
    typings: fc.array(oneOf(...TYPINGS), { minLength: 5, maxLength: 5 }),
    opening: oneOf("---\n", "---\n", "---\n", "--\n", "—\n", ""),
    closing: oneOf("---\n", "---\n", "--\n", "-\n", "—\n", " ---\n", "", ""),
    gap: oneOf("", "\n"),
  })
  .map(({ description, body, others, place, typings, opening, closing, gap }) => {
    const pairs = others.toSpliced(place, 0, ["description", description]);
    const header = pairs.map(([key, value], index) => typings[index](key, value)).join("\n");
    // With neither dashes nor a blank line above it, "# Title" is a comment to any reader.
    const text = `${opening}${header}\n${closing}${!closing && body.startsWith("#") ? "\n" : gap}${body}\n`;
    return { text, meant: Object.fromEntries(pairs), body };
  });

describe("the quick fixes of a skill file", () => {
  it("lead from any mix of slips, in any order, to the skill that was meant", async () => {
    const property = fc.asyncProperty(mistyped, fc.infiniteStream(share), async (given, choices) => {
      const { meant, body } = given;
      const isRestricted = "disable-model-invocation" in meant;
      let { text } = given;
      for (let step = 0; ; step++) {
        const parsed = parseSkill(text);
        if (loads(parsed))
          assert.deepEqual(
            [parsed.description, parsed.body, parsed.modelInvocable],
            [meant.description, body, !isRestricted],
            text,
          );
        const fixes = await fixesOf(text);
        if (fixes.length === 0) break;
        assert.ok(step < 20, text);
        text = applyFix(text, pick(fixes, choices.next().value));
      }
      assert.deepEqual(parseSkill(text).problems, [], text);
      assert.deepEqual(
        parseYaml(text.split(/^---$/m)[1], { schema: "failsafe" }),
        { ...meant, name: "demo" },
        text,
      );
      assert.equal(text.split("# remark").length, given.text.split("# remark").length, text);
    });
    await fc.assert(property, propertyRuns(200));
  });

  it("lose no word of a file that is damaged at random, and offer the model nothing new", async () => {
    const files = oneOf(
      skill(
        "name: demo # ALPHA\ndescription: BRAVO CHARLIE\n  DELTA\ndisable-model-invocation: true # ECHO",
        "GOLF",
      ),
      skill(
        "description: >-\n  ALPHA\n  BRAVO\nname: demo\nuser-invocable: false\nmetadata:\n  by: CHARLIE",
        "# DELTA",
      ),
      skill(
        "name: demo\nallowed-tools:\n  - ALPHA\n  # BRAVO\n  - CHARLIE\ndescription: 'DELTA'",
        "Note: ECHO\n\n---\nGOLF",
      ),
      skill('{ "name": "Demo", "descripton": "ALPHA",\n"disable-model-invocation": true }', "BRAVO"),
    );
    const wordsOf = (text) => text.match(/ALPHA|BRAVO|CHARLIE|DELTA|ECHO|GOLF/g);
    const property = fc.asyncProperty(damaged(files, YAML_PIECES), async (text) => {
      const before = parseSkill(text);
      for (const fix of await fixesOf(text)) {
        const fixed = applyFix(text, fix);
        const after = parseSkill(fixed);
        assert.deepEqual(wordsOf(fixed.toUpperCase()), wordsOf(text), fixed);
        if (!before.modelInvocable || /^disable-model-invocation: true\b.*\n---/m.test(text))
          assert.ok(!(loads(after) && after.modelInvocable), fixed);
        if (loads(before))
          assert.deepEqual(
            [oneLine(after.description), after.body],
            [oneLine(before.description), before.body],
            fixed,
          );
      }
    });
    await fc.assert(property, propertyRuns(600));
  });

  it("are not offered where they could turn a switch into its opposite", async () => {
    for (const line of [
      "disallowed-tools: Bash",
      "enable-model-invocation: false",
      "disable-model-invocation: flase",
      "user-invocable: flase",
    ]) {
      const problems = await problemsOf(skill(`name: demo\ndescription: Use when editing SQL.\n${line}`));
      assert.deepEqual([problems.length > 0, problems.filter(({ fix }) => fix)], [true, []], line);
    }
  });
});
