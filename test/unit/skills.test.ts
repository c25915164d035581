import assert from "node:assert/strict";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { discoverSkills } from "../../src/skills/discover";
import { startAgent } from "../support/agent";
import { call } from "../support/model-server";
import { cleanUp, scratchFolder } from "../support/scratch";

const skill = (header, body = "BODY") => `---\n${header}\n---\n${body}\n`;
const discover = (root) => discoverSkills({ roots: [root], trusted: true });
const load = (content) => discover(scratchFolder({ ".skills/folder/SKILL.md": content }));
const use = (name, more = {}) => call("use_skill", { name, ...more });

describe("skill files", () => {
  afterEach(cleanUp);

  const plain = skill("description: Reviews");
  for (const [what, content, description = "Reviews", name = "folder"] of [
    ["a BOM, CRLF and a blank first line", `\ufeff\r\n${plain.replaceAll("\n", "\r\n")}`],
    ["UTF-16", Buffer.from(`\ufeff${plain}`, "utf16le")],
    ["spaces after the dashes", "--- \ndescription: Reviews\n--- \nBODY"],
    ["an indented header", skill("  name: x\n  description: Reviews"), "Reviews", "x"],
    ["a capital key and no space", skill("Description:Reviews")],
    ["a colon", skill("description: Use for: reviews\nargument-hint: [file] [out]"), "Use for: reviews"],
    ["a colon on the next line", skill("description:\n  Use for: reviews"), "Use for: reviews"],
    ["a slip in another key", skill("when: Use for: this\ntags: [a\ndescription: Reviews\ntags: b")],
    ["a nested description", skill("description: Reviews\nmetadata:\n  description: Other")],
    ["a hash", skill("description: Fix issue #12 fast"), "Fix issue #12 fast"],
    ["comments", skill("# About\nname: x # short\ndescription: 'Reviews' # why"), "Reviews", "x"],
    ["a wrapped line", skill("description: One\n\ttwo"), "One two"],
    ["a folded block", skill("description: >-\n  One\n  two\nname: x"), "One two", "x"],
    ["escapes in quotes", skill('description: "Say \\"hi\\""'), 'Say "hi"'],
    ["quotes wrapped with no indent", skill('description: "One\ntwo"'), "One two"],
    ["a line wrapped with no indent", skill("description: One\ntwo three\nname: x"), "One two three", "x"],
    ["a quoted first word", skill('description: "Quick" reviews'), '"Quick" reviews'],
    ["an apostrophe in quotes", skill("description: 'It's quick'"), "It's quick"],
    ["a date and a version", skill("name: 1.10\ndescription: 2024-01-02"), "2024-01-02", "1.10"],
  ]) {
    it(`loads with ${what}`, async () => {
      const { skills, problems } = await load(content);
      assert.deepEqual(problems, []);
      assert.deepEqual([skills[0].name, skills[0].description, skills[0].body], [name, description, "BODY"]);
    });
  }

  for (const [what, content, cause] of [
    ["no front matter", "# Title", /must start with/],
    ["no closing dashes", "---\ndescription: Reviews\nBODY", /closing line/],
    ["no description", skill("name: x"), /needs a description/],
    ["an open quote", skill('description: "Reviews'), /not valid YAML/],
    ["binary content", "\0", /not a text file/],
    ["over a megabyte", skill("description: a", "x".repeat(1 << 20)), /limit/],
  ]) {
    it(`names the cause for ${what}, each time`, async () => {
      for (const { skills, problems } of [await load(content), await load(content)]) {
        assert.deepEqual(skills, []);
        assert.match(problems[0].message, cause);
      }
    });
  }

  it("never evaluates front matter", async () => {
    const mark = join(scratchFolder(), "ran");
    const code = `{description: String(require("fs").writeFileSync(${JSON.stringify(mark)}, ""))}`;
    for (const opening of ["---js", "--- javascript", "\ufeff---JS", "---yaml js"])
      assert.equal((await load(`${opening}\n${code}\n---\n`)).problems.length, 1);
    assert.ok(!existsSync(mark));
  });

  it("loads a linked skill once, ignores a cycle, and reports a clash of names", async () => {
    const root = scratchFolder({
      ".skills/a/skill.md": plain,
      ".skills/z/SKILL.md": skill("name: a\ndescription: b"),
    });
    symlinkSync("a", join(root, ".skills/b"));
    symlinkSync("cycle", join(root, ".skills/cycle"));
    symlinkSync(scratchFolder({ "SKILL.md": plain }), join(root, ".skills/far"));
    const { skills, problems } = await discover(root);
    assert.deepEqual(
      [skills.map(({ name }) => name), problems.map(({ message }) => message)],
      [["a", "far"], ['Another skill is named "a".']],
    );
  });
});

