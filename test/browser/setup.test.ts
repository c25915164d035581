import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { call, calls, run, startModelServer } from "../support/model-server";
import { andThen } from "../support/recovery";
import { cleanUp, copyExample, until } from "../support/scratch";
import { openTally, UI_KEY, UI_TIMEOUT_MS } from "../support/tally-ui";

describe("a first run, with no model and in Restricted Mode", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder;
  const problem = (text) => ui.page.locator(".quick-input-message", { hasText: text });
  const button = (name) => ui.page.locator(".quick-input-titlebar").getByRole("button", { name });
  const receipt = () => ui.log.getByRole("region", { name: "Receipt" });
  const recordedTodo = () => ui.tree.getByRole("treeitem", { name: /^Keep bulk quotes exact/ });
  const keyTitle = () => `API key for ${new URL(ui.server.url).host}`;

  before(async () => {
    folder = copyExample("cart");
    ui = await openTally({
      folder,
      connected: false,
      restricted: true,
      settings: { "tally.approvalMode": "all", "window.title": "shop" },
    });
    ui.server.onSideRequest = "OK";
  });
  after(cleanUp);

  it("says that there is no model, and sends nothing", async () => {
    await ui.chat.getByText("No model is set up").waitFor();
    await ui.chat.getByText("Edits, commands, git, skills and workspace rules are off.").waitFor();
    await ui.chat.getByLabel("Message").fill("Hello");
    await ui.chat.getByLabel("Message").press("Enter");
    assert.equal(await ui.chat.getByRole("button", { name: "Send" }).isEnabled(), false);
    assert.equal(await ui.chat.getByLabel("Message").inputValue(), "Hello");
    await ui.screenshot("no-model");
  });

  it("offers a recording, which is labelled as one and audits clean", async () => {
    await ui.click("See a scripted example");
    const inspector = await ui.panel("inspector");
    await inspector.getByText(/come from a script, not a model/).waitFor();
    await inspector.getByText("Matches its logged hash").waitFor();
    await inspector
      .getByText(/broken since/)
      .first()
      .waitFor();
    await ui.chat.getByText("No model wrote these replies.").waitFor();
    await receipt().getByText("Verified", { exact: true }).waitFor();
    await recordedTodo().waitFor();
    await ui.page.locator(".pane-header", { hasText: "Scripted recording" }).waitFor();
    await ui.statusBar.getByText("Scripted recording").waitFor();
    await ui.screenshot("recording");
    await inspector.getByRole("button", { name: "As it was" }).click();
    await inspector.getByText("No model is set up.").waitFor();
    await inspector.getByRole("button", { name: "Audit" }).click();
    const audit = await ui.panel("audit");
    await audit.getByText("No drift").waitFor();
    await audit.getByText("Scripted recording").waitFor();
    await ui.screenshot("recording-audit", ["light"]);
  });

  andThen("offers nothing in the recording that sends, or that acts on a file or a todo", async () => {
    assert.equal(await ui.chat.getByLabel("Message").isVisible(), false);
    await receipt().getByRole("button", { name: "2 files changed" }).click();
    // The open folder has a file of this name too.
    await receipt().getByText("src/cart.js").waitFor();
    assert.equal(await receipt().getByRole("button", { name: "src/cart.js" }).count(), 0);
    await ui.log.getByRole("article").last().press("Home");
    await ui.log.getByText("The cart's total is a cent off the invoice.").waitFor();
    assert.equal(await ui.log.getByRole("article", { name: "You" }).getByRole("button").count(), 0);
    assert.equal(await ui.log.locator(".file-link").count(), 0);
    assert.equal(await recordedTodo().locator(".action-label").count(), 0);
    await ui.screenshot("recording-start", ["light"]);
  });

  andThen("goes back from the recording to the chat and its draft, and stores none of it", async () => {
    await ui.click("Back to your chat");
    await ui.chat.getByText("No model is set up").waitFor();
    await until(ui.isFocusInComposer);
    assert.equal(await ui.chat.getByLabel("Message").inputValue(), "Hello");
    await receipt().waitFor({ state: "detached" });
    await recordedTodo().waitFor({ state: "detached" });
    await ui.statusBar.getByText("Scripted recording").waitFor({ state: "hidden" });
    await (await ui.panel("audit")).getByText("This chat", { exact: true }).waitFor();
    assert.deepEqual(ui.stored(/chats.*\.jsonl$/), []);
  });

  it("assumes no server for a key", async () => {
    await ui.command("Tally: Set API Key");
    await ui.page.locator(".quick-input-title", { hasText: "Connect to a server" }).waitFor();
    await ui.page.keyboard.press("Escape");
  });

  it("names a refused connection before it asks for a key, and lets the URL be corrected", async () => {
    const closed = await startModelServer();
    await closed.close();
    await ui.click("Connect a model");
    await ui.pick("Another server, Anthropic-compatible");
    await ui.type("Base URL", "localhost");
    await problem("must start with http://").waitFor();
    await ui.type("Base URL", closed.url);
    await problem("connection refused").waitFor();
    await ui.screenshot("refused", ["light"]);
    await button("Go on anyway").click();
    await button(/^Back/).click();
    await until(async () => (await ui.page.locator(".quick-input-box input").inputValue()) === closed.url);
    await ui.type("Base URL", `${ui.server.url}/v1/`);
  });

  it("names a wrong key at once, and does not keep it", async () => {
    await ui.type(keyTitle(), "a-wrong-key-0123456789");
    await problem("rejected the key").waitFor();
    await ui.screenshot("wrong-key", ["light"]);
    await button("Go on anyway").click();
    await ui.type("Model", "scripted");
    const toast = ui.toast(/Not saved\..*rejected the key.*Set API Key/);
    await toast.getByRole("button", { name: "Change the URL" }).waitFor();
    await ui.chat.getByText("No model is set up").waitFor();
    await ui.command("Notifications: Clear All Notifications");
  });

  it("then asks for that server's key in Set API Key, and connects with a model from its list", async () => {
    await ui.command("Tally: Set API Key");
    await ui.type(keyTitle(), UI_KEY);
    await ui.pick("scripted");
    await ui.toast("Tally is connected: scripted answered.").waitFor();
    await ui.chat.getByText("No model is set up").waitFor({ state: "detached" });
    assert.equal(ui.server.requests.length, 1);
    await ui.log.getByRole("button", { name: "See a scripted example" }).waitFor();
    await ui.screenshot("welcome", ["light"]);
  });

  it("reads but neither writes nor runs, whatever the approval mode", async () => {
    const attempts = calls(
      call("read_file", { path: "src/tax.js" }),
      call("write_file", { path: "written", content: "x" }),
      run("touch ran"),
    );
    await ui.send("Try everything.", [attempts, "I could only read."]);
    await ui.finished();
    const { results, block, raw } = ui.server.requests.at(-1);
    assert.match(results[0], /^\[ok/);
    for (const result of results.slice(1)) assert.match(result, /^\[error: refused.*\n.*Restricted Mode/);
    assert.match(block, /restricted mode/);
    assert.ok(!raw.includes("rules for prices"));
    assert.ok(!existsSync(join(folder, "written")) && !existsSync(join(folder, "ran")));
  });

  it("runs once the folder is trusted", async () => {
    await ui.click("Trust this folder…");
    await ui.page
      .locator(".workspace-trust-editor")
      .getByRole("button", { name: /^Trust/ })
      .first()
      .click();
    await ui.chat.getByText("Restricted Mode", { exact: true }).waitFor({ state: "detached" });
    await ui.page
      .locator(".monaco-modal-editor-block")
      .getByRole("button", { name: /^Close/ })
      .first()
      .click();
    await ui.send("Try again.", [run("touch ran"), "Done."]);
    await ui.finished();
    assert.ok(existsSync(join(folder, "ran")));
  });

  andThen("leaves the recording for a task, which goes to the user's own chat and model", async () => {
    await ui.command("Tally: Open Recorded Chat");
    await ui.chat.getByText("No model wrote these replies.").waitFor();
    await (await ui.panel("inspector")).getByRole("heading", { name: "Turn 5" }).waitFor();
    await ui.page.locator(".pane-header", { hasText: "Changes" }).waitFor({ state: "hidden" });
    if (process.env.TALLY_SCREENSHOTS) {
      await ui.page.setViewportSize({ width: 1480, height: 940 });
      await ui.resizeChat(420);
      await (await ui.panel("inspector")).getByRole("heading", { name: "Turn 5" }).click();
      await ui.screenshot("readme", ["dark"]);
    }
    ui.server.script.push("Still here.");
    await ui.command("Tally: Run Task");
    await ui.type("Run a task", "Are you there?");
    await ui.log.getByText("Still here.", { exact: true }).waitFor();
    await ui.finished();
    const { raw } = ui.server.requests.at(-1);
    assert.ok(raw.includes("Try everything.") && !raw.includes("bulk quote"));
    assert.ok(!readFileSync(ui.transcript(), "utf8").includes("bulk quote"));
  });

  it("keeps the key out of settings, logs and transcripts, and can forget and take it again", async () => {
    for (const file of ui.stored()) assert.ok(!readFileSync(file).includes(UI_KEY), file);
    await ui.command("Tally: Remove API Key");
    await ui.toast("Removed the key").waitFor();
    await ui.send("Hello?", []);
    await ui.chat.getByText(/needs a key\. Run "Tally: Set API Key"/).waitFor();
    await ui.screenshot("error");
    const before = ui.server.requests.length;
    await ui.command("Notifications: Clear All Notifications");
    await ui.command("Tally: Set API Key");
    await ui.type("API key", UI_KEY);
    await ui.toast("Tally is connected").waitFor();
    await until(() => ui.server.requests.length === before + 1);
    ui.server.script.push("Hello.");
    await ui.click("Try again");
    await ui.chat.getByText("Hello.", { exact: true }).waitFor();
    assert.deepEqual(ui.server.rejections, []);
  });
});
