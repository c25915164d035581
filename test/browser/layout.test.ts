import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { edit, run, todos } from "../support/model-server";
import { andThen } from "../support/recovery";
import { cleanUp, scratchFolder, until, writeFiles } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

const LONG_TITLE = "Round each line of the cart to whole cents before the tax is added to the total";

describe("where the chat and the trees are", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder;
  const tab = (name) => ui.page.locator(".tabs-container").getByRole("tab", { name });
  const inTab = () =>
    ui.page.frameLocator('iframe.webview:not([src*="purpose=webviewView"])').frameLocator("#active-frame");
  const boxIn = (chat) => chat.getByLabel("Message", { exact: true });
  const todo = () => ui.tree.getByRole("treeitem", { name: /^Round each line/ });

  before(async () => {
    folder = scratchFolder({ "a.txt": "one\n", "b.txt": "one\n" });
    ui = await openTally({ folder, settings: { "tally.approvalMode": "edits" } });
    await ui.send("Round the lines.", [
      todos([LONG_TITLE, "in_progress", "test -s a.txt"]),
      edit("a.txt", "one", "ONE"),
      edit("b.txt", "one", "ONE"),
      todos([LONG_TITLE, "completed", "test -s a.txt"]),
      "Rounded.",
    ]);
    await ui.finished();
  });
  after(cleanUp);

  it("gives the log 60% of the window's height beside a plan and changed files", async () => {
    for (const [width, height] of [
      [1366, 650],
      [1280, 800],
    ]) {
      await ui.page.setViewportSize({ width, height });
      await until(async () => {
        const bar = await ui.statusBar.boundingBox();
        const page = await ui.chat.locator("body").boundingBox();
        return bar.y + bar.height === height && Math.abs(page.y + page.height - bar.y) <= 2;
      });
      await todo().waitFor();
      await ui.page.getByRole("treeitem", { name: /^b\.txt/ }).waitFor();
      await ui.screenshot(`layout-${width}`, ["light"]);
      const log = await ui.log.boundingBox();
      assert.ok(log.height >= 0.6 * height, `${log.height} of ${height}`);
    }
  });

  it("shows a todo's evidence whatever its title, and stale as a warning", async () => {
    const isInView = (row, word) => {
      const label = row.querySelector(".monaco-icon-label-container");
      const texts = document.createTreeWalker(label, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        const at = texts.currentNode.data.indexOf(word);
        if (at < 0) continue;
        const range = new Range();
        range.setStart(texts.currentNode, at);
        range.setEnd(texts.currentNode, at + word.length);
        return range.getBoundingClientRect().right < label.getBoundingClientRect().right;
      }
    };
    await todo().getByText("verified").waitFor();
    assert.ok(await todo().evaluate(isInView, "verified"));
    writeFiles(folder, { "b.txt": "mine\n" });
    await todo().locator(".codicon-warning").waitFor();
    assert.ok(await todo().evaluate(isInView, "stale"));
    await ui.screenshot("stale", ["dark"]);
  });

  it("moves to an editor tab with its draft and its waiting question", async () => {
    await ui.command("Tally: New Chat");
    await ui.chat.locator(".welcome").waitFor();
    await ui.send("Make a file.", [run("touch made"), "See a.txt.\n\n```\ninserted\n```"]);
    await ui.chat.getByRole("button", { name: "Approve" }).waitFor();
    await boxIn(ui.chat).fill("Half a thought");
    await ui.command("Tally: Move Chat to Editor");
    await ui.page.locator(".part.auxiliarybar").waitFor({ state: "hidden" });
    await until(async () => (await boxIn(inTab()).inputValue()) === "Half a thought");
    await inTab().getByRole("button", { name: "Approve" }).click();
    await inTab().getByText("inserted").waitFor();
    assert.ok(existsSync(join(folder, "made")));
  });

  andThen("opens a file beside the tab, and can insert into it, attach from it and edit it", async () => {
    const box = boxIn(inTab());
    await inTab().locator(".turn").last().getByRole("link", { name: "a.txt" }).click();
    await tab(/^a\.txt/).waitFor();
    await inTab().getByRole("button", { name: "Insert at the cursor" }).click();
    await ui.page.locator(".view-line", { hasText: "insertedONE" }).waitFor();
    await ui.page.keyboard.press("Control+a");
    await ui.command("File: Save Without Formatting");
    await box.click();
    await box.fill("");
    await box.pressSequentially("@sel");
    await inTab()
      .getByRole("option", { name: /^selection/ })
      .waitFor();
    await ui.screenshot("chat-tab", ["light"]);

    ui.server.script.push(edit("a.txt", "inserted", ""), "Taken out.");
    await box.fill("Take it out.");
    await box.press("Enter");
    await inTab().getByText("Taken out.", { exact: true }).waitFor();
    assert.equal(readFileSync(join(folder, "a.txt"), "utf8"), "ONE\n");
  });

  andThen("stays a tab through a reload, is found by the chat's key, and moves back", async () => {
    await Promise.all([ui.page.waitForEvent("load"), ui.command("Developer: Reload Window")]);
    await inTab().getByText("Taken out.", { exact: true }).waitFor();
    await ui.page.locator(".part.auxiliarybar").waitFor({ state: "hidden" });
    await tab(/^a\.txt/).click();
    await ui.page.keyboard.press("Control+'");
    await ui.page
      .locator(".editor-group-container.active")
      .getByRole("button", { name: "Move Chat to Side Bar" })
      .click();
    await ui.log.getByText("Taken out.", { exact: true }).waitFor();
    assert.equal(await tab("Tally").count(), 0);
  });

  it("can be reset from a waiting task, unused replies, unsaved typing, a draft and a dialog", async () => {
    await ui.send("Touch it.", [run("touch never"), "Never used."]);
    await ui.chat.getByRole("button", { name: "Approve" }).waitFor();
    await boxIn(ui.chat).fill("Left behind");
    await ui.command("File: New Untitled Text File");
    await ui.page.locator(".monaco-editor.focused").waitFor();
    await ui.page.keyboard.type("unsaved");
    await ui.command("Tally: New Chat");
    await ui.dialog.waitFor();

    await ui.reset();
    assert.deepEqual([await tab(/./).count(), await boxIn(ui.chat).inputValue()], [0, ""]);
    await ui.send("Afresh.", ["All clear."]);
    await ui.log.getByText("All clear.", { exact: true }).waitFor();
    assert.ok(!existsSync(join(folder, "never")));
  });
});
