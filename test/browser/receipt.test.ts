import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { calls, todos } from "../support/model-server";
import { andThen } from "../support/recovery";
import { cleanUp, scratchFolder, until, writeFiles } from "../support/scratch";
import { shopIn } from "../support/shop";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

const shop = shopIn("JavaScript");
const WAITING = JSON.stringify({
  scripts: { test: "while [ -e hold.log ]; do sleep 0.05; done; node --test" },
});

describe("the receipt in the installed extension", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder;
  const receipt = () => ui.log.getByRole("region", { name: "Receipt" }).last();
  const planItem = (name) => ui.page.getByRole("treeitem", { name });

  before(async () => {
    folder = scratchFolder({ ...shop.files, ...shop.withFailure, "package.json": WAITING, "hold.log": "" });
    ui = await openTally({ folder, settings: { "tally.approvalMode": "edits" } });
  });
  after(cleanUp);

  it("offers the run that it may not make, which can be skipped", async () => {
    await ui.send("Tidy the cart.", [
      calls(shop.breakTotal, todos(["Write the docs", "pending"])),
      "All tests pass.",
    ]);
    await ui.finished();
    await receipt().getByText("it needs your approval").waitFor();
    await ui.statusBar.getByText("Unverified").waitFor();
    await ui.screenshot("receipt-offer");
    await ui.click("Run npm test");
    await ui.chat.getByRole("group", { name: "Running command" }).waitFor();
    await ui.screenshot("receipt-running");
    await ui.click("Skip");
    await receipt().getByText("you skipped it").waitFor();
  });

  andThen("tells what was broken from what failed before, in the Plan view too", async () => {
    rmSync(join(folder, "hold.log"));
    await ui.click("Run npm test");
    await receipt().getByText("Failing", { exact: true }).waitFor();
    assert.match(await receipt().innerText(), /broken “total”\s+failed before “export”/);
    assert.equal(await ui.log.getByRole("region", { name: "Receipt" }).count(), 1);
    await ui.statusBar.getByText("Failing").waitFor();
    await planItem(/^total/)
      .getByText("broken")
      .waitFor();
    await ui.screenshot("receipt-failing");
  });

  andThen("opens each item's output, test and diff", async () => {
    await receipt().getByRole("button", { name: "npm test" }).click();
    await receipt().getByText("# fail 2").or(receipt().getByText("ℹ fail 2")).waitFor();
    await receipt().getByRole("button", { name: "npm test" }).click();
    await receipt().getByRole("link", { name: "total" }).click();
    await ui.page.getByRole("tab", { name: /^cart\.test\.js/ }).waitFor();
    await receipt().getByRole("button", { name: "1 file changed" }).click();
    await receipt().getByRole("button", { name: "cart.js" }).click();
    await ui.page.getByRole("tab", { name: /^cart\.js \(Tally's changes\)/ }).waitFor();
  });

  andThen("is copied as Markdown", async () => {
    await ui.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await receipt().getByRole("button", { name: "Copy as Markdown" }).click();
    await until(async () =>
      /\*\*Failing\*\*[^]*`npm test`/.test(await ui.page.evaluate(() => navigator.clipboard.readText())),
    );
  });

  andThen("does not call a new failing test broken, in the Plan view either", async () => {
    await ui.send("Add a test.", [shop.addTest(shop.test("tax on one", "tax(1)", 7)), "Added."]);
    await ui.finished();
    await ui.click("Run npm test");
    await receipt().getByText("Failing", { exact: true }).waitFor();
    assert.match(await receipt().innerText(), /broken “total”\s/);
    await planItem(/^tax on one/).waitFor();
    await ui.screenshot("receipt-new-failing", ["light"]);
    assert.equal((await planItem(/^tax on one/).innerText()).trim(), "tax on one");
  });

  andThen("gives the verdict until the user changes a file", async () => {
    const mend = [
      shop.change(shop.source, "a - b", "a + b + (a === 1 ? 7 : 0)"),
      shop.change(shop.tests, "tax(1), 7", "tax(1), 0.15"),
      shop.mendTax,
      shop.addTest(shop.zero),
      todos(["Write the docs", "completed"]),
    ];
    await ui.send("Mend it.", [calls(...mend), "Mended."]);
    await ui.finished();
    await ui.click("Run npm test");
    await receipt().getByText("2 tests that fail without the change").waitFor();
    await ui.statusBar.getByText(/ Verified/).waitFor();
    await ui.page.setViewportSize({ width: 800, height: 600 });
    await ui.screenshot("receipt-small");
    writeFiles(folder, { "other.js": "" });
    await ui.statusBar.getByText("Unverified").waitFor();
  });
});
