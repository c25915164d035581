import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parse as parseYaml, parseDocument, stringify } from "yaml";
import { parseSkill } from "../../src/skills/parse";
import { readSimply } from "../../src/skills/simple-values";
import { oneLine } from "../../src/text/clip";
import { asWindowsText, damaged, YAML_PIECES } from "../support/damage";
import { propertyRuns } from "../support/property-runs";
import { cleanUp, scratchFolder } from "../support/scratch";
import { applyFix, discover, offsetOf, skill, textAt } from "../support/skills";

const load = async (content) =>
  (await discover(scratchFolder({ ".skills/folder/SKILL.md": content }), { folders: [".skills"] }))[0];

describe("a skill file", () => {
  afterEach(cleanUp);

  const plain = skill("description: Reviews");
  const utf16 = Buffer.from(asWindowsText(plain), "utf16le");
  for (const [what, content, description = "Reviews", name = "folder"] of [
    ["a BOM, CRLF and a blank first line", `\ufeff\r\n${plain.replaceAll("\n", "\r\n")}`],
    ["UTF-16", utf16],
    ["big-endian UTF-16", Buffer.from(utf16).swap16()],
    ["Windows-1252", Buffer.from(skill("description: Café reviews"), "latin1"), "Café reviews"],
    ["spaces after the dashes", "--- \ndescription: Reviews\n--- \nBODY"],
    ["an indented header", skill("  name: x\n  description: Reviews"), "Reviews", "x"],
    ["a tab after the colon", skill("description:\tReviews")],
    ["a tab before the colon", skill("name: x\ndescription\t:\tReviews"), "Reviews", "x"],
    ["a Unicode line separator", skill("description: One\u2028# two"), "One\u2028# two"],
    ["a nested description", skill("description: Reviews\nmetadata:\n  description: Other")],
    ["comments", skill("# About\nname: x # short\ndescription: 'Reviews' # why"), "Reviews", "x"],
    ["a wrapped line", skill("description: One\n  two"), "One two"],
    ["a value on the next line", skill("description:\n  One\n  two"), "One two"],
    ["a folded block", skill("description: >-\n  One\n  name: two\nname: x"), "One name: two", "x"],
    ["a literal block", skill("description: |\n  One\n\n  # two\nname: x"), "One\n\n# two", "x"],
    ["escapes in quotes", skill('description: "Say \\"hi\\""'), 'Say "hi"'],
    ["curly quotes within the text", skill("description: “Quick” or “deep”"), "“Quick” or “deep”"],
    ["Chinese punctuation", skill("description: 用于：代码审查"), "用于：代码审查"],
    ["a date and a version", skill("name: 1.10\ndescription: 2024-01-02"), "2024-01-02", "1.10"],
    ["an anchor", skill("about: &text Reviews\ndescription: *text")],
    ["JSON for a header", skill('{ "name": "x",\n"description": "Reviews" }'), "Reviews", "x"],
    ["a list of other things", skill("tags:\n- a\n- b\ndescription: Reviews")],
  ]) {
    it(`loads cleanly with ${what}`, async () => {
      const loaded = await load(content);
      assert.deepEqual(
        [loaded.state.kind, loaded.name, loaded.description, loaded.body, loaded.problems],
        ["offered", name, description, "BODY", []],
      );
    });
  }

  for (const [what, header, marked, description = "Reviews"] of [
    ["a colon", "description: Use for: reviews", "Use for: reviews", "Use for: reviews"],
    ["a colon on the next line", "description:\n  Use for: it", "Use for: it", "Use for: it"],
    ["two hints", "description: Reviews\nargument-hint: [file] [out]", "[file] [out]"],
    ["a hash", "description: Fix issue #12 fast", "Fix issue #12 fast", "Fix issue #12 fast"],
    ["a wrapped hash", "description: Fix\n  #12 fast", "Fix\n  #12 fast", "Fix #12 fast"],
    ["a bracket first", "description: [beta] Reviews", "[beta] Reviews", "[beta] Reviews"],
    ["bold first", "description: **Always** review", "**Always** review", "**Always** review"],
    ["a quoted first word", 'description: "Quick" reviews', '"Quick" reviews', '"Quick" reviews'],
    ["an apostrophe in quotes", "description: 'It's quick'", "'It's quick'", "It's quick"],
    ["a path in quotes", 'description: "In C:\\Users"', '"In C:\\Users"', "In C:\\Users"],
    ["curly quotes", "description: “Use for: it’s”", "“Use for: it’s”", "Use for: it’s"],
    ["a curly name", "name: ‘x’\ndescription: Reviews", "‘x’"],
    ["a capital key and no space", "Description:Reviews", "Description:"],
    ["a wide colon", "description：Reviews", "description："],
    ["a non-breaking space", "description:\u00a0Reviews", "description:\u00a0"],
    ["a key out of line", "name: x\n description: Reviews", " description: "],
    ["a tab before a wrapped line", "description: One\n\ttwo", "\t", "One two"],
    ["a tab in a block", "description: >\n\tReviews", "\t"],
    ["a tab in another key", "description: Reviews\nmetadata:\n\tauthor: me", "\tauthor: "],
    [
      "no indent",
      "description: One\nhttps://two.example\nname: x",
      "One\nhttps://two.example",
      "One https://two.example",
    ],
    ["quotes wrapped with no indent", 'description: "One\ntwo"', '"One\ntwo"', "One two"],
    ["a block with no indent", "description: >\nOne\ntwo", ">\nOne\ntwo", "One two"],
    ["a slip in another key", "when: Use for: this\ndescription: Reviews", "Use for: this"],
  ]) {
    it(`loads with ${what}, warns there, and can be fixed`, () => {
      const text = skill(header);
      const parsed = parseSkill(text);
      assert.equal(parsed.description, description);
      assert.deepEqual(
        parsed.problems.map(({ severity, range }) => [severity, textAt(text, range)]),
        [["warning", marked]],
      );
      assert.deepEqual(parseSkill(text.replaceAll("\n", "\r\n")), parsed);
      const fixed = applyFix(text, parsed.problems[0].fix);
      assert.deepEqual(parseSkill(fixed).problems, []);
      assert.equal(parseYaml(fixed.split("---")[1]).description.trim(), description);
    });
  }

  it("warns of what it cannot fix, and still loads", () => {
    const text = skill("tags: [a\n  b\ndescription: Old\n\nstray words\ndescription: Reviews");
    const { description, problems } = parseSkill(text);
    assert.equal(description, "Reviews");
    assert.deepEqual(problems.map(({ rule, range }) => `${range.start.line} ${rule}`).sort(), [
      "1 yaml-syntax",
      "3 duplicate-key",
      "5 yaml-syntax",
    ]);
  });

  it("gives the optional fields, and where each field and the body lie", () => {
    const header =
      "name: 'x'\ndescription: One\n  two\nargument-hint: [file]\ndisable-model-invocation: True\n" +
      "user-invocable: no\nallowed-tools:\n  - Read\n  - Bash(git:*)";
    const parsed = parseSkill(`\n${skill(header, "\n  BODY\n\n---\nmore")}`);
    assert.deepEqual(
      [
        parsed.argumentHint,
        parsed.modelInvocable,
        parsed.userInvocable,
        parsed.allowedTools,
        parsed.problems,
      ],
      ["[file]", false, false, "Read, Bash(git:*)", []],
    );
    assert.deepEqual(
      parsed.fields
        .slice(0, 2)
        .flatMap((field) => [field.keyRange, field.valueRange].map((at) => textAt(parsed.text, at))),
      ["name", "'x'", "description", "One\n  two"],
    );
    assert.equal(textAt(parsed.text, parsed.header), `${header}\n`);
    assert.equal(parsed.text.slice(parsed.bodyOffset), "BODY\n\n---\nmore\n");
  });

  it("stays away from the model when the switch for that is mistyped", () => {
    for (const line of ["disable-model-invocation: ture", "disable_model_invocation: true"]) {
      const { modelInvocable, problems } = parseSkill(skill(`description: Deploys\n${line}`));
      assert.deepEqual([modelInvocable, problems.length], [false, 1]);
    }
  });

  const bomb = ["a: &a [x, x, x, x, x, x, x, x, x]"]
    .concat(
      [..."bcdefghi"].map((key, n) => `${key}: &${key} [${Array(9).fill(`*${"abcdefgh"[n]}`).join(", ")}]`),
    )
    .join("\n");
  for (const [what, content, cause] of [
    ["no front matter", "# Title", /must start with/],
    ["nothing in it", "", /must start with/],
    ["no closing dashes", "---\ndescription: Reviews\nBODY", /closing line/],
    ["an empty header", "---\n---\nBODY", /needs a description/],
    ["no description", skill("name: x"), /needs a description/],
    ["an open quote", skill('description: "Reviews'), /not valid YAML/],
    ["binary content", "\0", /not a text file/],
    ["over a megabyte", skill("description: a", "x".repeat(1 << 20)), /limit of 1 MB/],
    ["an endless header", skill(`description: ${"[".repeat(900_000)}`), /over 32768 characters/],
    ["a header of 501 lines", skill(`description: a${"\n b".repeat(500)}`), /500 lines/],
    [
      "a small alias bomb",
      skill(`description: a\n${bomb.split("\n").slice(0, 4).join("\n")}`),
      /50 YAML aliases/,
    ],
    ["an alias bomb", skill(`description: a\n${bomb}`), /more than 50 YAML aliases/],
  ]) {
    it(`names the cause for ${what}, each time`, async () => {
      for (const { state, problems } of [await load(content), await load(content)]) {
        assert.match(state.reason, cause);
        assert.ok(problems.some(({ severity, message }) => severity === "error" && message === state.reason));
      }
    });
  }

  it("has fixes for an open quote and for missing dashes", () => {
    for (const text of [skill('description: "Reviews'), "---\ndescription: Reviews\n\nBODY\n"]) {
      const fixed = parseSkill(applyFix(text, parseSkill(text).problems[0].fix));
      assert.deepEqual([fixed.description, fixed.body, fixed.problems], ["Reviews", "BODY", []]);
    }
  });

  it("is never evaluated", async () => {
    const mark = join(scratchFolder(), "ran");
    const code = `String(require("fs").writeFileSync(${JSON.stringify(mark)}, ""))`;
    for (const opening of ["---js", "--- javascript", "\ufeff---JS", "---yaml js"])
      assert.match((await load(`${opening}\n{description: ${code}}\n---\n`)).state.reason, /never run/);
    await load(skill(`description: !!js/function 'function () { ${code} }'`));
    assert.ok(!existsSync(mark));
  });

  it("gives back any description that a YAML writer wrote", () => {
    const words = fc.array(
      fc.constantFrom(..."a é 审 : # - ' \" > | * & [ { name: --- \\ \n".split(" "), " "),
    );
    const style = fc.constantFrom("PLAIN", "QUOTE_DOUBLE", "QUOTE_SINGLE", "BLOCK_FOLDED", "BLOCK_LITERAL");
    const property = fc.property(words, style, (parts, defaultStringType) => {
      const description = `${parts.join("")}z`;
      const options = { defaultStringType, defaultKeyType: "PLAIN", lineWidth: 12, minContentWidth: 4 };
      const header = stringify({ description, name: "x" }, options);
      const parsed = parseSkill(`---\n${header}---\n`);
      const meant = parseYaml(header).description.trim();
      assert.deepEqual([parsed.description, parsed.declaredName, parsed.problems], [meant, "x", []]);
    });
    fc.assert(property, propertyRuns(300));
  });

  const strictly = (text) => parseDocument(text, { schema: "failsafe", logLevel: "error" });

  it("takes the fast way only to what the YAML library reads", () => {
    const values = fc.constantFrom(
      ...[" One two", ' "One \\"two\\""', " 'It''s'", " >-\n  One\n  two", " |\n  One\n  two"],
      "\n  author: me\n  tags: [a, b c]",
    );
    const property = fc.property(damaged(values, YAML_PIECES, { minLength: 0 }), (value) => {
      const simple = /^[ \n]/.test(value) ? readSimply(value.trimEnd(), 0) : undefined;
      if (simple === undefined) return;
      const document = strictly(`key:${value.trimEnd()}`);
      assert.deepEqual(document.errors.map(String), []);
      const { key, ...others } = document.toJS();
      assert.deepEqual(others, {});
      if (typeof key === "string") assert.equal(simple.trim(), key.trim());
      else assert.match(value, /^\s*\n/);
    });
    fc.assert(property, propertyRuns(2000));
  });

  it("damaged at random, warns or reads what the YAML library reads, however it was saved", () => {
    const headers = fc.constantFrom(
      "name: x\ndescription: One two\n  three\nlicense: MIT",
      "description: >-\n  One\n  two\nname: 'x'\nmetadata:\n  author: me",
      'name: x # short\ndescription: "One two"\nallowed-tools:\n  - Read',
    );
    const property = fc.property(damaged(headers, YAML_PIECES), (header) => {
      const parsed = parseSkill(skill(header));
      assert.deepEqual(parseSkill(asWindowsText(skill(header))), parsed);
      const document = strictly(header);
      // Left out: an alias, which may lead nowhere, and a key whose colon is on another line.
      if (parsed.problems.length + document.errors.length > 0 || /\*|^\s*[?:]/m.test(header)) return;
      const { name, description } = document.toJS();
      if (typeof name === "string") assert.equal(oneLine(parsed.declaredName ?? ""), oneLine(name));
      if (typeof description === "string") assert.equal(oneLine(parsed.description), oneLine(description));
    });
    fc.assert(property, propertyRuns(1000));
  });

  it("never throws, and keeps every range inside the file", () => {
    const pieces =
      "description: |name:| |\t|\n|\r\n|\n  |: |#|\"|'|“|”|>|[|{|}|&a |*a|- |---|x|：|\u2028".split("|");
    const property = fc.property(
      fc.array(fc.constantFrom(...pieces), { maxLength: 30, size: "max" }),
      (parts) => {
        const { text, problems, fields } = parseSkill(skill(parts.join("")));
        for (const { start, end } of [
          ...problems.map(({ range }) => range),
          ...fields.map((f) => f.valueRange),
        ])
          assert.ok(
            offsetOf(text, start) <= offsetOf(text, end) &&
              end.character <= text.split("\n")[end.line].length,
          );
      },
    );
    fc.assert(property, propertyRuns(500));
  });
});
