import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { assertAccessible } from "../support/axe";
import { call } from "../support/model-server";
import { cleanUp, scratchFolder, until } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";
import { WORKBENCH_TIMEOUT_MS } from "../support/workbench";

const FILES = {
  "src/cart.js": "const first = 1;\nconst second = 2;\n",
  "src/deep/a-file-with-a-rather-long-name-that-cannot-fit-in-a-narrow-view.js": "",
  "broken.json": '{\n  "a": 1\n  "b": 2\n}\n',
  "brief.txt": "Soon gone.\n",
  "<b>bold.txt": "",
  ".env": "TOKEN=hush\n",
  ".gitignore": ".env\n",
};

describe("the message box", function () {
  this.timeout(UI_TIMEOUT_MS);
  let ui, folder, box;
  const chips = () => ui.chat.locator(".composer .chip");
  const waiting = () => ui.chat.getByRole("list", { name: "Waiting" }).getByRole("listitem");
  const option = (name) =>
    ui.chat.locator('[role="listbox"]:not([aria-busy="true"])').getByRole("option", { name });
  const lastSent = () => ui.server.requests.at(-1).raw;
  const holds = (text) => until(async () => (await box.inputValue()) === text);
  const names = async () => (await chips().allInnerTexts()).map((name) => name.trim());
  const hasChips = (...expected) => until(async () => String(await names()) === String(expected));
  const fileItem = (name) => ui.page.getByRole("treeitem", { name, exact: true });

  async function mention(typed, name) {
    await box.pressSequentially(typed);
    await option(name).and(ui.chat.locator('[aria-selected="true"]')).waitFor();
    await box.press("Enter");
  }
  async function submit(text, key = "Enter") {
    await box.fill(text);
    await box.press(key);
    await holds("");
  }
  async function sendAsItIs(...steps) {
    ui.server.script.push(...steps);
    await box.press("Enter");
    await ui.finished();
  }
  /** Starts a task whose first reply stays open until the returned function is called. */
  async function startSlowTask(text, ...later) {
    let release;
    const stalls = new Promise((resolve) => (release = resolve));
    const before = ui.server.requests.length;
    ui.server.script.push(
      { text: "Working.", calls: [call("find_files", { pattern: "*.txt" })], stalls },
      ...later,
    );
    await submit(text);
    await until(() => ui.server.requests.length > before);
    await ui.chat.getByRole("button", { name: "Stop", exact: true }).waitFor();
    return release;
  }
  const paste = (kind) =>
    box.evaluate(async (element, kind) => {
      const canvas = new OffscreenCanvas(300, 200);
      Object.assign(canvas.getContext("2d"), { fillStyle: "#e06030" }).fillRect(0, 0, 300, 200);
      const bytes =
        kind === "huge" ? new Uint8Array(9e6) : kind === "pdf" ? "%PDF" : await canvas.convertToBlob();
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([bytes], "pasted"));
      element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    }, kind);
  async function fixFirstProblem(reply) {
    await openFile("broken.json");
    await ui.page.locator(".squiggly-error").first().waitFor({ state: "attached" });
    await ui.page.keyboard.press("F8");
    await ui.page.locator(".marker-widget").waitFor();
    ui.server.script.push(reply);
    // The extension may start later than the one that reports the problem, and an open list is not refreshed.
    const action = ui.page.locator(".action-widget").getByText("Fix with Tally");
    for (let tries = 1; ; tries++) {
      await ui.page.keyboard.press("Control+.");
      const failure = await action.waitFor({ timeout: 3000 }).catch((error) => error);
      if (!failure) break;
      if (tries === 20) throw failure;
      await ui.page.keyboard.press("Escape");
    }
    await ui.page.keyboard.press("Enter");
    await ui.finished();
  }
  async function openFile(name) {
    await ui.command("Go to File");
    await ui.page.locator(".quick-input-box input").fill(name);
    await ui.pick(name);
    await ui.page.locator(`.monaco-editor[data-uri$="${name}"] .view-line`).first().click();
  }
  /** A menu ignores the pointer for a moment after it opens. */
  async function choose(name) {
    await ui.page.getByRole("menuitem", { name }).hover();
    await ui.page.keyboard.press("Enter");
  }
  async function inspect(name) {
    await ui.screenshot(`composer-${name}`, ["dark"]);
    await assertAccessible(ui.chat);
    assert.ok(await ui.chat.locator("html").evaluate((page) => page.scrollWidth <= page.clientWidth));
  }

  before(async function () {
    this.timeout(WORKBENCH_TIMEOUT_MS);
    folder = scratchFolder(FILES);
    ui = await openTally({ folder, settings: { "tally.approvalMode": "edits" } });
    box = ui.chat.getByLabel("Message", { exact: true });
    await ui.resizeChat(280);
  });
  after(cleanUp);

  it("attaches files and folders by @, and leaves an input method's keys alone", async () => {
    await box.pressSequentially("Compare @");
    await option("<b>bold.txt").waitFor();
    await inspect("mentions");
    await box.pressSequentially("cart");
    await option("cart.js").waitFor();
    for (const composing of [{ isComposing: true }, { keyCode: 229 }])
      await box.dispatchEvent("keydown", { key: "Enter", ...composing });
    await box.press("Tab");
    await mention("with @deep", "deep/");
    await mention("@rather", "rather");
    await holds(`Compare @src/cart.js with @src/deep @${Object.keys(FILES)[1]} `);
    await until(async () => (await chips().count()) === 3);
    await inspect("attached");
    await ui.chat.getByRole("button", { name: /^Remove a-file/ }).click();
    await hasChips("cart.js", "deep/");
    await sendAsItIs("Compared.");
    assert.match(lastSent(), /const second = 2;.*attached the folder/);
    await hasChips();
    await ui.chat.locator(".user").getByRole("button", { name: "cart.js" }).click();
    await ui.page.getByRole("tab", { name: "cart.js" }).waitFor();
  });

  it("asks before it attaches a likely secret, and Enter leaves it out", async () => {
    await mention("@.env", ".env");
    await ui.dialog.getByText('".env" may hold secrets.').waitFor();
    await ui.page.keyboard.press("Enter");
    await ui.dialog.waitFor({ state: "detached" });
    await sendAsItIs("Nothing there.");
    assert.doesNotMatch(lastSent(), /hush/);
    await mention("@.env", ".env");
    await ui.dialog.getByRole("button", { name: "Attach" }).click();
    await hasChips(".env");
    await sendAsItIs("Seen.");
    assert.match(lastSent(), /TOKEN=hush/);
  });

  it("gives a refused message back whole", async () => {
    await mention("Read @brief", "brief.txt");
    await hasChips("brief.txt");
    rmSync(join(folder, "brief.txt"));
    await box.press("Enter");
    await ui.chat.getByText('"brief.txt" does not exist').waitFor();
    await holds("Read @brief.txt ");
    await ui.click("Remove brief.txt");
    await box.fill("");
  });

  it("takes a pasted image, and names the limits for what it cannot take", async () => {
    await paste("huge");
    await ui.chat.getByRole("alert").getByText("up to 7.5 MB").waitFor();
    await paste("pdf");
    await ui.chat.getByRole("alert").getByText("Only PNG, JPEG, GIF and WebP").waitFor();
    await paste("png");
    await hasChips("Image");
    await sendAsItIs("Orange.");
    assert.match(lastSent(), /300x200 pixels.*"media_type":"image\/png"/);
    const thumbnail = ui.chat.locator(".user canvas");
    await until(() =>
      thumbnail.evaluate((canvas) => canvas.getContext("2d").getImageData(9, 9, 1, 1).data[0] > 200),
    );
  });

  it("steers a task with Enter, and queues with Alt+Enter, once each", async () => {
    const release = await startSlowTask("Start.", "Steered.", "Queued one done.");
    await submit("Afterwards, write the changelog entry for all of this.", "Alt+Enter");
    await box.fill("Use tabs.");
    await box.evaluate((element) => {
      for (let press = 0; press < 2; press++)
        element.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    });
    await holds("");
    await waiting().getByText("Goes at the next turn").waitFor();
    await box.fill("Still typing");
    await inspect("waiting");
    release();
    await ui.chat.getByText("Queued one done.").waitFor();
    const [steered, queued] = ui.server.requests.slice(-2).map(({ raw }) => raw);
    assert.deepEqual(
      [steered, queued].map((raw) => raw.match(/Use tabs|Afterwards/g)),
      [["Use tabs"], ["Use tabs", "Afterwards"]],
    );
    assert.deepEqual([await box.inputValue(), await waiting().count()], ["Still typing", 0]);
    await ui.finished();
  });

  it("holds what waits on Stop, and keeps it and the draft through hiding and a reload", async () => {
    await startSlowTask("Start again.");
    await submit("Held by Stop.");
    await ui.click("Stop");
    await waiting().getByText("Not sent").waitFor();
    await startSlowTask("And again.");
    await submit("Held by the reload.", "Alt+Enter");
    await mention("Half a thought on @cart", "cart.js");
    await paste("png");
    await hasChips("cart.js", "Image");
    await ui.hideChat();
    await ui.showChat();
    await holds("Half a thought on @src/cart.js ");

    await ui.workbench.updateSettings({ "tally.modelProfile": { images: false } });
    await ui.showChat();
    await holds("Half a thought on @src/cart.js ");
    await hasChips("cart.js", "Image");
    assert.equal(await waiting().getByText("Not sent").count(), 2);
    await waiting().first().getByRole("button", { name: "Put it back in the box" }).click();
    await holds("Half a thought on @src/cart.js \n\nHeld by Stop.");
    ui.server.script.push("Delivered.");
    await ui.click("Deliver it now");
    await ui.finished();
    assert.match(lastSent(), /Held by the reload/);
  });

  it("says at once when the model cannot see images", async () => {
    await ui.click("Remove Image");
    await hasChips("cart.js");
    await paste("png");
    await ui.chat.getByRole("alert").getByText("cannot see images").waitFor();
    await inspect("no-images");
    await ui.click("Remove Image");
    await ui.click("Remove cart.js");
    await hasChips();
  });

  it("sends no slash command to the model, and keeps what was typed", async () => {
    const before = ui.server.requests.length;
    await box.fill("/export the notes");
    await box.press("Enter");
    await ui.chat.getByRole("alert").getByText("/export takes no text.").waitFor();
    await holds("/export the notes");
    await box.fill("/model gpt");
    await box.press("Enter");
    await until(async () => (await ui.page.locator(".quick-input-box input").inputValue()) === "gpt");
    await ui.page.locator(".quick-input-box input").press("Escape");
    await until(ui.isFocusInComposer);
    await holds("/model gpt");
    await ui.chat.getByLabel("Time budget").fill("10m");
    await box.fill("/nope");
    await box.press("Enter");
    await ui.chat.getByText('There is no skill "nope".').waitFor();
    await holds("/nope");
    assert.equal(await ui.chat.getByLabel("Time budget").inputValue(), "10m");
    assert.equal(ui.server.requests.length, before);
  });

  it("starts what follows /new in a new chat, with a time budget that holds for that task alone", async () => {
    await ui.chat.getByLabel("Time budget").fill("10m");
    await box.fill("/New fix the bug");
    await sendAsItIs("Fixed.");
    await holds("");
    const { body, block } = ui.server.requests.at(-1);
    assert.equal(body.messages.at(-1).content.at(-1).text, "fix the bug");
    assert.ok(body.messages.every(({ role }) => role === "user"));
    assert.doesNotMatch(lastSent(), /\/New/);
    assert.match(block, /task running .* of 10m/);
    assert.equal(await ui.chat.getByLabel("Time budget").inputValue(), "");
    await box.fill("/etc/hosts is next");
    await sendAsItIs("Done.");
    assert.doesNotMatch(ui.server.requests.at(-1).block, /task running .* of 10m/);
  });

  it("runs a command of the editor's by its slash name", async () => {
    await submit("/new");
    await ui.chat.locator(".welcome").waitFor();
  });

  it("runs an edited message again, and asks first only if more than its words would go", async () => {
    const content = () => readFileSync(join(folder, "src/cart.js"), "utf8");
    const edit = async () => {
      await ui.chat.locator(".user").first().hover();
      await ui.click("Edit and run again");
    };
    await ui.resizeChat(950);
    await mention("Renmae in @cart", "cart.js");
    await sendAsItIs("What?");
    await box.fill("An unrelated note.");
    await edit();
    await holds("Renmae in @src/cart.js ");
    await hasChips("cart.js");
    await waiting().getByText("An unrelated note.").waitFor();
    await inspect("editing");
    await ui.click("Remove cart.js");
    await paste("png");
    await hasChips("Image");
    await box.press("Escape");
    await ui.chat.getByText("Sending rewinds the chat").waitFor({ state: "detached" });
    assert.deepEqual(await names(), ["Image"], "an image that was pasted during the edit stays");
    await ui.click("Remove Image");
    await box.fill("");
    await hasChips();
    await edit();
    await hasChips("cart.js");
    await box.fill("Rename it.");
    await sendAsItIs(
      call("edit_file", { path: "src/cart.js", old_text: "first", new_text: "one" }),
      "Renamed.",
    );
    assert.doesNotMatch(lastSent(), /Renmae/);

    await edit();
    await holds("Rename it.");
    await box.press("Escape");
    await holds("");
    await edit();
    await holds("Rename it.");
    await box.fill("Leave it.");
    await box.press("Enter");
    await ui.dialog.getByText("src/cart.js").waitFor();
    await ui.dialog.getByRole("button", { name: "Cancel" }).click();
    await ui.dialog.waitFor({ state: "detached" });
    assert.deepEqual([await box.inputValue(), content().includes("one")], ["Leave it.", true]);
    ui.server.script.push("Left.");
    await until(async () => (await ui.dialog.isVisible()) || void (await box.press("Enter")));
    await ui.dialog.getByRole("button", { name: "Rewind" }).click();
    await ui.finished();
    assert.equal(content(), FILES["src/cart.js"]);
    assert.doesNotMatch(lastSent(), /Rename it/);
    await ui.click("Discard it");
    await ui.resizeChat(280);
  });

  it("adds from the editor's and the explorer's menus, and by @selection", async () => {
    await openFile("cart.js");
    await ui.page.keyboard.press("Control+Home");
    await ui.page.keyboard.press("Shift+ArrowDown");
    await ui.page.keyboard.press("Shift+F10");
    await choose("Add to Tally");
    await hasChips("cart.js:1");
    await ui.click("Remove cart.js:1");
    await hasChips();
    await mention("@sel", "selection");
    await hasChips("cart.js:1");

    await ui.command("View: Show Explorer");
    await fileItem("broken.json").click();
    await fileItem("src").click({ modifiers: ["Control"] });
    await fileItem("src").click({ button: "right" });
    await choose("Add to Tally");
    await until(async () => String((await names()).sort()) === "broken.json,cart.js:1,src/");
    await sendAsItIs("Added.");
    assert.match(lastSent(), /selection from lines 1-1 .*?```\\nconst first = 1;\\n```/);
  });

  it("fixes a problem from the quick fixes without touching the draft, and attaches problems by @", async () => {
    await box.fill("My own words. ");
    await fixFirstProblem("A comma is missing.");
    assert.match(
      lastSent(),
      /broken.json:3:3: error: Expected comma.*Fix what the editor reports at broken.json:3/,
    );
    await holds("My own words. ");
    await mention("@prob", "problems");
    await hasChips("Problems");
    await inspect("fixed");
    await sendAsItIs("Still there.");
    assert.equal(lastSent().match(/Expected comma/g).length, 2);
  });

  it("takes the focus back from a list that it opened, so that no key lands in the open file", async () => {
    const list = ui.page.locator(".quick-input-widget");
    const openModels = () => ui.chat.getByRole("button", { name: /^Model: / }).click();
    for (const [open, key] of [
      [openModels, "Escape"],
      [() => submit("/approval "), "Enter"],
      [() => submit("/history "), "Escape"],
    ]) {
      await open();
      await list.locator(".monaco-list-row.focused").waitFor();
      await ui.page.keyboard.press(key);
      await list.waitFor({ state: "hidden" });
      await until(ui.isFocusInComposer);
    }
  });

  it("fixes a problem before the chat has been opened, and still has the draft", async () => {
    await box.fill("Kept for later.");
    await ui.command("View: Toggle Primary Side Bar Visibility");
    await ui.hideChat();
    await Promise.all([ui.page.waitForEvent("load"), ui.command("Developer: Reload Window")]);
    await fileItem("src").waitFor();
    assert.equal(await ui.page.locator("iframe.webview").count(), 0);
    await fixFirstProblem("Still missing.");
    assert.match(lastSent(), /Still there\..*Fix what the editor reports at broken.json:3/);
    await holds("Kept for later.");
  });
});
