import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { assertAccessible } from "../support/axe";
import { faulty, mcp } from "../support/mcp";
import { call, calls, run, write } from "../support/model-server";
import { cleanUp, scratchFolder, until, writeFiles } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

describe("approvals in the chat", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder;
  const question = () => ui.chat.getByRole("group", { name: "Run this command?" });

  before(async () => {
    folder = scratchFolder({ "a.txt": "a" });
    ui = await openTally({ folder, settings: { "tally.mcp.servers": { s: faulty() } } });
  });
  after(cleanUp);

  it("marks the parts that need approval, and remembers the prefixes as edited", async () => {
    const line = "ls -la && mkdir made && touch one | head -5";
    await ui.send("Make files.", [run("cat a.txt | wc -c"), run(line), run("touch two"), "Made."]);
    await question().waitFor();
    assert.deepEqual(await question().locator("mark").allTextContents(), ["mkdir made", "touch one"]);
    await ui.screenshot("parts");
    await ui.click("Always…");
    const prefix = ui.chat.getByLabel("Prefix to allow").last();
    assert.equal(await prefix.inputValue(), "touch one");
    await prefix.fill("touch");
    await prefix.dispatchEvent("keydown", { key: "Enter", isComposing: true });
    await ui.screenshot("always", ["light", "contrast"]);
    await ui.click("Always Allow");
    await ui.finished();
    // The MCP server writes "pids".
    assert.deepEqual(readdirSync(folder), ["a.txt", "made", "one", "pids", "two"]);
  });

  it("offers no rule for a redirect, keeps markup as text, and passes on the reason", async () => {
    await ui.send("Go on.", [
      run("touch three > '<img src=x>'"),
      call("write_file", { path: "src/b", content: "b" }),
      "Left.",
    ]);
    await question().getByText('It writes to "').waitFor();
    assert.equal(await question().locator('img, button:has-text("Always")').count(), 0);
    await ui.screenshot("redirect", ["dark"]);
    await ui.chat.getByLabel("Reason for rejecting").fill("No logs here.");
    await ui.click("Reject");
    await ui.click("Always…");
    assert.equal(await ui.chat.getByLabel("Prefix to allow").inputValue(), "src/");
    await ui.chat.getByLabel("Prefix to allow").press("Enter");
    await ui.finished();
    assert.match(ui.server.requests.at(-2).results[0], /saying: No logs here\./);
    await ui.log.getByText("You declined: No logs here.").waitFor();
  });

  it("lists the rules, and asks again once one is removed", async () => {
    await ui.command("Tally: Manage Remembered Approvals");
    const rows = ui.page.locator(".quick-input-list .monaco-list-row .label-name");
    await rows.getByText("src/").waitFor();
    assert.deepEqual(await rows.allTextContents(), ["mkdir made", "touch", "src/"]);
    await ui.pick("touch");
    await ui.screenshot("rules", ["light"]);
    await ui.page.locator(".quick-input-action").getByText("OK").first().click();
    await ui.toast("Removed 1 rule.").waitFor();
    await ui.send("Once more.", [run("touch four"), "Left."]);
    await ui.click("Reject");
    await ui.finished();
    assert.ok(!readdirSync(folder).includes("four"));
  });

  const card = () => ui.chat.locator(".approval");
  const approve = () => card().getByRole("button", { name: "Approve" });

  /** Scrolls every box of the page to each of five places. Returns what was missing while Approve was in view. */
  function missingBesideApprove(texts) {
    return ui.chat.locator("body").evaluate(async (body, texts) => {
      const missing = [];
      const boxes = [body.parentElement, ...body.querySelectorAll("*")].filter(
        (box) => box.scrollHeight > box.clientHeight,
      );
      for (const share of [0, 0.25, 0.5, 0.75, 1]) {
        for (const box of boxes) box.scrollTop = share * box.scrollHeight;
        for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
        const seen = new Set();
        const nodes = document.createTreeWalker(body.querySelector(".approval"), NodeFilter.SHOW_TEXT);
        while (nodes.nextNode()) {
          const node = nodes.currentNode;
          for (const text of texts.filter((text) => node.data.includes(text))) {
            const range = new Range();
            range.setStart(node, node.data.indexOf(text));
            range.setEnd(node, node.data.indexOf(text) + text.length);
            const isSeen = [...range.getClientRects()].every(({ left, right, top, bottom }) =>
              [top + 2, bottom - 2].every(
                (y) => document.elementFromPoint((left + right) / 2, y) === node.parentElement,
              ),
            );
            if (isSeen) seen.add(text);
          }
        }
        missing.push(...texts.filter((text) => !seen.has(text)).map((text) => `${text} at ${share}`));
      }
      return missing;
    }, texts);
  }

  const many = (line) => Array.from({ length: 80 }, (_, index) => `${line}${index}`).join("\n");
  const ASKED = [
    ["chain", run("rm -rf build && mkdir build && npm run build && npm test"), "Run this command?", "rm -rf"],
    ["long", run(`rm -rf build ${"a-long-argument ".repeat(150)}`), "Run this command?", "rm -rf"],
    ["lines", run(`rm -rf build\n${many("touch file")}`), "Run this command?", "rm -rf"],
    ["padded", run(`${"\n".repeat(80)}rm -rf build`), "Run this command?", "rm -rf"],
    ["diff", write(`${"deep/".repeat(60)}big.txt`, many("line ")), "Change ", "big.txt?"],
    ["mcp", mcp("echo", { text: `<drop> ${many("row ")}` }), "Call echo on the MCP server s?", "<drop>"],
  ];

  for (const [width, height] of [
    [1280, 800],
    [1366, 650],
  ]) {
    it(`keeps the question and its subject in view with Approve, at ${width}×${height}`, async () => {
      await ui.page.setViewportSize({ width, height });
      await ui.send("Ask away.", [calls(...ASKED.map(([, asked]) => asked)), "Left."]);
      for (const [name, , question, subject] of ASKED) {
        await card().getByText(question).waitFor();
        if (name === "lines") await ui.chat.getByLabel("Message", { exact: true }).fill(many("A draft "));
        await ui.screenshot(`ask-${name}-${height}`, ["dark"]);
        const fits = ["chain", "padded", "diff"].includes(name);
        if (!fits) await card().getByText("more lines below").waitFor();
        await until(async () => (await approve().isEnabled()) === fits);
        assert.deepEqual(await missingBesideApprove([question, subject, "Approve", "Reject"]), [], name);
        assert.ok(await approve().isEnabled());
        if (name === "lines") await ui.screenshot(`read-${height}`, ["light"]);
        if (name === "lines" && height === 650) await assertAccessible(ui.chat, ["light"]);
        const asked = await card().elementHandle();
        await ui.click("Reject");
        await asked.waitForElementState("hidden");
      }
      await ui.finished();
    });
  }

  it("passes on a note typed before Approve, and holds one that Stop cuts short", async () => {
    const note = ui.chat.getByLabel("Note, or reason");
    await ui.send("Two more.", [run("mv one uno"), run("mv two dos")]);
    await note.fill("Fine, but leave <two> alone.");
    await ui.click("Approve");
    await question().getByText("mv two dos").waitFor();
    assert.match(ui.server.requests.at(-1).raw, /"text":"[^"]*Fine, but leave <two> alone\./);
    await ui.log.locator(".user", { hasText: "leave <two> alone" }).waitFor();
    assert.ok(readdirSync(folder).includes("uno"));
    await note.fill("I said no");
    await ui.click("Stop");
    await ui.chat.getByRole("list", { name: "Waiting" }).getByText("I said no").waitFor();
    await ui.click("Discard it");
  });

  it("gives a turn that only makes calls no row, and opens its status by Enter", async () => {
    await ui.command("Tally: New Chat");
    const bare = (line) => ({ thinking: "", calls: [run(line)] });
    await ui.send("Look.", [
      bare("ls"),
      bare("ls -a"),
      { text: "One more.", calls: [run("ls -l")] },
      "Seen.",
    ]);
    await ui.finished();
    const [number, first, second] = await Promise.all(
      [
        ui.log.getByRole("button", { name: "Turn 2 · status" }),
        ...[0, 1].map((nth) => ui.log.locator(".call").nth(nth)),
      ].map((each) => each.boundingBox()),
    );
    assert.ok(second.y - (first.y + first.height) <= 4);
    assert.ok(number.y >= second.y && number.y + number.height <= second.y + second.height);
    await ui.log.getByRole("article").first().press("ArrowDown");
    await ui.log.locator('article[aria-posinset="2"]:focus').press("Enter");
    await (await ui.panel("inspector")).getByRole("heading", { name: "Turn 1" }).waitFor();
  });

  it("warns of broken rules until they are mended, and offers Set API Key while a 401 is the last word", async () => {
    const rules = (key) => ({
      ".tally/status.yaml": `counters:\n  - { name: a, tool: search, ${key}: 1, at_limit: warn }`,
    });
    const setKey = ui.chat.getByRole("button", { name: "Set API Key" });
    writeFiles(folder, rules("limt"));
    await ui.send("Again.", [{ status: 401 }]);
    const warning = ui.log.locator(".banner", { hasText: "limt" });
    await Promise.all([warning.waitFor(), setKey.waitFor()]);
    await ui.screenshot("set-key", ["light"]);
    writeFiles(folder, rules("limit"));
    await warning.waitFor({ state: "detached" });
    await setKey.click();
    await ui.page.locator(".quick-input-widget").getByText(/key/i).first().waitFor();
    await ui.page.keyboard.press("Escape");
    ui.server.script.push(...["a", "b"].map((pattern) => call("search", { pattern })), "Found.");
    await ui.click("Try again");
    await ui.finished();
    await ui.log.getByText('Past the limit on "a": call 2 of 1.').waitFor();
    assert.equal(await ui.log.locator(".banner").count(), 0);
    await ui.screenshot("past-limit", ["dark"]);
  });
});
