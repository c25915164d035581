import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { writeLongChat } from "../../bench/long-chat";
import { assertAccessible } from "../support/axe";
import { call, calls, run } from "../support/model-server";
import { andThen } from "../support/recovery";
import { cleanUp, copyExample, scratchFolder, until } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

const CODE = 'export function total(lines) {\n  // Round each line.\n  return sum(lines, "cents", 100);\n}';
const REPLY = `## Rounding

The total in src/cart.js:4 was rounded **once**; \`src/gone.js:2\` does not exist. See [the tax](src/tax.js#L2), \`package.json\` and https://example.com/rounding.

\`\`\`js
${CODE}
\`\`\`

| Case | Cents |
| --- | ---: |
| before | 1999 |

> <img src=x> [go](command:tally.newChat)`;

describe("reading the chat", function () {
  this.timeout(3 * UI_TIMEOUT_MS);
  let ui, folder;
  const card = (text) => ui.log.locator(".call", { hasText: text }).last();
  const button = (name) => ui.chat.getByRole("button", { name, exact: true });
  const clipboard = () => ui.page.evaluate("navigator.clipboard.readText()");
  const selected = () => ui.log.evaluate(() => String(getSelection()));
  const fromEnd = () => ui.log.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight);
  const scrollTo = (top) => ui.log.evaluate((box, y) => box.scrollTo(0, y), top);
  const focusedRow = (position) => ui.log.locator(`article[aria-posinset="${position}"]:focus`).waitFor();
  const press = (key) => ui.page.keyboard.press(key);
  /** A reply that the test writes token by token. */
  async function stream(prompt, more = {}) {
    const tokens = new PassThrough({ objectMode: true });
    await ui.send(prompt, [{ tokens, ...more }]);
    return tokens;
  }

  before(async () => {
    // Opened by a link, as any folder in /tmp is on macOS.
    folder = join(scratchFolder({}), "linked");
    symlinkSync(copyExample("cart"), folder, "junction");
    ui = await openTally({
      folder,
      settings: {
        "tally.approvalMode": "edits",
        "editor.accessibilitySupport": "on",
        "files.readonlyInclude": { "**/package.json": true },
      },
    });
    await ui.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  });
  after(cleanUp);

  it("folds thinking and results, and shows a short diff and any tool's arguments", async () => {
    await ui.send("Why is the total off?", [
      {
        thinking: `${"The cart comes first. ".repeat(15)}Then the tax.`,
        calls: [call("read_file", { path: "src/cart.js" })],
      },
      calls(
        call("edit_file", { path: "src/cart.js", old_text: "return cents", new_text: "return 0 + cents" }),
        call("mcp__tracker__find_issues", { query: "<b>rounding</b>", labels: ["bug"] }),
      ),
      REPLY,
    ]);
    await ui.finished();
    assert.match(await card(/^Edit/).locator(".added").textContent(), /return 0 \+ cents/);
    assert.doesNotMatch(await ui.log.textContent(), /Then the tax|\[ok/);
    await card("find_issues").locator("summary").click();
    await card("find_issues").getByRole("definition").getByText("<b>rounding</b>").waitFor();
    await ui.log.getByText("Thinking").first().click();
    await ui.log.getByText("Then the tax.").waitFor();
  });

  andThen("fits a narrow view and a wide one", async () => {
    for (const width of [960, 280]) {
      await ui.resizeChat(width);
      await scrollTo(0);
      await ui.screenshot(`start-${width}`, ["light"]);
      await scrollTo(1e6);
      await ui.screenshot(`end-${width}`, ["dark", "contrast"]);
      assert.equal(await ui.log.evaluate((box) => box.scrollWidth - box.clientWidth), 0);
    }
  });

  andThen("colours code, copies it and the reply, and keeps markup as text", async () => {
    await ui.log.locator(".hljs-keyword", { hasText: "export" }).waitFor();
    assert.equal(await ui.log.locator('img, b, a:not([href^="https://example.com/"])').count(), 0);
    await ui.click("Copy code");
    await until(async () => (await clipboard()) === CODE);
    await ui.click("Copy reply");
    await until(async () => (await clipboard()) === REPLY);
  });

  andThen("links the files that exist, opens them at their line, and inserts code there", async () => {
    const links = ui.log.locator(".turn").last().getByRole("link");
    await until(async () => (await links.count()) === 4);
    assert.deepEqual(await links.allTextContents(), [
      "src/cart.js:4",
      "the tax",
      "package.json",
      "https://example.com/rounding",
    ]);
    await ui.click("Insert at the cursor");
    await ui.toast("put the cursor where the code should go").waitFor();
    await card(/^Edit/).getByRole("button", { name: "Open the file" }).press("Enter");
    await ui.page.getByRole("tab", { name: /^cart.js/ }).waitFor();
    await links.nth(2).click();
    await ui.page.getByRole("tab", { name: /^package.json/, selected: true }).waitFor();
    await ui.click("Insert at the cursor");
    await ui.toast("this file cannot be changed").waitFor();
    await ui.command("Notifications: Clear All Notifications");
    await links.nth(1).click();
    await ui.page.locator(`.monaco-editor[data-uri$="${folder}/src/tax.js"]`).waitFor();
    await ui.page.getByRole("tab", { name: /^tax.js/, selected: true }).waitFor();
    await ui.statusBar.getByText("Ln 2, Col 1").waitFor();
    await ui.click("Insert at the cursor");
    await ui.page.locator(".view-line", { hasText: /Round.each.line/ }).waitFor();
    // Already, or it would close whatever the user opens next.
    assert.equal(await ui.page.locator('.monaco-editor.focused[data-uri$="tax.js"]').count(), 1);
    await ui.command("View: Revert and Close Editor");
    await ui.page.getByRole("tab", { name: /^tax.js/ }).waitFor({ state: "detached" });
    await ui.command("View: Close All Editors");
  });

  it("has no serious accessibility findings, and nor have the inspector and the audit", async () => {
    await ui.send("Clean up.", [run("rm -r build && touch done"), "Left."]);
    await button("Approve").waitFor();
    const findings = [];
    const check = (page) => assertAccessible(page).catch(({ message }) => findings.push(message));
    await check(ui.chat);
    await ui.click("Reject");
    await ui.finished();
    await ui.command("Tally: Open Status Inspector");
    const inspector = await ui.panel("inspector");
    await inspector.getByRole("button", { name: /^tool_calls/ }).click();
    await inspector.getByRole("button", { name: "Edit the block…" }).click();
    await inspector.getByRole("listitem").first().waitFor();
    await check(inspector);
    await ui.screenshot("inspector-whole", ["light", "dark"]);
    await inspector.getByRole("tab", { name: "Context" }).click();
    await inspector.locator(".records li").first().waitFor();
    await check(inspector);
    await ui.command("View: Close All Editors");
    await ui.command("Tally: Open Status Audit");
    const audit = await ui.panel("audit");
    await audit.getByText("No drift").waitFor();
    await check(audit);
    await audit.getByRole("button", { name: "Drill" }).click();
    await audit.getByText("The audit caught it.").waitFor();
    await audit.locator("tr.behind").waitFor();
    await check(audit);
    await ui.screenshot("audit-whole", ["light", "dark"]);
    await ui.command("View: Close All Editors");
    assert.ok(findings.length === 0, findings.join("\n\n"));
  });

  andThen(
    "keeps a selection while a reply streams, and announces the reply only when it is whole",
    async () => {
      const spoken = ui.log.locator("..").locator('[aria-live="polite"]');
      const tokens = await stream("Say more.");
      tokens.write("Select these");
      await ui.log
        .getByText("Select these")
        .evaluate(({ firstChild }) => getSelection().setBaseAndExtent(firstChild, 7, firstChild, 12));
      tokens.write(" words, **now**.\n\nNext.");
      await ui.log.getByText("Next.").waitFor();
      assert.deepEqual(
        [await selected(), await spoken.textContent()],
        [
          "these",
          "Tally has replied.\nLeft.\nUnverified   1 file changed (+1 −1)\nnpm test     not run; it needs your approval",
        ],
      );
      tokens.end();
      await spoken.getByText("Select these words, now.").waitFor();
      assert.equal(await selected(), "these");
      await ui.finished();
    },
  );

  it("colours code as it streams, with every character once", async () => {
    const tokens = await stream("Write it.");
    const block = () => ui.log.locator(".turn").last().locator("pre");
    tokens.write("```py\nimport os\nx = ");
    await block().locator(".hljs-keyword").waitFor();
    assert.equal(await block().textContent(), "import os\nx = ");
    tokens.end('"<b>"\n```');
    await block().locator(".hljs-string").waitFor();
    assert.equal(await block().textContent(), 'import os\nx = "<b>"');
    await ui.finished();
  });

  it("gives a long block of code its full height and width, and selects it as written", async () => {
    const code = `${"let a = 1;\n".repeat(199)}// ${"wide ".repeat(40)}end`;
    await ui.send("A long one.", [`\`\`\`js\n${code}\n\`\`\``]);
    await ui.finished();
    const block = ui.log.locator(".turn").last().locator("pre");
    await block.locator(".hljs-comment").waitFor();
    await until(() => block.evaluate((box) => box.scrollWidth > 1000));
    assert.equal(await block.evaluate((box) => box.firstChild.getBoundingClientRect().height), 200 * 18);
    await block.evaluate((box) => getSelection().selectAllChildren(box));
    assert.equal((await selected()).trimEnd(), code);
    await block.evaluate(() => getSelection().empty());
  });

  it("draws only the visible rows of a long chat, and reaches each by keyboard", async () => {
    writeLongChat(join(dirname(ui.transcript()), "long.jsonl"), 400);
    await ui.command("Tally: Open Earlier Chat");
    await ui.pick("totals are off by a cent");
    await button("Turn 400 · status").waitFor();
    assert.ok((await ui.log.getByRole("article").count()) < 100);

    await ui.log.getByRole("article").last().press("Home");
    await focusedRow(1);
    await press("Alt+ArrowDown");
    await focusedRow(47);
    const spoken = { name: "You", description: /totals are off by a cent/ };
    await ui.log.getByRole("article", spoken).and(ui.log.locator(":focus")).waitFor();
    for (const position of [46, 45]) {
      await press("ArrowUp");
      await focusedRow(position);
    }
    await press("Enter");
    await ui.log.locator("article:focus .output", { hasText: "[ok" }).waitFor();
    await press("End");
    await ui.log.locator('article[aria-posinset="45"]').waitFor({ state: "detached" });
    await press("Home");
    await press("Alt+ArrowDown");
    await ui.log.locator('article[aria-posinset="45"] .output', { hasText: "[ok" }).waitFor();
    await scrollTo(5000);
    await ui.log.locator('article[aria-posinset="45"]').waitFor({ state: "detached" });
    await press("ArrowDown");
    assert.ok((await ui.log.locator("article:focus").getAttribute("aria-posinset")) > 100);
    await press("Escape");
    await ui.chat.locator("textarea:focus").waitFor();
  });

  andThen("sketches the rows while the view races, and draws them where it comes to rest", async () => {
    const [single, racing] = await ui.log.evaluate(async (box) => {
      const seen = [];
      // The view first comes to rest, and then gets no time to between the two jumps.
      await new Promise((resolve) => setTimeout(resolve, 200));
      for (const top of [15_000, 25_000]) {
        box.scrollTop = top;
        box.dispatchEvent(new Event("scroll"));
        for (let tick = 0; tick < 20; tick++) await undefined;
        seen.push([box.querySelectorAll("article").length, box.querySelector(".sketch").textContent]);
      }
      return seen;
    });
    assert.ok(single[0] > 10 && single[1] === "", String(single));
    assert.ok(racing[0] <= 2, String(racing));
    assert.match(racing[1], /run_command npm test/);
    await ui.log.locator(".sketch:empty").waitFor({ state: "attached" });
    const isRowInView = (box) => {
      const { left, top, width } = box.getBoundingClientRect();
      return !!document.elementFromPoint(left + width / 2, top + 20).closest("article");
    };
    assert.ok(await ui.log.evaluate(isRowInView));
  });

  andThen("posts only what changes in a long chat, and no request", async () => {
    await ui.log.evaluate(() => {
      window.posted = [];
      window.addEventListener("message", ({ data }) => window.posted.push(JSON.stringify(data)));
    });
    await ui.send("Read it again.", [call("read_file", { path: "src/tax.js" }), "It is the same."]);
    await ui.finished();
    await ui.log.getByText("It is the same.").waitFor();
    const posted = await ui.log.evaluate(() => window.posted.join());
    assert.match(posted, /It is the same/);
    assert.doesNotMatch(posted, /reproduce the failure|agent_status|function taxRate/);
    assert.ok(posted.length < 20_000, `${posted.length} characters`);
  });

  andThen("follows only at the end, and keeps a waiting question and its half-typed answer", async () => {
    const tokens = await stream("Go on.", { calls: [run("touch made")] });
    tokens.write("A line.\n\n".repeat(40) + "First part.");
    await ui.log.getByText("First part.").waitFor();
    await until(async () => (await fromEnd()) <= 2);

    await ui.log.evaluate((box) => box.scrollBy(0, -20));
    await button("Go to the end").waitFor();
    const top = () => ui.log.getByText("First part.").evaluate((line) => line.getBoundingClientRect().top);
    const before = await top();
    tokens.write("\n\nA line.".repeat(10) + "\n\nSecond part.");
    await ui.log.getByText("Second part.").waitFor();
    assert.equal(await top(), before);
    await ui.click("Go to the end");
    tokens.end();

    const reason = ui.chat.getByLabel("Note, or reason");
    await reason.fill("Not now");
    await reason.dispatchEvent("keydown", { key: "Enter", isComposing: true });
    await reason.dispatchEvent("keydown", { key: "Enter", keyCode: 229 });
    await scrollTo(0);
    await button("Turn 1 · status").focus();
    await ui.screenshot("question-away");
    await reason.click({ trial: true });
    assert.equal(await reason.inputValue(), "Not now");
    ui.server.script.push("Left.");
    await reason.press("Enter");
    await ui.finished();
    assert.match(ui.server.requests.at(-1).results[0], /saying: Not now/);
    await ui.log.locator("article:focus", { hasText: "touch made" }).waitFor();
  });
});
