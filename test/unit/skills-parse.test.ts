import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parse as parseYaml, parseDocument, stringify } from "yaml";
import { parseSkill } from "../../src/skills/parse";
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
    [
      "keys of the author's own",
      skill("description: Reviews\nAuthor: A B C\nOwner: Jo Doe\n\n# More\nwhen: it is late"),
    ],
    ["a blank line before the dashes", skill("description: Reviews\n\n# user-invocable: false\n")],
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
    ["no colon", "name: x\ndescription Reviews", "description "],
    ["no colon, but one in the text", 'name: x\ndescription "Use for: it"', "description ", "Use for: it"],
    ["no colon before a block", "description >-\n  Reviews", "description "],
    ["no colon after the name", "description: Reviews\nname x", "name "],
    ["no colon after another key", "description: Reviews\nlicense MIT", "license "],
    ["an equals sign", "name: x\ndescription = Reviews", "description = "],
    ["a key's word in a wrapped line", "description: The\nname of it", "The\nname of it", "The name of it"],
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

  it("blames a line with no colon, and not the one above", () => {
    for (const above of ["name: x", "description: Reviews.", "user-invocable: false", "tags: a"]) {
      const { fields, problems } = parseSkill(skill(`${above}\ncolor blue\ndescription: Reviews.`));
      assert.equal(fields[0].value, above.split(" ")[1]);
      assert.deepEqual(
        [problems[0].range.start.line, /a key and a colon/.test(problems[0].message)],
        [2, true],
      );
    }
  });

  it("stays away from the model when the switch for that is mistyped", () => {
    for (const lines of [
      "disable-model-invocation: ture",
      "disable_model_invocation: true",
      "disable-model-invocation true",
      "disable-model-invocation=true",
      "  disable-model-invocation true",
      "disable-model-invocation",
      "disable-model-invocation:",
      "disable-model-invokation: true",
      "disable-model-invokation true",
      "disableModelInvocation: true",
      "enable-model-invocation: false",
      "metadata:\n  disable-model-invocation: true",
      "disable-model-invocation: true\ndisable-model-invocation: false",
      "---\ndisable-model-invocation: true",
    ]) {
      const { modelInvocable, problems } = parseSkill(skill(`description: Deploys.\n${lines}`));
      const marked = new Set(problems.map(({ range }) => range.start.line));
      assert.deepEqual([modelInvocable, marked.size], [false, 1], lines);
    }
  });

  it("is offered when the switch is off, commented out or only spoken of", () => {
    for (const header of [
      "description: Deploys\ndisable-model-invocation: false # for now",
      "description: Deploys\n# disable-model-invocation: true",
      "description: Explains disable-model-invocation",
    ]) {
      const { modelInvocable, problems } = parseSkill(skill(header, "Set `disable-model-invocation: true`."));
      assert.deepEqual([modelInvocable, problems], [true, []], header);
    }
  });

  for (const start of [
    "Warning: never run this on main.",
    "\nWarning: destructive\nName: the branch",
    "\n# Deploy\n\nWarning: never run this on main.\nNote: it is slow\n",
    "\nwarning: never run this on main\n",
    "\n# Never on a Friday\n",
    "\n- Ask first\n",
    "\nWarning: never push.\nAllowed tools: only git",
    "\n警告: 不要在主分支上运行",
  ]) {
    it(`reports and keeps what a missing --- would swallow: ${oneLine(start)}`, () => {
      const text = `---\nname: x\ndescription: Reviews\n${start}\n---\nBODY\n`;
      const { description, body, problems } = parseSkill(text);
      assert.deepEqual([description, body], ["Reviews", `${start.trimStart()}\n---\nBODY`]);
      assert.deepEqual(
        problems.map(({ rule, range }) => [rule, textAt(text, range)]),
        [["front-matter", body.split("\n")[0]]],
      );
      const fixed = parseSkill(applyFix(text, problems[0].fix));
      assert.deepEqual([fixed.description, fixed.body, fixed.problems], [description, body, []]);
    });
  }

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
