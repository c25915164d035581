import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertAccessible } from "../support/axe";
import { edit, run, todos } from "../support/model-server";
import { andThen } from "../support/recovery";
import { cleanUp, scratchFolder, until, writeFiles } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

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
  after(cleanUp);

  it("translates the views, the status bar and the history", async () => {
    assert.equal(await languageOf(ui.chat), "zh-cn");
    await ui.page.getByRole("treeitem", { name: "a.txt, 新增 1 行，删除 1 行" }).waitFor();
    await ui.page.getByRole("treeitem", { name: /^Edit, 已完成/ }).waitFor();
    await ui.statusBar.getByText("待办 1/1").waitFor();
    await ui.command("Tally: 打开以前的聊天");
    await ui.page.locator(".quick-input-list").getByText("当前聊天").waitFor();
    await ui.screenshot("zh-history", ["light"]);
    await ui.page.keyboard.press("Escape");
  });

  it("translates the inspector and the audit", async () => {
    await ui.command("Tally: 打开状态检查器");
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

  it("translates the chat, and fits it into a narrow side bar", async () => {
    const { chat } = ui;
    const assertFits = async () =>
      assert.deepEqual(
        await chat
          .locator("html, .log, .composer-bar")
          .evaluateAll((all) =>
            all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.className),
          ),
        [],
      );
    await ui.command("View: Close All Editors");
    await ui.resizeChat(280);
    await chat.getByRole("button", { name: "第 3 轮 · 状态" }).waitFor();
    await chat.locator(".call", { hasText: /待办\s*1 项/ }).waitFor();
    await chat.locator(".meter summary").click();
    await chat.getByText("缓存命中", { exact: true }).waitFor();
    await ui.screenshot("zh-chat-meter", ["light"]);
    await assertFits();
    await chat.locator(".meter summary").click();

    await ui.click("批准模式：全部允许");
    await ui.page.locator(".quick-input-title", { hasText: "批准模式" }).waitFor();
    await ui.screenshot("zh-chat-modes", ["light"]);
    await ui.pick("编辑需询问");
    await chat.getByRole("button", { name: "批准模式：询问" }).waitFor();
    await ui.send("Remove it.", [run("rm a.txt"), "Left alone."]);
    await chat.getByRole("group", { name: "要运行此命令吗？" }).waitFor();
    await chat.getByLabel("消息").fill("Then stop.");
    await chat.getByLabel("消息").press("Alt+Enter");
    await chat.getByText("将在此任务后发送").waitFor();
    await ui.screenshot("zh-chat-approval", ["light"]);
    await assertFits();
    await assertAccessible(chat, ["light"]);
    await ui.click("丢弃");
    await chat.getByText("将在此任务后发送").waitFor({ state: "detached" });
    await ui.click("拒绝");
    await ui.finished();
    await chat.getByText("已拒绝", { exact: true }).waitFor();

    await chat.getByLabel("消息").fill("/回退");
    await chat.getByRole("option", { name: "/rewind 回退聊天和文件。" }).waitFor();
    await ui.screenshot("zh-chat-commands", ["light"]);
    await chat.getByLabel("消息").fill("");
  });

  andThen("says in Chinese why a file is left alone, and stores and sends only English", async () => {
    writeFiles(folder, { "a.txt": "mine\n" });
    await ui.command("Tally: 回退…");
    await ui.pick("Change it.");
    const dialog = ui.dialog.filter({ hasText: "对它的其他更改将会丢失" });
    await dialog.waitFor();
    await ui.screenshot("zh-rewind", ["light"]);
    await dialog.getByRole("button", { name: "回退", exact: true }).click();
    await ui.chat.getByText("Changed.", { exact: true }).waitFor({ state: "detached" });
    await ui.chat.getByText("已回退。", { exact: true }).waitFor();
    await ui.screenshot("zh-chat-rewound", ["light"]);
    await ui.send("Again.", ["Fine."]);
    await ui.finished();

    const transcript = readFileSync(ui.transcript(), "utf8");
    assert.match(transcript, /other changes to it would be lost/);
    assert.doesNotMatch(transcript + JSON.stringify(ui.server.requests), /\p{Script=Han}/u);
  });

  it("translates the walkthrough's pages", async () => {
    // In a narrower editor a walkthrough shows no pages.
    await ui.page.setViewportSize({ width: 1600, height: 800 });
    // The palette still finds a command by its English title.
    await ui.command("Tally: Get Started");
    await ui.page.getByText("保留或还原它的编辑").first().waitFor();
    await ui.page.locator('.getting-started-step[data-step-id$="#review"]').click();
    const shows = (frame) =>
      frame
        .getByText("每次更改都可以撤回")
        .isVisible()
        .catch(() => false);
    await until(async () => (await Promise.all(ui.page.frames().map(shows))).includes(true));
    await ui.screenshot("zh-walkthrough", ["light"]);
  });
});
