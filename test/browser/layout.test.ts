import assert from "node:assert/strict";
import { edit, todos } from "../support/model-server";
import { cleanUp, scratchFolder, until, writeFiles } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

const LONG_TITLE = "Round each line of the cart to whole cents before the tax is added to the total";

describe("where the chat and the trees are", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder;
  const todo = () => ui.tree.getByRole("treeitem", { name: /^Round each line/ });

  before(async () => {
    folder = scratchFolder({ "a.txt": "one\n", "b.txt": "one\n" });
    ui = await openTally({ folder, settings: { "tally.approvalMode": "edits" } });
    await ui.send("Round the lines.", [
      todos([LONG_TITLE, "in_progress", "cat a.txt"]),
      edit("a.txt", "one", "ONE"),
      edit("b.txt", "one", "ONE"),
      todos([LONG_TITLE, "completed", "cat a.txt"]),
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
});
