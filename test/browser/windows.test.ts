import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { write } from "../support/model-server";
import { cleanUp, scratchFolder, until } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

describe("two windows on one folder", function () {
  this.timeout(3 * UI_TIMEOUT_MS);
  after(cleanUp);

  /** Loads the editor in `page`, and shows the chat. */
  async function load(page, url) {
    page.setDefaultTimeout(60_000);
    await page.goto(url);
    const chat = page
      .frameLocator('iframe.webview[src*="purpose=webviewView"]')
      .frameLocator("#active-frame");
    const box = chat.getByLabel("Message", { exact: true });
    const input = page.locator(".quick-input-box input");
    const rows = page.locator(".quick-input-list .monaco-list-row");
    const pick = (label) => rows.filter({ hasText: label }).first().click();
    async function command(title) {
      await until(async () => {
        await page.locator(".statusbar").click({ position: { x: 640, y: 10 } });
        await page.keyboard.press("F1");
        await input.fill(`>${title}`, { timeout: 2000 }).catch(() => {});
        return rows
          .filter({ hasText: title })
          .first()
          .click({ timeout: 2000 })
          .then(
            () => true,
            () => false,
          );
      });
    }
    await command("Tally: Show Chat");
    await box.waitFor();
    const hasDraft = (text) => until(async () => (await box.inputValue()) === text);
    return { page, chat, box, rows, pick, command, hasDraft };
  }

  it("share one history, with what a second window stored apart, and each keeps its draft and its chat", async () => {
    const folder = scratchFolder();
    const ui = await openTally({ folder, settings: { "tally.approvalMode": "all" } });
    const { url } = ui.workbench;
    const isSaved = (text) =>
      until(() => ui.stored(/text\.json$/).some((file) => readFileSync(file, "utf8").includes(text)));
    await ui.send("Stored apart", [write("a.txt", "a"), "Written."]);
    await ui.finished();
    const old = ui.transcript();
    await ui.command("Tally: New Chat");
    await ui.chat.getByText("Describe a task.").waitFor();
    // Where a third window of version 0.1 put its chats.
    const storage = dirname(dirname(old));
    const apart = join(`${dirname(storage)}-2`, basename(storage), "chats");
    cpSync(old, join(apart, basename(old)));
    rmSync(old);
    await ui.send("From the first", ["First answer."]);
    await ui.finished();
    await ui.chat.getByLabel("Message", { exact: true }).fill("Draft one");
    await isSaved("Draft one");

    let second = await load(await ui.page.context().browser().newPage(), url);
    assert.ok(existsSync(join(`${dirname(storage)}-1`, "vscode.lock")));
    await second.hasDraft("");
    ui.server.script.push("Second answer.");
    await second.box.fill("From the second");
    await second.chat.getByRole("button", { name: "Send" }).click();
    await second.chat.getByRole("log").getByText("Second answer.").waitFor();
    await second.box.fill("Draft two");
    await isSaved("Draft two");

    const first = await load(ui.page, url);
    await first.hasDraft("Draft one");
    await first.chat.getByRole("log").getByText("First answer.").waitFor();
    await first.command("Tally: Open Earlier Chat");
    await until(async () => (await first.rows.count()) === 3);
    assert.deepEqual(await first.rows.locator(".label-name").allTextContents(), [
      "From the second",
      "From the first",
      "Stored apart",
    ]);
    await first.rows.last().hover();
    await first.rows.last().getByLabel("Rename").click();
    await ui.type("Rename Chat", "Renamed");
    await until(async () => (await first.rows.count()) === 3);
    assert.match(await first.rows.last().textContent(), /Renamed/);
    await ui.screenshot("shared-history", ["light"]);
    await first.pick("Renamed");
    await first.chat.getByRole("log").getByText("Written.").waitFor();
    await first.command("Tally: Rewind");
    await first.pick("Stored apart");
    await ui.dialog.getByRole("button", { name: "Rewind" }).click();
    await until(() => !existsSync(join(folder, "a.txt")));

    // With the first window closed, the editor gives its storage folder to the second at a reload.
    await ui.page.goto("about:blank");
    await until(() => !existsSync(join(dirname(storage), "vscode.lock")));
    second = await load(second.page, url);
    await second.hasDraft("Draft two");
    await second.chat.getByRole("log").getByText("Second answer.").waitFor();
    await (await load(ui.page, url)).hasDraft("Draft one");
  });
});
