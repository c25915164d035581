import assert from "node:assert/strict";
import { PAGES, readPage, RULE, WINDOW } from "../support/long-chats";
import { call } from "../support/model-server";
import { andThen } from "../support/recovery";
import { cleanUp, scratchFolder, until } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

const talk = (count) =>
  Array.from({ length: count }, (_, n) => ({
    thinking: "Next page.",
    text: `Page ${n} is next. ${"It reads like the last. ".repeat(25)}`,
    calls: [readPage(n), readPage(n + 20)],
  }));

describe("a long chat in the installed extension", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui;
  const opening = () => ui.server.requests.at(-1).body.messages[0].content[0].text;

  before(async () => {
    const folder = scratchFolder({ ...PAGES, "AGENTS.md": "Use tabs." });
    ui = await openTally({ folder, settings: { "tally.modelProfile": { contextWindow: WINDOW } } });
  });
  after(cleanUp);

  it("asks before it remembers, and pins and unpins", async () => {
    await ui.send(RULE, [call("remember", { text: "Prices are in cents.", scope: "chat" }), "Noted."]);
    await ui.chat.locator(".approval", { hasText: "Prices are in cents." }).waitFor();
    await ui.click("Approve");
    await ui.finished();
    assert.match(opening(), /Use tabs[^]*in cents/);
    await ui.click("Unpin");
    await ui.chat.getByText("No longer pinned").waitFor();
    await ui.chat.locator(".user").hover();
    await ui.chat.locator(".user").getByRole("button", { name: "Pin", exact: true }).click();
    await ui.chat.locator(".user").getByText("Pinned for this chat").waitFor();
    await ui.screenshot("pins", ["light"]);
    await ui.send("Go on.", ["Yes."]);
    await ui.finished();
    assert.match(opening(), /without my approval/);
    assert.doesNotMatch(opening(), /in cents/);
  });

  andThen("marks each compaction, and shows the summary of one that is asked for", async () => {
    ui.server.onSideRequest = "Ten pairs of pages were read.";
    await ui.send("Read the pages.", [...talk(10), "All read."]);
    await ui.finished();
    // Only the rows near the view are drawn, so marks cannot be counted.
    await ui.chat.locator(".compaction").first().waitFor();
    const mark = ui.log.getByRole("article").last().locator(".compaction");
    assert.equal(await mark.count(), 0);

    let release;
    ui.server.onSideRequest = {
      text: "All <b>twenty</b> pages were read.",
      stalls: new Promise((resolve) => (release = resolve)),
    };
    await ui.send("/compact the pages", []);
    await ui.chat.getByText("Summarising the earlier turns").waitFor();
    release();
    await mark.locator("summary").click();
    // The page asks for the summary when the mark is opened.
    await mark.locator(".output").waitFor();
    assert.match(
      await mark.innerText(),
      /Compacted from[^]*written by a model[^]*<b>twenty<\/b>[^]*## Last request\nRead the pages/,
    );
    assert.equal(await ui.chat.getByLabel("Message").inputValue(), "");
    await ui.screenshot("compaction", ["dark"]);
  });

  andThen("answers in the Context tab whether the model could see something at a turn", async () => {
    await ui.send("Thanks.", ["Welcome."]);
    await ui.finished();
    await ui.command("Tally: Open Status Inspector");
    const inspector = await ui.panel("inspector");
    await inspector.getByText("It was in your message, ahead of your words.").scrollIntoViewIfNeeded();
    await ui.screenshot("block-ahead", ["light"]);
    const usual = ui.page.viewportSize();
    await ui.page.setViewportSize({ width: 800, height: 600 });
    await until(() =>
      inspector.locator("nav").evaluate((turns) => turns.getBoundingClientRect().width >= innerWidth - 1),
    );
    await ui.screenshot("inspector-small", ["light"]);
    await ui.page.setViewportSize(usual);
    await inspector.getByRole("tab", { name: "Status" }).press("ArrowRight");
    await inspector.locator(".records li", { hasText: "The summary" }).waitFor();
    await inspector.locator(".records li", { hasText: "AGENTS.md" }).waitFor();
    await ui.screenshot("context");
    await inspector.getByLabel("Could the model see this at turn 15?").fill("marker0x");
    await inspector.getByText("turn 15 did not hold this text").waitFor();
    await inspector.locator(".records li", { hasText: /page0\.txt[^]*summarised/ }).waitFor();
    await ui.screenshot("context-search", ["light"]);
    await inspector.locator("#turn-5").click();
    await inspector.getByText("turn 5 held this text").waitFor();
  });

  andThen("says where the block went for a server that is strict about roles", async () => {
    const refusal = { status: 400, message: "Conversation roles must alternate" };
    await ui.send("Once more.", [refusal, call("find_files", { pattern: "*" }), "Done."]);
    await ui.finished();
    await ui.log.getByText("so Tally sent it in another").waitFor();
    await ui.command("View: Close All Editors");
    await ui.command("Tally: Open Status Inspector");
    const place = (await ui.panel("inspector")).getByText("It was at the end of the last tool result");
    await place.scrollIntoViewIfNeeded();
    await ui.screenshot("strict-roles", ["light"]);
  });
});
