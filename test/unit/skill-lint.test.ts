import assert from "node:assert/strict";
import { join } from "node:path";
import fc from "fast-check";
import { parse as parseYaml } from "yaml";
import { lintSkill } from "../../src/skills/lint";
import { descriptionFault } from "../../src/skills/lint-description";
import { nameFault, toName } from "../../src/skills/lint-name";
import { overlapFinder } from "../../src/skills/lint-overlap";
import { parseRouting } from "../../src/skills/routing-file";
import { PLACEHOLDERS, skeletonOf } from "../../src/skills/skeleton";
import { cleanUp, scratchFolder } from "../support/scratch";
import { applyFix, discover, textAt } from "../support/skills";

const GOOD = "Adds a database migration. Use when a table or column must change.";
const skillText = ({ name = "demo", description = GOOD, more = "", body = "Steps." } = {}) =>
  `---\nname: ${name}\ndescription: ${description}\n${more}---\n\n${body}\n`;

/** The problems of the first file's skill, each with the text that it marks and the file after its fix. */
async function lint(files, disabled = []) {
  const root = scratchFolder(typeof files === "string" ? { "demo/SKILL.md": files } : files);
  const all = await discover([], { folders: [root], disabled });
  const first = typeof files === "string" ? "demo/SKILL.md" : Object.keys(files)[0];
  const skill = all.find(({ file }) => file === join(root, first));
  return (await lintSkill(skill, all)).map((problem) => ({
    ...problem,
    marked: textAt(skill.text, problem.range),
    fixed: problem.fix && applyFix(skill.text, problem.fix),
  }));
}
const marks = async (...given) => (await lint(...given)).map(({ rule, marked }) => [rule, marked]);

