import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { edit, run, write } from "../support/model-server";
import { andThen } from "../support/recovery";
import { cleanUp, scratchFolder, until, writeFiles } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";
import { linesOf } from "../support/undo";
import { WINDOW } from "../support/workbench";

const ORIGINAL = linesOf("one two three four");
const EDITED = linesOf("ONE MORE two three four");
const NAMES = ["a.txt", "b.txt", "src/new.js"];
const PROMPT = "Change $(zap) [these](command:x) files.";

describe("the Changes view and rewinding", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder;
  const read = (name) =>
    existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : undefined;
  const item = (name) => ui.page.getByRole("tree", { name: /^Changes/ }).getByRole("treeitem", { name });
  const header = () => ui.page.locator(".pane-header", { hasText: "Changes" });
  const dialog = (text) => ui.dialog.filter({ hasText: text });
  const answer = (text, name) => dialog(text).getByRole("button", { name, exact: true }).click();
  const note = (text) => ui.log.getByText(text, { exact: true }).last().waitFor();
  const idle = () => ui.chat.getByRole("button", { name: "Send" }).waitFor();
  async function act(target, name) {
    await idle();
    await target.hover();
    await target.getByRole("button", { name }).click();
  }

  before(async () => {
    folder = scratchFolder({ "a.txt": ORIGINAL, "b.txt": ORIGINAL });
    ui = await openTally({ folder, settings: { "tally.approvalMode": "all" } });
    const edits = ["a.txt", "b.txt"].map((name) => edit(name, "one", "ONE\nMORE"));
    await ui.send(PROMPT, [...edits, write("src/new.js", "new\n"), run("sh -c true"), "Changed them."]);
    await ui.finished();
  });
  after(cleanUp);

  it("lists the files with counts, shows the agent's part as a diff, and reverts one", async () => {
    await item("src/new.js, new, 1 line added, 0 removed").waitFor();
    await header().getByText("3 files, +5 −2").waitFor();
    writeFiles(folder, { "a.txt": EDITED.replace("four", "mine") });
    await item("a.txt, 2 lines added, 1 removed").click();
    const left = ui.page.locator(".monaco-diff-editor .editor.original .view-lines");
    await until(async () => /^one\s+two\s+three\s+mine/.test(await left.innerText()));
    await ui.screenshot("changes");

    await act(item("a.txt"), "Revert");
    await note("Reverted a.txt.");
    assert.equal(read("a.txt"), ORIGINAL.replace("four", "mine"));
    await Promise.all([item("a.txt"), left].map((gone) => gone.waitFor({ state: "detached" })));
    await ui.click("Undo");
    await item("a.txt").waitFor();
    assert.equal(read("a.txt"), EDITED.replace("four", "mine"));
  });

  andThen("leaves a file alone on Enter or Leave Alone when reverting would lose a change", async () => {
    writeFiles(folder, { "b.txt": "mine\n" });
    const question = "Revert Tally's edits to 1 file?";
    for (const decline of [() => ui.page.keyboard.press("Enter"), () => answer(question, "Leave Alone")]) {
      await act(item(/^b.txt.*Reverting asks first/), "Revert");
      await dialog(question).waitFor();
      await ui.screenshot("leave-alone", ["light"]);
      await decline();
      await dialog(question).waitFor({ state: "detached" });
    }
    await act(item("b.txt"), "Revert");
    await dialog('"b.txt": other changes to it would be lost').waitFor();
    assert.deepEqual([read("b.txt"), await ui.chat.locator(".undo-note").count()], ["mine\n", 2]);
    await answer(question, "Cancel");
    writeFiles(folder, { "b.txt": EDITED });
    await item(/^b.txt, 2 lines added, 1 removed, by edit_file$/).waitFor();
  });

  andThen(
    "previews a rewind, asks again if a file changes meanwhile, and gives the message back",
    async () => {
      await act(ui.chat.locator(".user"), "Rewind to here");
      await dialog(/"b.txt": \+1 −2[^]*"src\/new.js": remove[^]*Not undone.*\s*• "sh -c true"/).waitFor();
      writeFiles(folder, { "b.txt": "mine\n" });
      await answer("Rewind to before", "Rewind");
      await dialog(/Something changed meanwhile[^]*"b.txt": other changes to it would be lost/).waitFor();
      assert.equal(read("src/new.js"), "new\n");
      await ui.screenshot("rewind-preview");
      await answer("Rewind to before", "Rewind");

      await note("b.txt was not restored: other changes to it would be lost.");
      assert.deepEqual(NAMES.map(read), [ORIGINAL.replace("four", "mine"), "mine\n", undefined]);
      assert.equal(await ui.chat.getByText("Changed them.").count(), 0);
      const box = ui.chat.getByLabel("Message", { exact: true });
      await until(async () => (await box.inputValue()) === PROMPT);
      await box.fill("Typed.");
      await ui.click("Reuse message");
      await until(async () => (await box.inputValue()) === `Typed.\n\n${PROMPT}`);
      await item(/^b.txt.*Reverting asks first/).waitFor();
      await ui.screenshot("rewound");
    },
  );

  andThen("undoes the rewind, and offers the message in the command's list", async () => {
    await ui.command("Tally: Undo Rewind");
    await answer("Undo the rewind?", "Undo");
    await note("Changed them.");
    assert.deepEqual(NAMES.map(read), [EDITED.replace("four", "mine"), "mine\n", "new\n"]);
    await ui.command("Tally: Rewind…");
    await ui.pick("(command:x) files.");
    await answer("Rewind to before", "Cancel");
    await ui.chat.locator(".user").hover();
    await ui.screenshot("rewind-button", ["light"]);
  });

  andThen("reverts all but the files that the user leaves unticked, and keeps the rest", async () => {
    writeFiles(folder, { "src/new.js": "mine\n" });
    await item(/^src\/new.js.*Reverting asks first/).waitFor();
    await act(header(), "Revert All Changes");
    await answer("Revert Tally's edits to 3 files?", "Choose Files…");
    await ui.pick("b.txt");
    await ui.screenshot("choose-files", ["light"]);
    await ui.page.locator(".quick-input-action").getByText("OK").first().click();
    await note("Reverted 2 files.");
    await header().getByText("1 file,").waitFor();
    await act(header(), "Keep All Changes");
    await header().waitFor({ state: "detached" });
    assert.deepEqual(NAMES.map(read), [ORIGINAL.replace("four", "mine"), ORIGINAL, "mine\n"]);
  });

  it("lists all the files of a long preview, and overwrites one when told to", async () => {
    const names = Array.from({ length: 10 }, (_, index) => `many/${index}.txt`);
    await ui.send("Add many.", [{ calls: names.map((name) => write(name, "new\n")) }, "Added."]);
    await ui.finished();
    writeFiles(folder, { [names[0]]: "mine\n" });
    await act(ui.chat.locator(".user").last(), "Rewind to here");
    await dialog("and 1 more").waitFor();
    await ui.screenshot("long-preview", ["light"]);
    await answer("Add many.", "List All Files…");
    await ui.pick(names[9]);
    await answer("Add many.", 'Remove "0.txt" Too');
    await note("Rewound, restoring 10 files.");
    assert.equal(existsSync(join(folder, "many")), false);
  });
});

