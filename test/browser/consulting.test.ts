import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { MAX_PHASES } from "../../src/transcript/access";
import { assertAccessible } from "../support/axe";
import { call, calls, edit, read, run, write } from "../support/model-server";
import { NODE_PROJECT } from "../support/node-project";
import { andThen } from "../support/recovery";
import { cleanUp, onCleanup, scratchFolder, until } from "../support/scratch";
import { delegate, together } from "../support/subagents";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

const PLAN = call("plan", {
  goal: "Charge no tax on an empty cart",
  phases: [
    { title: "Reproduce it" },
    { title: "Mend the tax", verify: "npm test" },
    { title: "Write it up" },
  ],
});

describe("questions, plans, fetches and subagents in the installed extension", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder, usualWidth;
  const group = (name) => ui.chat.getByRole("group", { name, exact: true });
  const field = (name) => ui.chat.getByRole("textbox", { name, exact: true });
  const planSwitch = (checked) => ui.chat.getByRole("switch", { name: "Plan mode", checked });
  const lastResult = () => ui.server.requests.at(-1).results[0];

  /** The chat is narrow throughout, as that is where things fail to fit. */
  async function check(name, theme = "light") {
    const overflowing = await ui.chat
      .locator("html, .log, .approval, .ask-body, .composer-bar")
      .evaluateAll((all) => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.className));
    assert.deepEqual(overflowing, []);
    await assertAccessible(ui.chat, [theme]);
    if (!process.env.TALLY_SCREENSHOTS) return;
    await ui.screenshot(`${name}-280`, [theme]);
    await ui.resizeChat(usualWidth);
    await ui.screenshot(`${name}-usual`, ["light"]);
    await ui.resizeChat(280);
  }

  before(async () => {
    folder = scratchFolder(NODE_PROJECT);
    ui = await openTally({ folder, settings: { "tally.approvalMode": "edits" } });
    usualWidth = await ui.chat.locator("body").evaluate(() => innerWidth);
    await ui.resizeChat(280);
  });
  after(cleanUp);

  it("takes an option by keyboard, a typed answer, or none", async () => {
    const ask = (question, options = undefined) => call("ask_user", { question, options });
    const options = ["Round each line", "Round <b>only</b> the total, as the old invoices did"];
    await ui.send("Round the prices.", [
      ...[
        ask("How should **prices** be rounded?", options),
        ask("Which currency?"),
        ask("Any more?", ["No"]),
      ],
      "Rounded.",
    ]);
    const card = group("Tally has a question.");
    await card.getByRole("alert").getByText("How should **prices** be rounded?").waitFor();
    await ui.statusBar.getByText("has a question").waitFor();
    await ui.log.getByRole("img", { name: "Needs your answer" }).waitFor();
    await check("question");
    await card.getByRole("button", { name: options[0] }).press("ArrowDown");
    await ui.page.keyboard.press("Enter");

    await card.getByText("Which currency?").waitFor();
    assert.ok(lastResult().endsWith(`\n${options[1]}`));
    await field("Your answer").fill("Yen");
    await field("Your answer").press("Enter");
    await card.getByText("Any more?").waitFor();
    await ui.click("Let Tally Decide");
    await ui.finished();
    assert.match(lastResult(), /Decide for yourself/);
    for (const text of ["Which currency?", "You answered: Yen", "Left to the model to decide."])
      await ui.log.getByText(text, { exact: true }).waitFor();
    await ui.screenshot("answered", ["light"]);
  });

  it("sends an edited plan back, and stays in plan mode", async () => {
    await field("Message").fill("/pla");
    await ui.chat.getByRole("option", { name: /^\/plan/ }).waitFor();
    await planSwitch(false).click();
    await planSwitch(true).waitFor();
    const phases = Array.from({ length: MAX_PHASES }, (_, index) => ({ title: `Step ${index}` }));
    await ui.send("Mend the tax.", [call("plan", { goal: "Mend it", phases }), "I will think again."]);
    await ui.statusBar.getByText("has a plan to review").waitFor();
    await field("Goal").fill("No tax on nothing");
    assert.ok(await ui.chat.getByRole("button", { name: "Add a phase" }).isDisabled());
    const [note, message] = [
      await field("Note, or what to change").boundingBox(),
      await field("Message").boundingBox(),
    ];
    assert.ok(note.y + note.height < message.y && message.y + message.height < ui.page.viewportSize().height);
    await ui.screenshot("long-plan", ["light"]);
    await field("Note, or what to change").fill("Fewer phases");
    await ui.click("Keep Planning");
    await ui.finished();
    assert.match(lastResult(), /Fewer phases\n.*\nGoal: No tax on nothing/);
    await ui.log.getByText("Sent in plan mode").waitFor();
    await ui.log.getByText("You sent it back: Fewer phases").waitFor();
    await planSwitch(true).waitFor();
  });

  andThen("makes the plan live as it was edited, and lets the task write", async () => {
    await ui.send("Again.", [PLAN, write("notes.md", "Tax.\n"), { stalls: true }]);
    await field("Title of phase 3").fill("Reproduce it ");
    await ui.chat.getByText("Phases 1 and 3 have the same title.").waitFor();
    assert.ok(await ui.chat.getByRole("button", { name: "Approve Plan" }).isDisabled());
    await check("plan", "dark");
    await ui.click("Remove phase 3");
    await ui.click("Add a phase");
    await field("Title of phase 3").and(ui.chat.locator(":focus")).fill("Read the rules");
    await ui.click("Move phase 3 up");
    await ui.log.evaluate((log) => log.scrollTo(0, 0));
    await field("Verify command of phase 3").fill("node --test");
    // It is typed with the switch on, and must not take the task back to planning.
    await field("Message").fill("Keep it short.");
    await field("Message").press("Enter");
    await ui.chat.getByText("Goes at the next turn").waitFor();
    await ui.click("Approve Plan");

    await planSwitch(false).waitFor();
    await ui.tree.getByRole("treeitem", { name: /Read the rules/ }).waitFor();
    await until(() => ui.server.script.length === 0);
    assert.ok(existsSync(join(folder, "notes.md")));
    assert.match(
      ui.server.requests.at(-1).raw,
      /2\. Read the rules\\n3\. Mend the tax\\n {3}verify: node --test/,
    );
    await ui.click("Stop");
    await ui.finished();
  });

  andThen("sets the switch as it was for a message that is edited", async () => {
    await ui.log
      .locator(".user", { hasText: "Again." })
      .getByRole("button", { name: "Edit and run again" })
      .press("Enter");
    await planSwitch(true).waitFor();
    await ui.click("Cancel");
    await planSwitch(false).waitFor();
  });

  it("shows each subagent as one card, with its question, what it did and what it claims", async () => {
    await ui.command("Tally: New Chat");
    await ui.chat.locator(".welcome").waitFor();
    const [find, mend] = ["Find where tax is set.", "Make the tax test pass."];
    await ui.send("Share the work.", [
      calls(delegate(find, "explore"), delegate(mend)),
      ...together({
        [find]: [read("tax.js"), "It is set in `tax.js`."],
        [mend]: [edit("tax.js", "1", "0"), run("npm test"), "All **900** tests pass."],
      }),
      "Both are done.",
    ]);
    const [explorer, worker] = [group("Subagent explore"), group("Subagent general")];
    await group("Run this command?").getByText(`From the subagent general: ${mend}`).waitFor();
    await worker.getByText("The subagent general is waiting for you.").waitFor();
    await worker.getByRole("link", { name: "tax.js" }).waitFor();
    await ui.page.getByRole("treeitem", { name: /^tax\.js/ }).waitFor();
    await check("subagent-asks");

    await worker.getByRole("button", { name: "Inspect this subagent's turns" }).click();
    const inspector = await ui.panel("inspector");
    await inspector.getByRole("heading", { name: mend }).waitFor();
    await inspector.getByText("2 turns", { exact: true }).waitFor();
    await ui.click("Approve");
    await ui.finished();
    await inspector.getByText("3 turns", { exact: true }).waitFor();
    await explorer.getByText("No file changed.").waitFor();
    const part = (name) => worker.getByRole("group", { name });
    assert.match(await part("Observed by Tally").innerText(), /Changed: tax\.js\s+npm test 2 passed$/);
    await part("Its own report, not verified").getByText("All 900 tests pass.").waitFor();
    await check("subagent-done", "dark");
  });

  andThen("opens a subagent's calls, its check's output on the receipt, and its audit", async () => {
    const receipt = ui.log.getByRole("region", { name: "Receipt" });
    await receipt.getByRole("button", { name: "npm test" }).click();
    await receipt.getByText(/pass 2/).waitFor();
    await group("Subagent general").locator("summary").click();
    await group("Subagent general").locator(".step", { hasText: "npm test" }).waitFor();
    await group("Subagent explore").getByRole("button", { name: "Audit this subagent's status" }).click();
    await (await ui.panel("audit")).getByRole("heading", { name: "Find where tax is set." }).waitFor();
    await check("subagent-open");
  });

  andThen("exports the subagents' transcripts beside the chat's", async () => {
    const exported = scratchFolder();
    await ui.command("Tally: Export Chat");
    await ui.pick("for the inspector");
    await ui.choosePath("Export Chat as Transcript", join(exported, "chat.jsonl"));
    await ui.toast("transcripts are in chat.subagents").waitFor();
    assert.equal(readdirSync(join(exported, "chat.subagents")).length, 2);
    await ui.command("Notifications: Clear All Notifications");
  });

  it("shows the whole address of a page before it is fetched, and what redirected to it", async () => {
    const target = `${ui.server.url}/docs/rates?country=JP&kind=consumption`;
    const moved = createServer((_, response) => response.writeHead(302, { location: target }).end());
    await once(moved.listen(0, "127.0.0.1"), "listening");
    onCleanup(() => void moved.close().closeAllConnections());
    const url = `http://127.0.0.1:${moved.address().port}/rates`;
    const cardFor = (address) => group(`Fetch a page from ${new URL(address).host}?`);

    await ui.send("Look up the rate.", [call("web_fetch", { url }), "Not fetched."]);
    await cardFor(url).getByText(url, { exact: true }).waitFor();
    await ui.log.locator("summary", { hasText: url }).getByText("Fetch").waitFor();
    await ui.click("Approve");
    await cardFor(target).getByText(target, { exact: true }).waitFor();
    await cardFor(target).getByText(`Redirected from ${url}`).waitFor();
    await check("fetch");
    await ui.click("Reject");
    await ui.finished();
    assert.match(lastResult(), /declined/);
  });
});