describe("skill lint", () => {
  afterEach(cleanUp);

  it("finds nothing in a good skill, nor in keys that other agents use", async () => {
    const more = "license: MIT\nmodel: opus\nversion: 1.0\ntags: [sql]\nmetadata:\n  author: me\n";
    assert.deepEqual(await lint(skillText({ more })), []);
  });

  for (const name of ["Demo", "de--mo", "-demo", "demo-", "de_mo", "演示", "d".repeat(65)]) {
    it(`rejects the name ${name.slice(0, 10)}, and mends it`, async () => {
      const [problem, ...rest] = await lint(skillText({ name }));
      assert.deepEqual(
        [problem.rule, problem.severity, problem.marked, rest],
        ["name-invalid", "error", name, []],
      );
      assert.equal(problem.fixed, skillText());
    });
  }

  it("takes a name of 64 characters and a description of 1,024, but no more", async () => {
    const name = "d".repeat(64);
    const description = `${GOOD} ${"😀".repeat(1023 - GOOD.length)}`;
    assert.deepEqual(await lint({ [`${name}/SKILL.md`]: skillText({ name, description }) }), []);
    assert.deepEqual(await marks(skillText({ description: `${description}!` })), [
      ["description-length", `${description}!`],
    ]);
  });

  it("offers to change the name or the folder when they differ, but never to an invalid name", async () => {
    const [problem] = await lint(skillText({ name: "other" }));
    assert.deepEqual([problem.rule, problem.fixed], ["name-folder", skillText()]);
    assert.equal(problem.rename.to, join(problem.rename.from, "../other"));
    const [inBadFolder] = await lint({ "My Demo/SKILL.md": skillText() });
    assert.deepEqual([inBadFolder.fix, inBadFolder.rename.title], [undefined, "Rename the folder to demo"]);
  });

  it("turns any text into a valid name or none", () => {
    assert.deepEqual(["Review SQL", "addMigration", "Café_2"].map(toName), [
      "review-sql",
      "add-migration",
      "cafe-2",
    ]);
    const isSound = (text) => toName(text) === "" || !nameFault(toName(text));
    fc.assert(fc.property(fc.string({ maxLength: 200, size: "max" }), isSound), { seed: 1 });
  });

  it("adds a missing name, description or front matter", async () => {
    for (const line of ["", "name:\n"]) {
      const [{ rule, fixed }] = await lint(skillText().replace("name: demo\n", line));
      assert.deepEqual([rule, fixed], ["name-missing", skillText()]);
    }
    assert.equal(
      (await lint("---\nname: demo\n---\nSteps."))[0].fixed,
      "---\nname: demo\ndescription: \n---\nSteps.",
    );
    assert.equal((await lint("Steps."))[0].fixed, "---\nname: demo\ndescription:\n---\n\nSteps.");
  });

  it("reports keys that do not do what their author expects", async () => {
    const [held, slip] = await lint(skillText({ more: "disable-model-invokation: true\n" }));
    assert.match(held.message, /the model is not offered the skill/);
    assert.equal(slip.fixed, skillText({ more: "disable-model-invocation: true\n" }));
    const more = "allowed-tools: Bash\ndisable-model-invocation: true\nuser-invocable: false\n";
    assert.deepEqual(await marks(skillText({ more })), [["unreachable", "user-invocable"]]);
    assert.deepEqual(await marks({ "compact/skill.md": skillText({ name: "compact" }) }), [
      ["file-name", "---"],
      ["name-reserved", "compact"],
    ]);
  });

  const LINKS = [
    "[a](notes.md) [b](./notes.md#top) [c](<my notes.md>) [d](my%20notes.md 'title') [e](refs/) [f](#top)",
    "[g](https://example.com/a_(b)) [h](mailto:a@example.com) [i](/docs/a.md) [j](${DIR}/a.md) [k]({url})",
    "`[code](gone.md)` <!-- [comment](gone.md) --> \\[escaped\\](gone.md)",
    "[Note]: remember\n[^1]: gone.md",
    "1. ````md\n   ```\n   [fenced](gone.md)\n   ```\n   ````",
    "😀 [slip](note.md#top) and ![image](refs/图.png)",
    "[label]: refs/gone.md",
  ].join("\n");
  const SIDE_FILES = { "demo/notes.md": "", "demo/my notes.md": "", "demo/refs/x.txt": "" };

  it("marks just the target of each broken relative link, and suggests a near file", async () => {
    const problems = await lint({ "demo/SKILL.md": skillText({ body: LINKS }), ...SIDE_FILES });
    assert.deepEqual(
      problems.map(({ marked }) => marked),
      ["note.md", "refs/图.png", "refs/gone.md"],
    );
    assert.match(problems[0].fixed, /\[slip\]\(notes\.md#top\)/);
  });

  it("gives the same ranges whatever way the file was saved", async () => {
    const text = skillText({ name: "Demo", body: LINKS });
    const rangesOf = async (content) =>
      (await lint({ "demo/SKILL.md": content, ...SIDE_FILES })).map(({ range }) => range);
    const plain = await rangesOf(text);
    assert.equal(plain.length, 4);
    const windows = `\ufeff${text.replaceAll("\n", "\r\n")}`;
    assert.deepEqual(await rangesOf(windows), plain);
    assert.deepEqual(await rangesOf(Buffer.from(windows, "utf16le")), plain);
  });

  it("stops checking links at a limit, and says so", async () => {
    const problems = await lint(skillText({ body: "[a](SKILL.md) ".repeat(501) }));
    assert.deepEqual(
      problems.map(({ rule }) => rule),
      ["link-limit"],
    );
  });

  it("marks the line at which the body passes 500 lines or 5,000 tokens", async () => {
    const lines = (count) => Array.from({ length: count }, (_, index) => `${index + 1}`).join("\n");
    assert.deepEqual(await lint(skillText({ body: lines(500) })), []);
    assert.deepEqual(await marks(skillText({ body: lines(600) })), [["body-lines", "501"]]);
    const long = "表".repeat(4000);
    assert.deepEqual(await marks(skillText({ body: `First\n${long}\nLast` })), [["body-tokens", long]]);
  });

  for (const name of ["demo", "2024", "no"]) {
    it(`writes a skeleton for ${name} that is valid, and lacks only the author's words`, async () => {
      const files = skeletonOf(name);
      const problems = await lint({ [`${name}/SKILL.md`]: files["SKILL.md"] });
      assert.deepEqual(
        problems.map(({ severity, marked }) => [severity, marked]),
        PLACEHOLDERS.map((placeholder) => ["hint", placeholder]),
      );
      assert.equal(parseYaml(files["SKILL.md"].split("---")[1], { version: "1.1" }).name, name);
      const { cases, problems: prompts } = parseRouting(files["routing.yaml"]);
      assert.deepEqual([cases, prompts.map(({ rule }) => rule)], [[], ["placeholder", "placeholder"]]);
      let count = 0;
      const filled = parseRouting(files["routing.yaml"].replace(/TODO.*/g, () => `Request ${count++}`));
      assert.deepEqual(
        [filled.problems, filled.cases.map(({ expect }) => expect)],
        [[], ["should", "should_not"]],
      );
    });
  }

  describe("of a description", () => {
    const CASES = {
      none: [
        GOOD,
        "Use when editing Dockerfiles.",
        "Use this skill to rotate the staging certificates.",
        "Run before tagging a release, to write its changelog.",
        "Helps when a Gradle build runs out of memory. Not for Maven.",
        "Formats SQL. Use for any task that touches a migration.",
        "Ports class components to hooks. Always use this skill before editing one.",
        "当用户需要修改数据库表结构时使用。不适用于慢查询优化。",
        "生成发布说明。在打版本标签之前使用。",
        "适用于排查支付回调失败、对账不一致等问题",
        "需要把设计稿转成 Vue 组件时调用",
        "當使用者要求審查資料庫遷移時使用",
        "用户提到发票、报销单或差旅费时，加载本技能",
        "データベースのスキーマを変更するときに使用します。",
        "Erstellt Datenbankmigrationen für die Tabellen des Shops.",
        "Создаёт миграции базы данных.",
      ],
      "too-broad": [
        "help with backend",
        "Helps with Python",
        "Use when working on the frontend.",
        "General coding assistant for various tasks",
        "帮助处理后端相关的任务",
        "通用编程助手",
        "当用户需要开发代码时使用",
      ],
      "no-trigger": [
        "Generates database migrations and rollback scripts.",
        "Generates database migrations. Do not use when the table is a view.",
        "数据库迁移脚本生成器，支持回滚",
      ],
      "no-exclusion": [
        "Sets our tone of voice. Use for every request.",
        "统一回答的语气，在任何对话中都适用",
      ],
    };
    for (const [fault, descriptions] of Object.entries(CASES)) {
      it(`finds ${fault}`, () => {
        assert.deepEqual(
          descriptions.filter((text) => (descriptionFault(text) ?? "none") !== fault),
          [],
        );
      });
    }

    it("marks the whole value, unless the model never sees it", async () => {
      const description = "help with\n  backend";
      assert.deepEqual(await marks(skillText({ description })), [["description-too-broad", description]]);
      assert.deepEqual(await lint(skillText({ description, more: "disable-model-invocation: true\n" })), []);
    });

    it("asks when not to use the skill only for a near miss that the description lets in", async () => {
      const chinese = "生成数据库迁移脚本。当需要修改表结构时使用。";
      for (const [description, routing, isHinted] of [
        [GOOD, "should_not: [Say hello, Why is this table slow]", true],
        [chinese, "should_not: [数据库为什么这么慢]", true],
        [GOOD, "should: [Add a table]\nshould_not: [Say hello]", false],
        [chinese, "should_not: [写一份发布说明]", false],
        [`${GOOD} Not for slow queries.`, "should_not: [Why is this table slow]", false],
        [`${GOOD} For slow queries, use tune instead.`, "should_not: [Why is this table slow]", false],
        [`${chinese}不适用于慢查询。`, "should_not: [数据库为什么这么慢]", false],
        ["Erstellt die Tabellen. Nicht für Abfragen.", "should_not: [Zeige Tabellen]", false],
      ]) {
        const problems = await lint({
          "demo/SKILL.md": skillText({ description }),
          "demo/routing.yaml": routing,
        });
        assert.deepEqual(
          problems.map(({ rule, marked, message }) => [rule, marked, /"(Why is|数据库)/.test(message)]),
          isHinted ? [["description-no-exclusion", description, true]] : [],
          description,
        );
      }
    });

    it("names a rival that is on offer, and no other", async () => {
      const files = {
        "demo/SKILL.md": skillText(),
        "twin/SKILL.md": skillText({
          name: "twin",
          description: "Use when changing database tables or columns, to add migrations.",
        }),
      };
      const [{ rule, message }] = await lint(files);
      assert.deepEqual([rule, /"twin"/.test(message)], ["description-overlap", true]);
      assert.deepEqual(await lint(files, ["twin"]), []);
    });

    for (const [overlaps, a, b] of [
      [
        true,
        "Reviews pull requests for bugs. Use when asked to review code.",
        "Use when reviewing code or a pull request for bugs and style.",
      ],
      [true, "当用户要求审查代码变更、查找缺陷时使用", "审查代码变更并查找缺陷。在提交之前使用。"],
      [
        false,
        "Reviews Go code for races. Use when asked for a review.",
        "Reviews Rust code for races. Use when asked for a review.",
      ],
      [false, "当需要审查 Go 代码的并发缺陷时使用", "当需要审查 Rust 代码的并发缺陷时使用"],
      [
        false,
        "Use when fixing a failing test. Not for writing new tests.",
        "Use when writing new tests. Not for fixing a failing test.",
      ],
      [true, ...Array(2).fill(`Use for ${Array.from({ length: 60 }, (_, index) => `T${index}`).join(" ")}`)],
      [false, GOOD, `${GOOD} Prefer skill-a.`],
      [false, "当用户需要修改数据库表结构时使用", "当用户需要发布新版本时使用"],
    ]) {
      it(`${overlaps ? "sees" : "sees no"} overlap with: ${b.slice(0, 60)}`, () => {
        const skills = [
          { name: "skill-a", description: a },
          { name: "skill-b", description: b },
        ];
        assert.deepEqual(
          skills.map(overlapFinder(skills)),
          overlaps ? ["skill-b", "skill-a"] : [undefined, undefined],
        );
      });
    }
  });
});
