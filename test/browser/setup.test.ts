import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { call, calls, run } from "../support/model-server";
import { cleanUp, copyExample, until } from "../support/scratch";
import { openTally, UI_KEY, UI_TIMEOUT_MS } from "../support/tally-ui";

describe("a first run, with no model and in Restricted Mode", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder;

  before(async () => {
    folder = copyExample("cart");
    ui = await openTally({
      folder,
      connected: false,
      restricted: true,
      settings: { "tally.approvalMode": "all" },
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
    await ui.click("Look at a recorded chat first");
    const inspector = await ui.panel("inspector");
    await inspector.getByText(/This is a recording of a chat with SmolLM2/).waitFor();
    await inspector.getByText("Matches its logged hash").waitFor();
    await ui.screenshot("recording");
    await inspector.getByRole("button", { name: "As it was" }).click();
    await inspector.getByText("No model is set up.").waitFor();
    await inspector.getByRole("button", { name: "Audit" }).click();
    await (await ui.panel("audit")).getByText("No drift").waitFor();
  });

  it("tests a key at once, and does not keep a wrong one", async () => {
    await ui.click("Connect a model");
    await ui.pick("Another server, Anthropic-compatible");
    await ui.type("Base URL", `${ui.server.url}/v1/`);
    await ui.type("API key", "a-wrong-key-0123456789");
    await ui.type("Model", "scripted");
    await ui.toast(/Not saved\..*rejected the key/).waitFor();
    await ui.chat.getByText("No model is set up").waitFor();
    await ui.command("Notifications: Clear All Notifications");
  });

  it("connects with the right key and a model from the server's list", async () => {
    await ui.click("Connect a model");
    await ui.pick("Another server, Anthropic-compatible");
    await ui.type("Base URL", ui.server.url);
    await ui.type("API key", UI_KEY);
    await ui.pick("scripted");
    await ui.toast("Tally is connected: scripted answered.").waitFor();
    await ui.chat.getByText("No model is set up").waitFor({ state: "detached" });
    assert.equal(ui.server.requests.length, 1);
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
