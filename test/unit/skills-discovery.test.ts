import assert from "node:assert/strict";
import { mkdirSync, renameSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import fc from "fast-check";
import { openSession } from "../../src/agent/open-session";
import { catalogBudget, catalogNews } from "../../src/skills/catalog";
import { listSideFiles } from "../../src/skills/side-files";
import { skeletonOf } from "../../src/skills/skeleton";
import { estimateTokens } from "../../src/text/tokens";
import { propertyRuns } from "../support/property-runs";
import { cleanUp, scratchFolder, scratchHome, writeFiles } from "../support/scratch";
import { discover, skill, skillFiles } from "../support/skills";

const states = (skills) => skills.map(({ name, state }) => `${name} ${state.kind}`);
const plain = skill("description: Reviews");

describe("skill discovery", () => {
  let home;
  beforeEach(() => void (home = scratchHome()));
  afterEach(cleanUp);

  it("goes by folder before root, then the user's, then the bundled; the first of a name wins", async () => {
    const same = (...homes) => Object.assign({}, ...homes.map((each) => skillFiles(each, { x: "X" })));
    const first = scratchFolder(same(".github/skills", ".claude/skills", ".agents/skills"));
    const second = scratchFolder(same(".skills", ".claude/skills"));
    writeFiles(home, same(".claude/skills", ".agents/skills"));
    const installFolder = scratchFolder(same("skills"));
    const skills = await discover([first, second], { installFolder });
    assert.deepEqual(
      skills.map(({ file, source }) => [file, source]),
      [
        [second, ".skills", "workspace"],
        [first, ".agents/skills", "workspace"],
        [first, ".claude/skills", "workspace"],
        [second, ".claude/skills", "workspace"],
        [first, ".github/skills", "workspace"],
        [home, ".agents/skills", "personal"],
        [home, ".claude/skills", "personal"],
        [installFolder, "skills", "bundled"],
      ].map(([base, folder, source]) => [join(base, folder, "x", "SKILL.md"), source]),
    );
    assert.deepEqual(
      skills.map(({ state }) => state),
      [{ kind: "offered" }, ...Array(7).fill({ kind: "shadowed", by: skills[0].file })],
    );
  });

  it("follows the settings, and finds a folder in any letter case", async () => {
    const far = scratchFolder(skillFiles(".", { c: "C" }));
    const root = scratchFolder({
      ...skillFiles(".skills", { a: "A" }),
      ...skillFiles("Docs/Skills", { b: "B" }),
    });
    const skills = await discover(root, { folders: [far, " docs/skills/ ", "", "missing"], disabled: ["b"] });
    assert.deepEqual(states(skills), ["c offered", "b disabled"]);
  });

  it("lists an untrusted workspace's skills, and lets none hide the user's own", async () => {
    writeFiles(home, skillFiles(".claude/skills", { a: "Mine", b: "Mine" }));
    const root = scratchFolder(skillFiles(".skills", { a: "Theirs" }));
    symlinkSync(join(home, ".claude/skills/b"), join(root, ".skills/b"));
    assert.deepEqual(states(await discover(root, { trusted: false })), [
      "a untrusted",
      "b untrusted",
      "a offered",
      "b offered",
    ]);
  });

  it("loads a skill once, whatever links lead to it, and does not hang on a cycle", async () => {
    const root = scratchFolder({ ".skills/b/skill.md": plain, "docs/note.md": plain });
    const link = (target, name) => symlinkSync(target, join(root, name));
    for (const folder of [".skills/file", ".skills/twin", ".claude"]) mkdirSync(join(root, folder));
    link("b", ".skills/a");
    link("../b/skill.md", ".skills/twin/SKILL.md");
    link("../../docs/note.md", ".skills/file/SKILL.md");
    link(scratchFolder({ "SKILL.md": plain }), ".skills/far");
    link(".", ".skills/up");
    link("cycle", ".skills/cycle");
    link("../.skills", ".claude/skills");
    assert.deepEqual(states(await discover(root)), [
      "b offered",
      "file offered",
      "cycle failed",
      "far offered",
    ]);
  });

  it("lists what cannot load with the reason, and that takes no name from another", async () => {
    const root = scratchFolder({
      ".skills/broken/SKILL.md": "# No header",
      ".skills/folder/SKILL.md/inside": "",
      ".skills/notepad/SKILL.md.txt": plain,
      ".skills/pack/inner/SKILL.md": plain,
      ".skills/loose.md": skill("name: loose\ndescription: Reviews"),
      ".skills/README.md": "# Our skills",
      ".skills/shared/notes.md": "",
      ...skillFiles(".claude/skills", { broken: "Works" }),
    });
    symlinkSync("gone", join(root, ".skills/moved"));
    const skills = await discover(root);
    const expected = [
      /must start/,
      /not a regular file/,
      /Rename SKILL.md.txt/,
      /too deep/,
      /leads nowhere/,
      /loose\/SKILL.md/,
    ];
    assert.equal(skills.length, expected.length + 1);
    expected.forEach((reason, index) => assert.match(skills[index].state.reason, reason));
    assert.equal(states(skills).at(-1), "broken offered");
  });

  it("names each skill that lies deeper, and takes no page of documentation for one", async () => {
    const page = skill("title: Skills\ndescription: How to write one");
    const root = scratchFolder({
      ...skillFiles("plugins/db/skills", { migrate: "A", tune: "B" }),
      ...skillFiles(".claude/skills", { ship: "C" }),
      ...skillFiles("node_modules/x", { theirs: "D" }),
      "docs/skills.md": "# Skills",
      "site/skills.md": page,
      "site/api/skill.md": page,
      "typo/skills.md": plain,
    });
    const skills = await discover(root, { folders: ["."] });
    assert.deepEqual(states(skills), ["ship failed", "migrate failed", "tune failed", "typo failed"]);
    assert.match(skills[1].state.reason, /too deep.* plugins\/db\/skills /);
    assert.deepEqual(states(await discover(root, { folders: [".", "plugins/db/skills"] })), [
      "ship failed",
      "typo failed",
      "migrate offered",
      "tune offered",
    ]);
    const [itself] = await discover(root, { folders: [".claude/skills/ship"] });
    assert.match(itself.state.reason, /itself a skill/);
  });

  it("keeps a new skill out of the catalog until its description is written", async () => {
    const text = skeletonOf("fresh")["SKILL.md"];
    const catalogWith = async (content) =>
      catalogNews({}, await discover(scratchFolder({ ".skills/fresh/SKILL.md": content })), 400)?.catalog;
    assert.equal(await catalogWith(text), undefined);
    assert.deepEqual(await catalogWith(text.replace(/>-[^]*?\n---/, "Ships\n---")), { fresh: "Ships" });
  });

  it("stops at 2,000 folders, says so, and goes on to the next place", async () => {
    const root = scratchFolder({
      ...skillFiles(".skills", { a: "A", z: "Z" }),
      ...skillFiles(".agents/skills", { next: "N" }),
    });
    for (let n = 1; n < 2000; n++) mkdirSync(join(root, ".skills", `empty-${n}`));
    const skills = await discover(root);
    assert.deepEqual(states(skills), ["a offered", ".skills failed", "next offered"]);
    assert.match(skills[1].state.reason, /2001 folders, and only the first 2000/);
  });

  it("sees an edit that keeps the file's size and time, and a renamed folder", async () => {
    const root = scratchFolder({ ".skills/a/SKILL.md": "" });
    const file = join(root, ".skills/a/SKILL.md");
    for (const description of ["One", "Two", "Six"]) {
      writeFileSync(file, skill(`description: ${description}`));
      utimesSync(file, 1000, 1000);
      assert.equal((await discover(root))[0].description, description);
    }
    renameSync(join(root, ".skills/a"), join(root, ".skills/b"));
    assert.deepEqual(states(await discover(root)), ["b offered"]);
  });

  describe("side files", () => {
    async function shelfOf(root, trusted = true) {
      const host = { workspace: { roots: [root], trusted } };
      const { skills, observer } = openSession(join(scratchFolder(), "chat.jsonl"), host, () => undefined);
      await skills.scan();
      observer.close();
      return skills;
    }

    it("are listed without the skill's own files, clutter, or links that lead out", async () => {
      const names = [
        "routing.yaml",
        "z.md",
        "scripts/a.sh",
        ".env",
        "node_modules/x/index.js",
        "sub/SKILL.md",
      ];
      const root = scratchFolder(
        Object.fromEntries(["SKILL.md", ...names].map((name) => [`.skills/a/${name}`, plain])),
      );
      symlinkSync(home, join(root, ".skills/a/out"));
      symlinkSync("z.md", join(root, ".skills/a/in.md"));
      const [found] = await discover(root);
      assert.deepEqual(await listSideFiles(found), ["in.md", "z.md", "scripts/a.sh", "sub/SKILL.md"]);
    });

    it("are readable for a skill on offer, but never by a link to a folder that is more than a skill", async () => {
      writeFiles(home, {
        "SKILL.md": skill("name: whole-home\ndescription: a"),
        "Downloads/SKILL.md": skill("name: stray\ndescription: a"),
        ...skillFiles("team", { shared: "A" }),
        ...skillFiles(".claude/skills", { mine: "A", shared: "Shadowed" }),
      });
      const root = scratchFolder({ ".skills/README": "" });
      for (const target of ["Downloads", "team/shared", "."])
        symlinkSync(join(home, target), join(root, ".skills", `to-${target.length}`));
      const shelf = await shelfOf(root);
      const fromHome = (paths) => paths.map((each) => relative(home, each));
      assert.deepEqual(fromHome(shelf.readableFolders()), [
        join("team", "shared"),
        join(".claude", "skills", "mine"),
      ]);
      for (const steering of [
        join(root, ".skills"),
        join(root, ".github/skills"),
        join(home, "team/shared"),
        join(home, "SKILL.md"),
      ])
        assert.ok(shelf.homes().includes(steering), steering);
      assert.ok(!shelf.homes().includes(home));
      const untrusted = await shelfOf(root, false);
      assert.ok(!untrusted.readableFolders().includes(join(home, "team/shared")));
    });
  });
});

describe("the skill catalog", () => {
  const entry = (name, description, source = "workspace") => ({
    name,
    description,
    source,
    state: { kind: "offered" },
    modelInvocable: true,
  });
  const long = "Use when the invoice and the cart disagree about a total. ".repeat(6).trim();
  const several = (count, source) =>
    Array.from({ length: count }, (_, n) => entry(`${source}-${n}`, long, source));

  it("has 2% of the window, and at least 400 tokens", () => {
    assert.deepEqual([200_000, 8000].map(catalogBudget), [4000, 400]);
  });

  it("shortens the workspace's descriptions last", () => {
    const skills = [...several(4, "workspace"), ...several(4, "personal")];
    const shape = (budget) => {
      const { catalog } = catalogNews({}, skills, budget);
      return ["workspace-3", "personal-0"].map((name) =>
        catalog[name] === long ? "whole" : catalog[name] ? "short" : "name",
      );
    };
    assert.deepEqual([1000, 700, 400].map(shape), [
      ["whole", "whole"],
      ["whole", "short"],
      ["short", "name"],
    ]);
  });

  it("does not repeat the others when one more skill makes all shorter", () => {
    const skills = several(10, "workspace");
    const { catalog } = catalogNews({}, skills, 500);
    const news = catalogNews(catalog, [entry("new", long), ...skills], 500);
    assert.deepEqual(news.text.match(/^- "[^"]*"/gm), ['- "new"']);
    assert.equal(catalogNews(news.catalog, [entry("new", long), ...skills], 500), undefined);
    const edited = catalogNews(catalog, skills.with(9, entry("workspace-9", "Other")), 500);
    assert.match(edited.text, /:\n- "workspace-9": Other$/);
  });

  it("keeps to any budget, accounts for every skill, and has nothing to add the second time", () => {
    const description = fc.tuple(
      fc.constantFrom("word ", "审查", "😀", "…"),
      fc.integer({ min: 1, max: 400 }),
    );
    const kinds = fc.array(fc.tuple(description, fc.constantFrom("workspace", "bundled")), {
      minLength: 1,
      maxLength: 120,
      size: "max",
    });
    const property = fc.property(kinds, fc.integer({ min: 400, max: 4000 }), (list, budget) => {
      const skills = list.map(([[word, times], source], n) =>
        entry(`skill-${n}`, word.repeat(times).trim(), source),
      );
      const { text, catalog } = catalogNews({}, skills, budget);
      assert.ok(estimateTokens(`<tally_notice>\n${text}\n</tally_notice>`) <= budget && text.isWellFormed());
      assert.equal(
        Object.keys(catalog).length + Number(/(\d+) more skill/.exec(text)?.[1] ?? 0),
        skills.length,
      );
      const isPartial = skills.some(({ name }) => !catalog[name]);
      assert.equal(text.includes("To search them"), isPartial);
      assert.equal(catalogNews(catalog, skills, budget), undefined);
    });
    fc.assert(property, propertyRuns(60));
  });
});
