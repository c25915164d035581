import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { assertAccessible } from "../support/axe";
import { todos } from "../support/model-server";
import { cleanUp, scratchFolder, until, writeFiles } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";
import { edit } from "../support/undo";

describe("the extension in Simplified Chinese", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder;
  const languageOf = (page) => page.locator("html").getAttribute("lang");

  before(async () => {
    folder = scratchFolder({ "a.txt": "one\n" });
    ui = await openTally({ folder, locale: "zh-cn", settings: { "tally.approvalMode": "all" } });
    await ui.send("Change it.", [edit("a.txt", "one", "ONE"), todos(["Edit", "completed"]), "Changed."]);
    await ui.finished();
  });
  afterEach(() => assert.deepEqual(ui.server.rejections, []));
  after(cleanUp);

  it("translates the views, the status bar and the history", async () => {
    assert.equal(await languageOf(ui.chat), "zh-cn");
    await ui.page.getByRole("treeitem", { name: "a.txt, 新增 1 行，删除 1 行" }).waitFor();
    await ui.page.getByRole("treeitem", { name: /^Edit, 已完成/ }).waitFor();
    await ui.statusBar.getByText("待办 1/1").waitFor();
    await ui.command("Tally: Open Earlier Chat");
    await ui.page.locator(".quick-input-list").getByText("当前聊天").waitFor();
    await ui.screenshot("zh-history", ["light"]);
    await ui.page.keyboard.press("Escape");
  });

  it("translates the inspector and the audit", async () => {
    await ui.command("Tally: Open Status Inspector");
    const inspector = await ui.panel("inspector");
    await inspector.getByRole("heading", { name: "第 3 轮" }).waitFor();
    await inspector.getByText("与记录的哈希相符").waitFor();
    await ui.screenshot("zh-inspector", ["light"]);
    await inspector.getByRole("tab", { name: "上下文" }).click();
    await inspector.getByText("此后没有进行过压缩。").first().waitFor();
    await ui.screenshot("zh-context", ["light"]);
    await inspector.getByRole("button", { name: "审计" }).click();
    const audit = await ui.panel("audit");
    await audit.getByText("无偏差", { exact: true }).waitFor();
    await ui.screenshot("zh-audit", ["light"]);
    assert.equal(await languageOf(audit), "zh-cn");
    await assertAccessible(audit, ["light"]);
  });

  it("says in Chinese why a file is left alone, and stores and sends only English", async () => {
    writeFiles(folder, { "a.txt": "mine\n" });
    await ui.command("Tally: Rewind");
    await ui.pick("Change it.");
    const dialog = ui.page.locator(".monaco-dialog-box", { hasText: "对它的其他更改将会丢失" });
    await dialog.waitFor();
    await ui.screenshot("zh-rewind", ["light"]);
    await dialog.getByRole("button", { name: "回退", exact: true }).click();
    await ui.chat.getByText("Changed.", { exact: true }).waitFor({ state: "detached" });
    await ui.send("Again.", ["Fine."]);
    await ui.finished();

    const { userDataDir } = ui.workbench;
    const name = readdirSync(userDataDir, { recursive: true }).find((each) => /chats.*\.jsonl$/.test(each));
    const transcript = readFileSync(join(userDataDir, name), "utf8");
    assert.match(transcript, /other changes to it would be lost/);
    assert.doesNotMatch(transcript + JSON.stringify(ui.server.requests), /\p{Script=Han}/u);
  });

  it("translates the walkthrough's pages", async () => {
    // In a narrower editor a walkthrough shows no pages.
    await ui.page.setViewportSize({ width: 1600, height: 800 });
    await ui.command("Tally: Get Started");
    await ui.page.locator('.getting-started-step[data-step-id$="#review"]').click();
    const shows = (frame) =>
      frame
        .getByText("每次编辑都可以撤回")
        .isVisible()
        .catch(() => false);
    await until(async () => (await Promise.all(ui.page.frames().map(shows))).includes(true));
    await ui.screenshot("zh-walkthrough", ["light"]);
  });
});
