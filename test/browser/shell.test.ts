import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { call, run } from "../support/model-server";
import { andThen } from "../support/recovery";
import { cleanUp, scratchFolder, until } from "../support/scratch";
import { startTally } from "../support/tally-process";
import { openTally, UI_KEY, UI_TIMEOUT_MS } from "../support/tally-ui";

describe("the extension around the chat", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui;
  const search = async (text) => {
    await ui.page.getByPlaceholder("Search titles and messages").fill(text);
  };
  const press = async (row, button) => {
    await ui.rows.filter({ hasText: row }).hover();
    await ui.rows.filter({ hasText: row }).getByRole("button", { name: button }).click();
  };
  /** The editor shows a badge of its own there, with a clock, while a tree is slow to fill. */
  const badge = () =>
    ui.page.locator(
      '.activitybar [role="tab"]:has(a[aria-label^="Tally"]) .badge:not(.progress-badge) .badge-content',
    );
  const toasts = () => ui.page.locator(".notification-list-item", { hasText: "Show Chat" });
  /** Starts a task whose first reply comes only once the chat is hidden. */
  async function sendAndHide(text, [first, ...rest]) {
    let release;
    const hidden = new Promise((resolve) => (release = resolve));
    await ui.send(text, [() => hidden.then(() => first), ...rest]);
    await until(() => ui.server.script.length === rest.length);
    await ui.hideChat();
    release();
  }

  before(async () => {
    ui = await openTally({ folder: scratchFolder({ "a.txt": "PRIVATE file" }) });
  });
  after(cleanUp);

  it("says nothing of a task in sight, and logs it without its words", async () => {
    await ui.send("PRIVATE question", [call("read_file", { path: "a.txt" }), "PRIVATE answer on walruses"]);
    await ui.finished();
    assert.deepEqual([await toasts().count(), await badge().isVisible()], [0, false]);
    const read = () =>
      ui
        .stored(/Tally\.log$/)
        .map((file) => readFileSync(file, "utf8"))
        .join("");
    await until(() => read().includes("Task ended: done."));
    assert.doesNotMatch(read(), new RegExp(`PRIVATE|${UI_KEY}`));
    await ui.command("Tally: Show Log");
    await ui.page.locator(".output-view").getByText("ended").waitFor();
    await ui.screenshot("log", ["dark"]);
    await ui.command("View: Toggle Panel Visibility");
  });

  andThen("calls the user to an approval and to the end while it is hidden", async () => {
    await ui.page.keyboard.press("Control+k");
    await ui.page.keyboard.press("'");
    await ui.chat.getByText("walruses").waitFor({ state: "detached" });
    await sendAndHide("Make a folder", [run("mkdir made"), "Made."]);
    await ui.toast("waiting for your approval").waitFor();
    await badge().getByText("1").waitFor();
    await ui.screenshot("waiting", ["light"]);
    await ui.toast("waiting for your approval").getByRole("button", { name: "Show Chat" }).click();
    await badge().waitFor({ state: "hidden" });
    await ui.click("Approve");
    await ui.finished();

    await sendAndHide("And now?", ["Nothing."]);
    await ui.toast("has finished").waitFor();
    await badge().getByText("1").waitFor();
    await ui.page.keyboard.press("Control+'");
    await badge().waitFor({ state: "hidden" });
    await ui.command("Notifications: Clear All Notifications");
  });

  andThen("stops by its key, and does not announce that", async () => {
    await sendAndHide("Go on", [{ text: "Slowly", stalls: true }]);
    await ui.page.keyboard.press("Control+k");
    await ui.page.keyboard.press("Backspace");
    await until(() => readFileSync(ui.transcript(), "utf8").includes('"reason":"stopped"'));
    await ui.showChat();
    await ui.finished();
    assert.equal(await toasts().count(), 0);
  });

  andThen("finds a chat by what the model said, renames it and opens it", async () => {
    writeFileSync(join(dirname(ui.transcript()), "damaged.jsonl"), "Not a chat");
    await ui.command("Tally: Open Earlier Chat");
    await until(async () => (await ui.rows.count()) === 3);
    await ui.screenshot("history");
    await search("WALRUS");
    await until(async () => (await ui.rows.count()) === 1);
    await ui.rows.getByText("answer on").waitFor();
    await ui.screenshot("history-search", ["light"]);
    await press("PRIVATE question", "Rename");
    await ui.type("Rename Chat", "Sea $(zap) life");
    await ui.pick("zap");
    await ui.chat.getByText("walruses").waitFor();
    await ui.chat.locator(".chat-title", { hasText: "zap" }).waitFor();

    await ui.command("Tally: Rename Chat");
    await ui.type("Rename Chat", "Sea life");
    await ui.chat.locator(".chat-title", { hasText: "Sea life" }).waitFor();
  });

  andThen("exports Markdown, and a transcript that audits clean", async () => {
    const folder = scratchFolder();
    for (const [format, name] of [
      ["Markdown", "chat.md"],
      ["Transcript", "chat.jsonl"],
    ]) {
      await ui.command("Tally: Export Chat");
      await ui.page.locator(".quick-input-title", { hasText: "Export Chat" }).waitFor();
      await ui.pick(format);
      await ui.choosePath(`Export Chat as ${format}`, join(folder, name));
      await ui.toast(name).waitFor();
    }
    assert.match(readFileSync(join(folder, "chat.md"), "utf8"), /^# Sea life\n.*walruses\n$/s);
    const { code, stdout } = await (await startTally()).command(["audit", join(folder, "chat.jsonl")]);
    assert.equal(code, 0, stdout);
  });

  andThen("deletes a chat after asking, but not while another window works in it", async () => {
    const file = ui.transcript();
    writeFileSync(`${file}.lock`, String(process.pid));
    await ui.command("Tally: Delete Chat");
    await ui.toast("in another window").waitFor();
    rmSync(`${file}.lock`);

    await ui.command("Tally: Open Earlier Chat");
    await press("Sea life", "Delete");
    await ui.dialog.getByText('Delete the chat "Sea life"?').waitFor();
    await ui.screenshot("delete", ["light"]);
    await ui.dialog.getByRole("button", { name: "Cancel" }).click();
    await press("Sea life", "Delete");
    assert.ok(existsSync(file));
    await ui.dialog.getByRole("button", { name: "Delete" }).click();
    await until(async () => (await ui.rows.count()) === 2 && !existsSync(file));
    await ui.page.keyboard.press("Escape");
    await ui.chat.getByText("walruses").waitFor({ state: "detached" });
    assert.notEqual(ui.transcript(), file);
  });

  andThen("has ticked the steps of the walkthrough that were done", async () => {
    await ui.command("Notifications: Clear All Notifications");
    await ui.command("Tally: Get Started");
    const ticked = (step) => ui.page.locator(`[data-done-step-id$="#${step}"].complete`);
    await ticked("connect").waitFor();
    await ticked("task").waitFor();
    assert.equal(await ticked("inspect").count(), 0);
    await ui.screenshot("walkthrough");
  });

  it("only shows the badge when notifications are off", async () => {
    await ui.workbench.updateSettings({ "tally.notifications": false });
    await ui.showChat();
    await sendAndHide("Quietly", ["Done."]);
    await badge().getByText("1").waitFor();
    assert.equal(await toasts().count(), 0);
  });
});
