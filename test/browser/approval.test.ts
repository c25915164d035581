import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { call, run } from "../support/model-server";
import { cleanUp, scratchFolder } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

describe("approvals in the chat", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder;
  const question = () => ui.chat.getByRole("group", { name: "Run this command?" });

  before(async () => {
    folder = scratchFolder({ "a.txt": "a" });
    ui = await openTally({ folder });
  });
  after(cleanUp);

  it("marks the parts that need approval, and remembers the prefixes as edited", async () => {
    const line = "ls -la && mkdir made && touch one | head -5";
    await ui.send("Make files.", [run("cat a.txt | wc -c"), run(line), run("touch two"), "Made."]);
    await question().waitFor();
    assert.deepEqual(await question().locator("mark").allTextContents(), ["mkdir made", "touch one"]);
    await ui.screenshot("parts");
    await ui.click("Always…");
    const prefix = ui.chat.getByLabel("Prefix to allow").last();
    assert.equal(await prefix.inputValue(), "touch one");
    await prefix.fill("touch");
    await prefix.dispatchEvent("keydown", { key: "Enter", isComposing: true });
    await ui.screenshot("always", ["light", "contrast"]);
    await ui.click("Always Allow");
    await ui.finished();
    assert.deepEqual(readdirSync(folder), ["a.txt", "made", "one", "two"]);
  });

  it("offers no rule for a redirect, keeps markup as text, and passes on the reason", async () => {
    await ui.send("Go on.", [
      run("touch three > '<img src=x>'"),
      call("write_file", { path: "src/b", content: "b" }),
      "Left.",
    ]);
    await question().getByText('It writes to "').waitFor();
    assert.equal(await question().locator('img, button:has-text("Always")').count(), 0);
    await ui.screenshot("redirect", ["dark"]);
    await ui.chat.getByLabel("Reason for rejecting").fill("No logs here.");
    await ui.click("Reject");
    await ui.click("Always…");
    assert.equal(await ui.chat.getByLabel("Prefix to allow").inputValue(), "src/");
    await ui.chat.getByLabel("Prefix to allow").press("Enter");
    await ui.finished();
    assert.match(ui.server.requests.at(-2).results[0], /saying: No logs here\./);
  });

  it("lists the rules, and asks again once one is removed", async () => {
    await ui.command("Tally: Manage Remembered Approvals");
    const rows = ui.page.locator(".quick-input-list .monaco-list-row .label-name");
    await rows.getByText("src/").waitFor();
    assert.deepEqual(await rows.allTextContents(), ["mkdir made", "touch", "src/"]);
    await ui.pick("touch");
    await ui.screenshot("rules", ["light"]);
    await ui.page.locator(".quick-input-action").getByText("OK").first().click();
    await ui.toast("Removed 1 rule.").waitFor();
    await ui.send("Once more.", [run("touch four"), "Left."]);
    await ui.click("Reject");
    await ui.finished();
    assert.ok(!readdirSync(folder).includes("four"));
  });
});