describe("reviewing what commands changed, hunk by hunk", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder;
  const code = (...values) =>
    values.map((value, at) => `export function part${at}() {\n  return ${value};\n}\n`).join("\n");
  const read = (name) => readFileSync(join(folder, name), "utf8");
  const item = (name) => ui.page.getByRole("tree", { name: /^Changes/ }).getByRole("treeitem", { name });
  const action = (name) => ui.page.locator(".editor-actions").getByRole("button", { name });
  const at = (tab, line) =>
    Promise.all([
      ui.page.locator(".tab.active", { hasText: tab }).waitFor(),
      line && ui.statusBar.getByText(`Ln ${line}, Col`).waitFor(),
    ]);

  before(async () => {
    folder = scratchFolder({ "cart.js": code(1, 1, 1, 1), "notes.txt": "mine\n", "old.js": code(5) });
    ui = await openTally({ folder, settings: { "tally.approvalMode": "all" } });
    const steps = [run("sed -i s/1\\;/2\\;/ cart.js"), run("rm notes.txt"), run("mv old.js tax.js")];
    await ui.send("Tidy up.", [...steps, "Tidied."]);
    await ui.finished();
  });
  after(cleanUp);

  it("shows each change with its command, and steps through the hunks of a diff", async () => {
    await item("notes.txt, removed, 0 lines added, 1 removed, by rm notes.txt").waitFor();
    await item("tax.js, moved from old.js, by mv old.js tax.js").waitFor();
    assert.equal(await item(/^old.js/).count(), 0);
    await ui.command("Tally: Go to the Next Change");
    await at("cart.js (Tally's changes)", 2);
    await ui.screenshot("hunk-diff");
    await ui.page.setViewportSize({ width: 1000, height: 600 });
    await ui.screenshot("hunk-diff-small", ["light"]);
    await ui.page.setViewportSize(WINDOW);
    await action("Keep This Hunk").click();
    await at("cart.js", 6);
    await ui.page.keyboard.press("Shift+Alt+N");
    await at("cart.js", 10);
    assert.equal(read("cart.js"), code(2, 1, 2, 2));
    await ui.log.getByText("Reverted a hunk of cart.js.").waitFor();
    await item("cart.js, 2 lines added, 2 removed").waitFor();
  });

  andThen("goes on to a file that can only be taken whole, and brings it back", async () => {
    await action("Go to the Next Change").click();
    await at("cart.js", 14);
    await action("Go to the Next Change").click();
    await at("notes.txt");
    await action("Revert This Hunk").click();
    await at("tax.js");
    assert.equal(read("notes.txt"), "mine\n");
  });

  andThen("offers the same above each hunk of the file itself", async () => {
    await ui.command("View: Close All Editors");
    await ui.page.keyboard.press("Control+P");
    await ui.page.keyboard.type("cart.js");
    await ui.pick("cart.js");
    const lenses = ui.page.locator(".codelens-decoration:visible", { hasText: "Tally +1 −1" });
    await until(async () => (await lenses.count()) === 2);
    await ui.screenshot("hunk-lenses");
    await lenses.first().getByText("Revert").click();
    await until(async () => (await lenses.count()) === 1);
    await item("cart.js, 1 line added, 1 removed").waitFor();
    await until(async () => {
      await lenses
        .first()
        .getByText("Keep")
        .click({ timeout: 1000 })
        .catch(() => undefined);
      return (await item("cart.js").count()) === 0;
    });
    assert.equal(read("cart.js"), code(2, 1, 1, 2));
  });
});
