import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CART_TASK } from "../support/cart-task";
import { call, run, write } from "../support/model-server";
import { andThen } from "../support/recovery";
import { cleanUp, copyExample, until } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

const ALL_THEMES = ["light", "dark", "contrast"];

describe("the inspector and the audit in the installed extension", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder, inspector, audit, transcript;
  const button = (frame, name) => frame.getByRole("button", { name, exact: typeof name === "string" });
  const turnShown = (frame, turn) =>
    frame.getByRole("heading", { name: `Turn ${turn}`, exact: true }).waitFor();
  const pickTurn = async (frame, turn) => {
    await frame.locator(`#turn-${turn}`).click();
    await turnShown(frame, turn);
  };
  const tab = (name) => ui.page.locator(".tabs-container").getByRole("tab", { name });
  const openFile = async (name, text) => {
    writeFileSync(join(folder, name), text);
    await button(audit, "Open a transcript").click();
    await ui.choosePath("Open a transcript", join(folder, name));
  };

  before(async () => {
    folder = copyExample("cart");
    ui = await openTally({ folder, settings: { "tally.approvalMode": "all" } });
    await ui.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  });
  after(cleanUp);

  it("opens from the palette, follows a running task, and stays on a turn that is picked", async () => {
    await ui.command("Tally: Open Status Inspector");
    inspector = await ui.panel("inspector");
    await inspector.getByText("Turns appear here").waitFor();
    let release;
    const steps = CART_TASK.map((step, index) => ({
      ...(typeof step === "string" ? { text: step } : step),
      // Reports a cache that holds, but for the fifth turn.
      usage: {
        input_tokens: 300,
        cache_read_input_tokens: index === 0 || index === 4 ? 0 : 1800 + 300 * index,
        cache_creation_input_tokens: index === 0 ? 1800 : index === 4 ? 3000 : 0,
      },
      stalls: index === 2 && new Promise((resolve) => (release = resolve)),
    }));
    await ui.send("Fix the failing test.", steps);
    await turnShown(inspector, 3);
    await pickTurn(inspector, 2);
    release();
    await ui.finished();
    await inspector.locator("#turn-6").waitFor();
    await turnShown(inspector, 2);
    await inspector.getByLabel("Follow").check();
    await turnShown(inspector, 6);
    transcript = ui.transcript();
  });

  andThen("moves through the turns by keyboard, marking what changed and judging the cache", async () => {
    const timeline = inspector.getByRole("listbox");
    await timeline.press("ArrowUp");
    await turnShown(inspector, 5);
    await inspector.getByText(/The server reused only 0 of about 3000 tokens/).waitFor();
    await timeline.press("Home");
    await turnShown(inspector, 1);
    assert.equal(await inspector.locator("mark").count(), 0);
    for (const turn of [2, 3, 4]) {
      await timeline.press("ArrowDown");
      await turnShown(inspector, turn);
      assert.equal(await inspector.locator("pre.block").textContent(), ui.server.requests[turn - 1].block);
    }
    assert.deepEqual(
      await button(inspector, /^tool_calls/)
        .locator("mark")
        .allTextContents(),
      ["7", ", edit_file 1"],
    );
    assert.equal(await button(inspector, /^plan/).locator("mark").count(), 0);
    await inspector.getByText("the model binds its thinking to the prefix").waitFor();
    await inspector.getByText("It held.").waitFor();
    assert.deepEqual((await inspector.locator(".figures dd").allTextContents()).slice(0, 4), [
      "3,000",
      "2,700",
      "20",
      "unknown",
    ]);
  });

  andThen("copies the block exactly", async () => {
    await button(inspector, "Copy").click();
    await until(
      async () => (await ui.page.evaluate("navigator.clipboard.readText()")) === ui.server.requests[3].block,
    );
  });

  andThen("shows where a value came from", async () => {
    const sources = inspector.getByRole("group", { name: "Where it came from" });
    await button(inspector, /^tool_calls/).press("Enter");
    await until(async () => (await sources.getByRole("listitem").count()) === 7);
    await ui.screenshot("sources", ALL_THEMES);
    await button(sources, "failed 1").click();
    await until(async () => (await sources.getByRole("listitem").count()) === 1);
    await sources
      .locator("summary", { hasText: "run_command npm test [error: command_failed; exit 1" })
      .waitFor();
    await button(inspector, /^workspace/).click();
    await sources.getByText("observed: workspace").waitFor();
    await button(inspector, /^workspace/).click();
  });

  andThen("opens the whole request read-only, and beside the one before", async () => {
    await button(inspector, "Open request").click();
    await tab("Turn 4 request (hash verified).json").waitFor();
    const editor = ui.page.locator(".editor-instance .view-lines").first();
    await editor.getByText("claude-sonnet-5-6").click();
    await ui.page.keyboard.type("x");
    await ui.page.getByText("Cannot edit in read-only editor").first().waitFor();
    await ui.command("View: Close Editor");
    await button(inspector, "Compare with previous turn").click();
    await tab(/Turn 3 request.*Turn 4 request/).waitFor();
    await ui.page.locator(".monaco-diff-editor").waitFor();
    await ui.command("View: Close Editor");
  });

  andThen(
    "asks again as it was, edited and without the block, running nothing and logging nothing",
    async () => {
      const [stored, original] = [readFileSync(transcript), ui.server.requests[3]];
      const again = async (name, title, step, text) => {
        ui.server.script.push(step);
        await button(inspector, name).click();
        await inspector.getByRole("article", { name: title }).getByText(text).waitFor();
        return ui.server.requests.at(-1);
      };
      assert.equal(
        (await again("As it was", "As it was", run("touch made"), "touch made")).raw,
        original.raw,
      );
      await button(inspector, "Edit the block…").click();
      const edited = original.block.replace("failed (exit 1)", "passed");
      await inspector.getByLabel("Edited block").fill(edited);
      assert.equal((await again("Ask with this block", "Edited", "All done.", "All done.")).block, edited);
      const without = await again(
        "Without the block",
        "Left out",
        "<b>Where</b> was I?",
        "<b>Where</b> was I?",
      );
      assert.deepEqual(without.body.messages, original.body.messages.slice(0, -1));
      assert.deepEqual(readFileSync(transcript), stored);
      assert.ok(!existsSync(join(folder, "made")));
      await inspector.getByRole("article", { name: "Left out" }).scrollIntoViewIfNeeded();
      await ui.screenshot("ask-again", ALL_THEMES);
    },
  );

  andThen("keeps an edited block when another turn is shown in between", async () => {
    await inspector.getByLabel("Edited block").fill("My own words");
    await pickTurn(inspector, 2);
    await pickTurn(inspector, 4);
    assert.equal(await inspector.getByLabel("Edited block").inputValue(), "My own words");
  });

  andThen("sets each value beside its recount", async () => {
    await button(inspector, "Audit").click();
    audit = await ui.panel("audit");
    await turnShown(audit, 4);
    await audit.getByText("No drift").waitFor();
    assert.equal(await audit.locator(".accuracy").textContent(), "100%");
    const cells = (key) => audit.getByRole("row", { name: key }).getByRole("cell").allTextContents();
    const [computed, recounted, sent, verdict] = await cells(/^todos/);
    assert.match(computed, /^1\/3 completed/);
    assert.deepEqual([recounted, sent, verdict.trim()], [computed, "as computed", "match"]);
    assert.equal((await cells(/^time/))[3].trim(), "observed");
    await ui.screenshot("audit", ALL_THEMES);
  });

  andThen("catches the drill's miscount, in a copy", async () => {
    const stored = readFileSync(transcript);
    await button(audit, "Drill").click();
    await audit.getByText("The audit caught it.").waitFor();
    await audit.getByText("Drift in 1 turn").waitFor();
    await audit.getByLabel("Drift only").check();
    await until(async () => (await audit.getByRole("option").count()) === 1);
    await until(async () => (await audit.locator("tbody tr:not(.behind)").count()) === 1);
    assert.ok((await audit.locator("tr.drift mark").count()) >= 2);
    await ui.screenshot("drill", ALL_THEMES);
    await button(audit, "End drill").click();
    await audit.getByText("No turn has drift.").waitFor();
    await audit.getByLabel("Drift only").uncheck();
    assert.deepEqual(readFileSync(transcript), stored);
  });

  andThen("fits half an editor without scrolling sideways", async () => {
    await ui.page.setViewportSize({ width: 1000, height: 800 });
    await until(() => audit.evaluate("innerWidth < 500"));
    await ui.screenshot("narrow");
    const overflows = await audit
      .locator("header, .top, main")
      .evaluateAll((parts) => parts.map((part) => part.scrollWidth - part.clientWidth));
    await ui.page.setViewportSize({ width: 1280, height: 800 });
    assert.deepEqual(overflows, [0, 0, 0]);
  });

  andThen("exports its report", async () => {
    await button(audit, "Export").click();
    const offered = await until(async () =>
      /.*tally-audit\.json$/.exec(await ui.page.locator(".quick-input-box input").inputValue()),
    );
    assert.ok(!offered[0].startsWith(folder), offered[0]);
    await ui.choosePath("Export the audit", join(folder, "report.json"));
    const text = await until(
      () => existsSync(join(folder, "report.json")) && readFileSync(join(folder, "report.json"), "utf8"),
    );
    const { clean, turns } = JSON.parse(text);
    assert.deepEqual({ clean, turns }, { clean: true, turns: 6 });
  });

  andThen(
    "shows an edited file's drift, linked to the lines behind it, and keeps its text as text",
    async () => {
      const edited = readFileSync(transcript, "utf8").replace(
        "tool_calls: 7 (",
        "tool_calls: 5 <img src=x> (",
      );
      await openFile("edited.jsonl", edited);
      await audit.getByText("Read-only file").waitFor();
      await audit.getByText("3 of 6 requests match their hash").waitFor();
      await pickTurn(audit, 4);
      await audit.locator("tr.drift", { hasText: "5 <img src=x>" }).waitFor();
      assert.equal(await audit.locator("img").count(), 0);
      await ui.screenshot("edited");
      await button(audit, /^line \d+$/)
        .first()
        .click();
      await tab(/^Line \d+\.json/).waitFor();
      await ui.command("View: Close Editor");
    },
  );

  for (const [name, spoil, problem, turns] of [
    [
      "damaged",
      (text) => text.replace(/\{"type":"request","seq":(\d+),"at":\d+,"turn":3/, "{oops"),
      /^Line \d+: the line is not valid JSON/,
      2,
    ],
    ["truncated", (text) => text.slice(0, -20), /^Line \d+: the last line is cut short/, 6],
    [
      "newer",
      (text) => `${text}{"type":"chat","seq":${text.split("\n").length - 1},"at":0,"version":9}\n`,
      /^Line \d+: format version 9 needs a newer Tally/,
      6,
    ],
    [
      "reworded",
      (text) => text.replace("Nothing else calls", "Everything calls"),
      /^Line \d+: hash mismatch/,
      6,
    ],
  ]) {
    andThen(`opens a ${name} transcript as far as it is valid, and leaves it alone`, async () => {
      const text = spoil(readFileSync(transcript, "utf8"));
      await openFile(`${name}.jsonl`, text);
      await audit.getByText(problem).waitFor();
      await audit.getByText("No drift before the damage").waitFor();
      assert.equal(await audit.getByRole("option").count(), turns);
      assert.equal(readFileSync(join(folder, `${name}.jsonl`), "utf8"), text);
    });
  }

  andThen("warns in the chat and the status bar when a value fails its live recount", async () => {
    await ui.send("One more thing.", [
      call("write_todos", { todos: [{ content: "Tidy", status: "completed" }] }),
      "Tidied.",
    ]);
    await ui.finished();
    await ui.command("Tally: New Chat");
    await ui.chat.getByText("Describe a task.").waitFor();
    // The facts feed the gauges and not the recount, so this is what a miscounting gauge looks like.
    writeFileSync(
      transcript,
      readFileSync(transcript, "utf8").replace(
        '"title":"Tidy","status":"completed"',
        '"title":"Tidy","status":"pending"',
      ),
    );
    await ui.command("Tally: Open Earlier Chat");
    await ui.pick("Fix the failing test.");
    await ui.chat.getByText("Tidied.").waitFor();
    await ui.send("And now?", [call("find_files", { pattern: "*.js" }), "Nothing more."]);
    await ui.finished();
    assert.match(ui.server.requests.at(-1).block, /^todos: unknown$/m);
    await ui.chat.getByText("Failed its recount and was sent as “unknown”: todos.").first().waitFor();
    await ui.statusBar.getByText("drift in 2 turns").click();
    await audit.locator("tr.withheld", { hasText: "unknown" }).waitFor();
    await ui.screenshot("withheld");
  });

  andThen("shows names without escapes, and the exact block on request", async () => {
    const [title, file] = ['Fix <b> in "a"', "a<b.txt"];
    await ui.command("Tally: New Chat");
    await ui.chat.getByText("Describe a task.").waitFor();
    await ui.send("Odd names.", [
      call("write_todos", { todos: [{ content: title, status: "in_progress" }] }),
      write(file, 'say "x"\nbye\n'),
      call("write_todos", { todos: [{ content: title, status: "completed" }] }),
      "Done.",
    ]);
    await ui.finished();
    const { block } = ui.server.requests.at(-2);
    assert.match(block, /\\u003cb>/);
    const assertShows = async (part, text) => {
      await part.getByText(text).first().waitFor({ state: "attached" });
      assert.doesNotMatch(await part.textContent(), /\\(u003c|"|n)/);
    };

    await ui.command("Tally: Open Status Audit");
    await pickTurn(audit, 3);
    await assertShows(audit.locator("main"), title);
    await button(audit, "Inspect").click();
    inspector = await ui.panel("inspector");
    await turnShown(inspector, 3);
    await button(inspector, /^tool_calls/).click();
    await assertShows(inspector.locator("main"), `wrote "${file}"`);
    await assertShows(inspector.locator("pre.block"), title);
    await ui.screenshot("readable", ["light"]);
    await inspector.getByLabel("Exact text").check();
    assert.equal(await inspector.locator("pre.block").textContent(), block);

    await inspector.getByRole("tab", { name: "Context" }).click();
    await inspector.getByRole("searchbox").fill("old_text");
    await inspector.getByText("The request of turn 3 held this text.").waitFor();
    await button(inspector, "The tool edit_file").waitFor();
    await ui.screenshot("tool-search", ["light"]);

    await ui.command("Tally: Rewind");
    await ui.pick("Odd names.");
    await assertShows(ui.dialog, `"${file}"`);
    await ui.dialog.getByRole("button", { name: "Cancel" }).click();
  });
});
