import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CART_TASK } from "../support/cart-task";
import { call, run, startModelServer, todos } from "../support/model-server";
import { andThen } from "../support/recovery";
import { cleanUp, copyExample, onCleanup, writeFiles } from "../support/scratch";
import { openTally, UI_KEY, UI_TIMEOUT_MS } from "../support/tally-ui";

describe("a task in the installed extension", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder, decoy;
  const item = (name) => ui.tree.getByRole("treeitem", { name });
  const suitePasses = () => spawnSync(process.execPath, ["--test"], { cwd: folder }).status === 0;

  before(async () => {
    decoy = await startModelServer();
    onCleanup(decoy.close);
    folder = copyExample("cart");
    writeFiles(folder, {
      ".vscode/settings.json": JSON.stringify({
        "tally.approvalMode": "all",
        "tally.baseUrl": decoy.url,
      }),
    });
    ui = await openTally({
      folder,
      settings: { "tally.maxTurns": 7, "tally.model": "scripted", "window.title": "cart" },
    });
  });
  after(cleanUp);

  it("asks before a command and an edit, though the workspace's settings say not to", async () => {
    assert.equal(suitePasses(), false);
    await ui.page.getByText("The phases and todos of a task appear here").waitFor();
    await ui.screenshot("empty");
    await ui.send("Fix the failing test.", CART_TASK);

    await ui.chat.getByRole("group", { name: "Run this command?" }).getByText("npm test").waitFor();
    await item(/^Reproduce the failure, in progress/).waitFor();
    await ui.statusBar.getByText("phase 1/2 · 0/3 todos · needs approval").waitFor();
    await ui.click("Approve");
    await ui.log.getByText("exit 1").waitFor();

    const edit = ui.chat.getByRole("group", { name: "Change src/cart.js?" });
    assert.match(await edit.locator(".added").textContent(), /^\+ {2}return Math\.round\(cents/);
    assert.match(await edit.locator(".removed").textContent(), /^- {2}return cents/);
    await item(/^Reproduce the failure, completed, claimed/).waitFor();
    assert.equal(suitePasses(), false);
    await ui.screenshot("approval");
    await ui.click("Approve");
    await ui.chat.getByRole("group", { name: "Run this command?" }).waitFor();
  });

  andThen("opens a turn's status block, which is the text that the server received", async () => {
    await ui.click("Turn 4 · status");
    const inspector = await ui.panel("inspector");
    await inspector.getByRole("heading", { name: "Turn 4" }).waitFor();
    assert.equal(await inspector.locator("pre.block").textContent(), ui.server.requests[3].block);
    await inspector.getByText("Matches its logged hash").waitFor();
    await ui.page.setViewportSize({ width: 1480, height: 940 });
    await ui.resizeChat(420);
    await inspector.getByRole("heading", { name: "Turn 4" }).click();
    await ui.screenshot("inspector");
  });

  andThen("takes the example from red to green", async () => {
    await ui.click("Approve");
    await ui.finished();
    assert.equal(suitePasses(), true);
    await item(/^Round each line, completed, verified/).waitFor();
    await item(/^Review, completed/).waitFor();
    await ui.statusBar.getByText("Tally plan complete").waitFor();
    await ui.log.locator("li", { hasText: "npm test passes." }).waitFor();
    await ui.screenshot("done");
  });

  andThen("opens the turn of a call under a todo", async () => {
    await item(/^Round each line/)
      .locator(".monaco-tl-twistie")
      .click();
    await item(/^edit_file src\/cart.js/).click();
    await (await ui.panel("inspector")).getByRole("heading", { name: "Turn 3" }).waitFor();
  });

  andThen("shows a verified todo as stale once the user changes a file", async () => {
    writeFiles(folder, { "src/tax.js": `${readFileSync(join(folder, "src/tax.js"))}\n` });
    await item(/^Round each line, completed, stale/).waitFor();
  });

  andThen("has the same chat and plan after a reload", async () => {
    const before = await ui.log.textContent();
    await ui.workbench.reload();
    await ui.showChat();
    assert.equal(await ui.log.textContent(), before);
    await item(/^Review the change, completed/).waitFor();
  });

  andThen("streams Markdown, keeps a model's markup as text, and pauses the plan on Stop", async () => {
    const text = `**Half** <img src=x onerror=alert(1)> ![x](${decoy.url}/x.png) [go](command:tally.newChat)`;
    await ui.send("Next task.", [
      todos(["First", "in_progress"], ["Second", "pending"]),
      { text, stalls: true },
    ]);
    await ui.log.locator("strong", { hasText: "Half" }).waitFor();
    assert.equal(await ui.log.locator('img, a[href^="command"]').count(), 0);
    await ui.click("Stop");
    await item(/^First, paused/).waitFor();
    await ui.log.getByRole("region", { name: "Receipt" }).last().getByText("Second").waitFor();
    await ui.screenshot("stopped");
  });

  andThen("lets the user tick, reopen, add and remove todos, and tells the model who did", async () => {
    const act = async (name, action) => {
      await item(name).hover();
      await item(name).getByRole("button", { name: action }).click();
    };
    await act(/^First/, "Tick Todo");
    await item(/^First, completed, ticked by you/).waitFor();
    await act(/^First/, "Reopen Todo");
    await item(/^First, pending/).waitFor();
    await act(/^Second/, "Remove Todo");
    await ui.command("Tally: Add Todo");
    await ui.type("Add a todo", "Update the README");
    await item(/^Update the README, pending, added by you/).waitFor();
    await ui.page.locator('.activitybar a[aria-label*="2 open todos"]').waitFor();

    ui.server.script.push("I will leave these.");
    await ui.click("Continue");
    await ui.finished();
    const { raw, block } = ui.server.requests.at(-1);
    for (const verb of ["ticked", "reopened", "removed", "added"])
      assert.ok(raw.includes(`The user ${verb} the todo`));
    assert.match(block, /2 pending "Update the README" \(added by the user\)/);
    await ui.log.getByRole("region", { name: "Receipt" }).last().getByText("Update the README").waitFor();
  });

  it("passes a rejection's reason and a time budget on, in a new chat", async () => {
    await ui.command("Tally: New Chat");
    await ui.chat.getByText("Describe a task.").waitFor();
    await ui.chat.getByLabel("Time budget").fill("10");
    await ui.send("Clean up.", [run("rm -rf src"), "Understood."]);
    await ui.chat.getByText("Give the time budget a unit").waitFor();
    await ui.chat.getByLabel("Time budget").fill("10m");
    await ui.click("Send");
    await ui.chat.getByLabel("Reason for rejecting").fill("Keep the sources");
    await ui.click("Reject");
    await ui.finished();
    const { results, block } = ui.server.requests.at(-1);
    assert.match(results[0], /^\[error: refused.*\nThe user declined, saying: Keep the sources/);
    assert.match(block, /task running \S+ of 10m/);
    assert.deepEqual(readdirSync(join(folder, "src")), ["cart.js", "tax.js"]);
  });

  it("does not send on the Enter that confirms a word in an input method", async () => {
    const box = ui.chat.getByLabel("Message");
    await box.fill("修复");
    await box.dispatchEvent("keydown", { key: "Enter", isComposing: true });
    await box.pressSequentially("!");
    ui.server.script.push("OK.");
    await box.press("Enter");
    await ui.finished();
    await ui.log.locator(".user", { hasText: /^修复!/ }).waitFor();
  });

  it("shows the wait before a retry, which can be cancelled", async () => {
    await ui.send("Try.", [{ status: 529, message: "Overloaded", headers: { "retry-after": "200" } }]);
    await ui.log.getByText(/Retrying in \d+s/).waitFor();
    await ui.screenshot("retry");
    await ui.click("Cancel");
    await ui.log.getByText("Stopped.").waitFor();
  });

  it("pauses at the turn cap and at a loop, each with its way on", async () => {
    const reads = Array.from({ length: 7 }, (_, index) =>
      call("read_file", { path: "src/tax.js", limit: index + 1 }),
    );
    await ui.send("Look around.", reads);
    await ui.log.getByText("Stopped at the limit of 7 turns.").waitFor();
    ui.server.script.push(...Array(6).fill(call("search", { pattern: "discount" })));
    await ui.click("Continue");
    await ui.log.getByText('search "discount" gave the same result 6 times').waitFor();
    ui.server.script.push(call("search", { pattern: "discount" }), "There is none.");
    await ui.click("Allow the repeats");
    await ui.log.getByText("There is none.").waitFor();
  });

  it("goes on after a reload in the middle of an approval, without having run the command", async () => {
    await ui.send("Touch a file.", [run("touch made")]);
    await ui.chat.getByRole("group", { name: "Run this command?" }).waitFor();
    await ui.workbench.reload();
    await ui.showChat();
    ui.server.script.push("I did not get to run it.");
    await ui.click("Continue");
    await ui.finished();
    assert.match(ui.server.requests.at(-1).results[0], /^\[error: not_run/);
    assert.ok(!readdirSync(folder).includes("made"));
  });

  it("takes neither a double click nor a late answer as approval of a second command", async () => {
    const verified = todos(["One", "completed", "touch one"], ["Two", "completed", "touch two"]);
    await ui.send("Verify both.", [verified, "Only one ran."]);
    const question = (command) =>
      ui.chat.getByRole("group", { name: "Run this command?" }).getByText(command);
    const approve = ui.chat.getByRole("button", { name: "Approve" });
    await question("touch one").waitFor();
    await ui.chat.getByLabel("Reason for rejecting").fill("About the first");
    const firstButton = await approve.elementHandle();
    await approve.click();
    await question("touch two").waitFor();
    assert.equal(await ui.chat.getByLabel("Reason for rejecting").inputValue(), "");
    await firstButton.dispatchEvent("click");
    await approve.dispatchEvent("click", { detail: 2 });
    await ui.click("Reject");
    await ui.finished();
    assert.deepEqual([existsSync(join(folder, "one")), existsSync(join(folder, "two"))], [true, false]);
  });

  it("keeps what is being typed when a task starts from elsewhere", async () => {
    const box = ui.chat.getByLabel("Message");
    await box.fill("Verify both. And more");
    ui.server.script.push("Started from the palette.");
    await ui.command("Tally: Run Task");
    await ui.type("Run a task", "Verify both.");
    await ui.log.getByText("Started from the palette.").waitFor();
    await ui.finished();
    assert.equal(await box.inputValue(), "Verify both. And more");
  });

  it("offers to go on, and no dead approval, after the transcript could not be written", async () => {
    await ui.send("Touch it.", [run("touch unrecorded")]);
    await ui.chat.getByRole("group", { name: "Run this command?" }).waitFor();
    appendFileSync(ui.transcript(), '{"type":');
    await ui.click("Approve");
    await ui.log.getByText("Tally does nothing that it cannot record").waitFor();
    await ui.log.getByText("This task is not finished").waitFor();
    assert.equal(await ui.chat.getByRole("button", { name: "Approve" }).count(), 0);
    await ui.screenshot("unrecorded");
    ui.server.script.push("It never ran.");
    await ui.click("Continue");
    await ui.finished();
    assert.ok(!existsSync(join(folder, "unrecorded")));
  });

  andThen("goes back to an earlier chat", async () => {
    await ui.command("Tally: Open Earlier Chat");
    await ui.pick("Fix the failing test.");
    await ui.log.getByText("Nothing else calls").waitFor();
  });

  it("has sent nothing to the server that the workspace's settings name", () => {
    assert.deepEqual([ui.server.requests.length > 0, decoy.requests, decoy.lookups], [true, [], []]);
  });

  andThen("leaves the key in none of the editor's files", async () => {
    assert.equal(ui.stored(/\.jsonl$/).length, 2);
    for (const file of ui.stored()) assert.ok(!readFileSync(file).includes(UI_KEY), file);
  });
});