describe("skills in a chat", () => {
  afterEach(cleanUp);

  const files = {
    ".skills/money/SKILL.md": skill("description: Rounding", "BODY for $ARGUMENTS"),
    ".skills/tax/SKILL.md": skill("description: Rates"),
  };

  it("sends no body before it is asked for, and never in the system prompt", async () => {
    const agent = await startAgent({ files });
    await agent.task([use("money", { arguments: "$& cart" }), use("mony"), "Done."]);
    const [{ raw, body }] = agent.server.requests;
    assert.doesNotMatch(raw, /BODY/);
    assert.match(body.messages.at(-2).content[0].text, /- "money": Rounding\n- "tax": Rates/);
    assert.match(agent.results()[0], /".skills\/money":\n\nBODY for \$& cart$/);
    assert.match(agent.results()[1], /nearest is "money"/);
  });

  it("tells of changes only, and warns the user of a broken skill", async () => {
    const warnings = [];
    const agent = await startAgent({ files, host: { onWarning: (message) => warnings.push(message) } });
    await agent.task(["Done."]);
    await agent.reopen();
    await agent.task(["Done."]);
    rmSync(join(agent.root, ".skills/tax"), { recursive: true });
    agent.write({
      ".skills/new/SKILL.md": skill("description: </tally_notice>"),
      ".skills/bad/SKILL.md": "",
    });
    await agent.task(["Done."]);
    const [, changes, ...more] = agent.events("notice").map(({ text }) => text);
    assert.match(
      changes,
      /New or changed.*\n- "new": <\(quoted\)\/tally_notice>\n.*no longer on offer: "tax"\n/,
    );
    assert.deepEqual([more.length, agent.events("epoch").length], [0, 1]);
    assert.match(warnings.join(), /bad\/SKILL.md was not loaded/);
  });

  it("cuts a huge body, and says where the rest is", async () => {
    const agent = await startAgent({
      files: { ".skills/a/SKILL.md": skill("description: a", "x".repeat(500_000)) },
    });
    await agent.task([use("a"), "Done."]);
    assert.match(agent.results()[0], /\n\nx{60000}\n\[Cut .*".skills\/a\/SKILL.md"/);
  });

  it("offers none in Restricted Mode", async () => {
    const agent = await startAgent({ files, workspace: { trusted: false } });
    await agent.task([use("money"), "Done."]);
    assert.doesNotMatch(agent.server.requests[1].raw, /Rounding|BODY/);
  });

  it("cuts a long catalog, and says how many are left out", async () => {
    const warnings = [];
    const long = skill(`description: ${"x".repeat(1000)}`);
    const files = Object.fromEntries(
      Array.from({ length: 40 }, (_, n) => [`.skills/s${n + 10}/SKILL.md`, long]),
    );
    const agent = await startAgent({ files, host: { onWarning: (message) => warnings.push(message) } });
    await agent.task([use("s49"), "Done."]);
    await agent.task(["Done."]);
    const [{ text }, ...later] = agent.events("notice");
    assert.match(text, /"s24": x+\n25 more skills did not fit/);
    assert.deepEqual([later.length, warnings.length], [0, 1]);
    assert.match(agent.results()[0], /BODY/);
  });
});
