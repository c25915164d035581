import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { call } from "../support/model-server";
import { cleanUp, scratchFolder, until, writeFiles } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

const SKILL = [
  "---",
  "name: Add_Migration",
  "description: Adds a database migration. Use when a table or column must change.",
  'argument-hint: "[table] [change]"',
  "---",
  "",
  "Write both directions for $ARGUMENTS.",
].join("\n");

describe("skills in the editor, with no reload", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder, box, tree;
  const item = (name) => tree.getByRole("treeitem", { name });
  const testingIcon = () => ui.page.locator('.activitybar a[aria-label^="Testing"]');
  const selected = () => ui.chat.getByRole("option", { selected: true });

  before(async () => {
    folder = scratchFolder({
      ".claude/skills/broken/SKILL.md": "No front matter.",
      ".claude/skills/review-change/SKILL.md":
        "---\nname: review-change\ndescription: <b>help</b> with backend\n---\nOurs.",
    });
    ui = await openTally({ folder });
    await ui.page.setViewportSize({ width: 1280, height: 1100 });
    await ui.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    box = ui.chat.getByLabel("Message");
    tree = ui.page.getByRole("tree", { name: /^Skills/ });
    await ui.page.getByRole("button", { name: "Plan Section" }).click();
    await ui.page.getByRole("button", { name: "Skills Section" }).click();
  });
  after(cleanUp);

  it("lists a broken skill with its reason", async () => {
    await item(/^broken, not loaded/).waitFor();
    await item(/must start with YAML front matter/).waitFor();
    await item(/^review-change, 1 hint · ~\d+ tokens/).waitFor();
    await ui.screenshot("skills-tree");
    await item(/^\.claude/).click();
    await item(/^review-change, shadowed/).waitFor();
  });

  it("creates a skill, marks a slip as it is typed, and fixes it", async () => {
    await ui.command("Tally: New Skill");
    assert.equal(await testingIcon().count(), 0, "only bundled skills have routing tests so far");
    await ui.type("New Skill", "Add migration");
    const editor = ui.page.locator(".editor-instance .monaco-editor");
    await editor.getByText("name: add-migration").waitFor();
    await editor.locator(".squiggly-info").first().waitFor();
    await item(/^add-migration, 9 hints/).waitFor();
    await ui.screenshot("skill-skeleton");

    await ui.page.evaluate((text) => navigator.clipboard.writeText(text), SKILL);
    await ui.page.keyboard.press("ControlOrMeta+A");
    await ui.page.keyboard.press("ControlOrMeta+V");
    await editor.locator(".squiggly-error").waitFor();
    await editor.getByText("Add_Migration").click();
    await ui.page.keyboard.press("ControlOrMeta+.");
    await ui.page.locator(".action-widget").getByText("Set the name to add-migration").waitFor();
    await ui.screenshot("skill-fix");
    await ui.page.keyboard.press("Enter");
    await editor.locator(".squiggly-error").waitFor({ state: "detached" });
    await ui.page.keyboard.press("ControlOrMeta+S");
    // These are the two prompts in routing.yaml.
    await item(/^add-migration, 2 hints · ~\d+ tokens$/).waitFor();
    assert.equal(
      readFileSync(join(folder, ".skills/add-migration/SKILL.md"), "utf8"),
      SKILL.replace("Add_Migration", "add-migration"),
    );
  });

  it("completes /name by keyboard, tells a screen reader, and leaves an input method's keys alone", async () => {
    await box.fill("/");
    await selected().getByText("/add-migration").waitFor();
    await ui.chat.getByRole("option").getByText("<b>help</b> with backend").waitFor();
    await ui.screenshot("slash-list", ["light", "dark", "contrast"]);
    await box.press("ArrowUp");
    await selected().getByText("/rewind").waitFor();
    await ui.chat.getByRole("option").getByText("/compact [what to keep]").waitFor();
    assert.equal(await box.getAttribute("aria-activedescendant"), await selected().getAttribute("id"));
    await box.press("Escape");
    await selected().waitFor({ state: "detached" });

    await box.pressSequentially("add");
    await selected().getByText("/add-migration").waitFor();
    for (const composing of [{ isComposing: true }, { keyCode: 229 }])
      await box.dispatchEvent("keydown", { key: "Enter", ...composing });
    assert.equal(await box.inputValue(), "/add");
    await box.press("Enter");
    await ui.chat
      .locator(`#${await until(() => box.getAttribute("aria-describedby"))}`)
      .getByText("[table] [change]")
      .waitFor();
    assert.deepEqual([await box.inputValue(), ui.server.requests], ["/add-migration ", []]);
    await ui.screenshot("slash-hint");
  });

  it("uses the skill in the chat, and counts each use", async () => {
    ui.server.script.push("Migrated.");
    await box.pressSequentially("users");
    await box.press("Enter");
    await ui.finished();
    assert.match(ui.server.requests[0].raw, /Write both directions for users\./);
    await item(/^add-migration, used 1×/).hover();
    ui.server.script.push("Migrated again.");
    await item(/^add-migration/)
      .getByRole("button", { name: "Run Skill" })
      .click();
    await ui.type("Run /add-migration", "orders");
    await ui.finished();
    assert.match(ui.server.requests[1].raw, /Write both directions for orders\./);
    await item(/^add-migration, used 2×/).waitFor();
  });

  it("disables and enables it", async () => {
    await item(/^add-migration/).hover();
    await item(/^add-migration/)
      .getByRole("button", { name: "Disable Skill" })
      .click();
    await item(/^add-migration, disabled/).waitFor();
    await box.fill("/");
    await selected().getByText("/review-change").waitFor();
    await box.fill("");
    await item(/^add-migration/).hover();
    await item(/^add-migration/)
      .getByRole("button", { name: "Enable Skill" })
      .click();
    await item(/^add-migration, used/).waitFor();
  });

  it("runs its routing tests in the Test Explorer, and names the skill that won instead", async () => {
    writeFiles(folder, {
      ".skills/add-migration/routing.yaml":
        "should:\n  - Add a column\n  - Drop a table\nshould_not:\n  - Say hello\n",
    });
    const load = (name) => call("use_skill", { name });
    for (const step of [load("add-migration"), load("write-skill"), "Hello."])
      ui.server.script.push(step, step, step);
    await testingIcon().click();
    const test = (name) => ui.page.locator(".test-explorer").getByRole("treeitem", { name });
    await test(/^add-migration/).click();
    await ui.command("Test: Run All Tests");
    const question = ui.page.getByRole("dialog").filter({ hasText: "make 9 requests" });
    await question.waitFor();
    assert.equal(ui.server.script.length, 9);
    await question.getByRole("button", { name: "Run" }).click();
    await test(/should: Drop a table \(Failed\)/).waitFor();
    await ui.page.getByText('triggered 0/3; instead: skill "write-skill" 3').first().waitFor();
    await test(/should: Add a column \(Passed\)/).waitFor();
    await test(/should not: Say hello \(Passed\)/).waitFor();
    await ui.page
      .getByText(/9 requests, \d+ tokens in/)
      .first()
      .waitFor();
    await ui.screenshot("routing-tests");

    const file = ".skills/add-migration/SKILL.md";
    const outdated = () => test(/should: Add a column \(Passed\).*outdated/);
    assert.equal(await outdated().count(), 0);
    writeFiles(folder, { [file]: readFileSync(join(folder, file), "utf8").replace("a table", "an index") });
    await outdated().waitFor();

    ui.server.script.push({ status: 400, message: "No such model." });
    await test(/should: Add a column/).hover();
    await test(/should: Add a column/)
      .getByRole("button", { name: "Run Test" })
      .click();
    await test(/should: Add a column \(Errored\)/).waitFor();
    assert.deepEqual([ui.server.script, ui.server.rejections], [[], []]);
  });
});
