import assert from "node:assert/strict";
import { calls, edit, run, todos } from "../support/model-server";
import { NODE_PROJECT } from "../support/node-project";
import { cleanUp, scratchFolder } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

describe("checks in the installed extension", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui;
  const card = (text) => ui.chat.locator(".call", { hasText: text }).last();

  before(async () => {
    ui = await openTally({
      folder: scratchFolder(NODE_PROJECT),
      settings: { "tally.approvalMode": "all", "tally.runChecks": false },
    });
  });
  after(cleanUp);

  it("give a failing suite no tick, whatever its line exits with", async () => {
    const empty = run("node --test --test-name-pattern=none");
    await ui.send("Do the tests pass?", [calls(run("npm test 2>&1 | tail -3"), empty), "They do."]);
    await ui.finished();
    await card("tail -3").getByText("1 failed, 1 passed").waitFor();
    await card("tail -3").getByText("tax on zero").waitFor();
    await card("none").getByText("no tests ran").waitFor();
    assert.equal(await ui.chat.locator(".call .codicon-check").count(), 0);
    await ui.statusBar.getByText("Tally No worse").waitFor();
    await ui.screenshot("checks-failing");
  });

  it("show a pass with its totals, and say when the work is no longer verified", async () => {
    const mend = calls(edit("tax.js", "1", "0"), todos(["Mend the tax", "completed", "npm test | tail -3"]));
    await ui.send("Mend it.", [mend, edit("tax.js", ";", ""), "Done."]);
    await ui.finished();
    await card("verified").getByText("2 passed").waitFor();
    await ui.statusBar.getByText("Tally 1/1 todos · Unverified").waitFor();
  });

  it("are in the notification of a task that ends out of sight", async () => {
    const hide = async () => (
      await ui.command("View: Toggle Secondary Side Bar Visibility"),
      edit("tax.js", "0", "2")
    );
    await ui.send("Break it.", [hide, run("npm test || true"), "Done."]);
    await ui.page.locator(".notification-toast").getByText("Tally has stopped: No worse.").waitFor();
  });
});
