import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { assertAccessible } from "../support/axe";
import { call, startModelServer } from "../support/model-server";
import { andThen } from "../support/recovery";
import { cleanUp, copyExample, onCleanup, until } from "../support/scratch";
import { openTally, UI_KEY, UI_TIMEOUT_MS } from "../support/tally-ui";

const GATEWAY_KEY = "made-up-key-of-the-gateway";
const LOCAL_MODEL = "qwen3.5-coder-30b-a3b-instruct";
const ODD_NAME = "$(trash) <b>Odd</b> [name](command:tally.newChat)";
const effort = (...levels) => Object.fromEntries(levels.map((level) => [level, { supported: true }]));

describe("choosing a model, and the meter", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, local, gateway, meter;

  async function serve(models, key = undefined) {
    const server = await startModelServer([], { key, pages: { "/v1/models": { data: models } } });
    onCleanup(server.close);
    return Object.assign(server, { onSideRequest: "OK", host: new URL(server.url).host });
  }
  /** The editor rewrites the file in place, so a read may find only a part of it. */
  const settingsOnce = (holds) =>
    until(() => {
      try {
        const settings = JSON.parse(
          readFileSync(join(ui.workbench.userDataDir, "User/settings.json"), "utf8"),
        );
        return holds(settings) && settings;
      } catch (error) {
        if (!(error instanceof SyntaxError)) throw error;
      }
    });
  const row = (text) => ui.rows.filter({ hasText: text });
  const problem = (text) => ui.page.locator(".quick-input-message", { hasText: text });
  const modelButton = (name = "") => ui.chat.getByRole("button", { name: new RegExp(`^Model: ${name}`) });
  async function task(server, text, steps) {
    server.script.push(...steps);
    await ui.send(text, []);
    await until(() => server.script.length === 0);
    await ui.finished();
    assert.deepEqual(server.rejections, []);
  }

  before(async () => {
    local = await serve([{ id: LOCAL_MODEL, meta: { n_ctx: 32_768 } }]);
    gateway = await serve([{ id: "odd", name: ODD_NAME }], GATEWAY_KEY);
    ui = await openTally({
      folder: copyExample("cart"),
      env: { TALLY_LOCAL_SERVERS: local.url },
      extensions: ["test/support/language-models"],
    });
    ui.server.pages["/v1/models"].data = [
      {
        id: "claude-sonnet-5-6",
        display_name: "Claude Sonnet 5.6",
        capabilities: { effort: effort("low", "high") },
      },
      { id: "claude-opus-5-6", display_name: "Claude Opus 5.6", max_input_tokens: 1_000_000 },
    ];
    meter = ui.chat.locator(".meter");
  });
  after(cleanUp);

  it("shows the meter from the start, and an unknown price as unknown", async () => {
    await meter.getByText("cost –").waitFor();
    const usage = { input_tokens: 1000, cache_read_input_tokens: 3000, output_tokens: 500 };
    await task(ui.server, "Say hello.", [{ text: "Hello.", thinking: "A private thought.", usage }]);
    await meter.getByText("cost unknown").waitFor();
    assert.match(await meter.locator("summary").textContent(), /4\.5k \/ 1M\s+cache 75%/);
    await meter.locator("summary").press("Enter");
    await meter.getByText("The price of claude-sonnet-5-6 is unknown.").waitFor();
  });

  andThen("takes a price, which also covers the turns so far", async () => {
    await ui.click("Set a price…");
    await ui.type("Input price", "1,5");
    await ui.page.locator(".quick-input-message", { hasText: "Give an amount in dollars" }).waitFor();
    await ui.type("Input price", "100");
    await ui.type("Output price", "$200");
    await ui.type("Cached input price", "10");
    await meter.locator("summary").getByText("$0.23").waitFor();
  });

  andThen("pauses at the spend limit, and continues", async () => {
    await ui.click("Set a spend limit…");
    await ui.type("Spend limit", "0.40");
    await meter.getByText("$0.23 of $0.40 used").waitFor();
    const read = { calls: [call("read_file", { path: "src/tax.js" })], usage: { input_tokens: 4500 } };
    await task(ui.server, "Read the tax rules.", [read]);
    await ui.chat
      .locator(".end")
      .getByText("Paused at the spend limit of $0.40, with $0.45 spent.")
      .waitFor();
    for (const width of [960, 280]) {
      await ui.resizeChat(width);
      await ui.screenshot(`meter-${width}`, [width === 280 ? "dark" : "light"]);
      assert.equal(await ui.chat.locator("body").evaluate((body) => body.scrollWidth - body.clientWidth), 0);
    }
    await assertAccessible(ui.chat);
    ui.server.script.push("The rules are read.");
    await ui.click("Continue");
    await ui.finished();
    await meter.locator("summary").click();
  });

  andThen("offers the server's own list and efforts, and has looked for no local server", async () => {
    await modelButton().press("Enter");
    await row("Claude Opus 5.6").waitFor();
    await row("Canned Agent").waitFor();
    assert.equal(await row("Canned Talker").count(), 0);
    assert.equal(await row("Hosted Agent").count(), 0);
    await ui.page.locator(".quick-input-list .focused", { hasText: "Claude Sonnet 5.6" }).waitFor();
    await ui.pick("Thinking effort");
    await row("the model decides").waitFor();
    assert.deepEqual([await row("low").count(), await row("medium").count()], [1, 0]);
    await ui.pick("high");
    await modelButton(".*with high effort").waitFor();
    await task(ui.server, "Think hard.", ["Thought."]);
    assert.deepEqual(ui.server.requests.at(-1).body.output_config, { effort: "high" });
    assert.deepEqual(local.lookups, []);
  });

  andThen(
    "finds a local server when asked to connect, and goes on there with neither key nor effort",
    async () => {
      await modelButton().click();
      await ui.pick("Connect to a server");
      await row(`running at ${local.host}`).waitFor();
      await ui.screenshot("connect", ["light"]);
      await ui.pick(`running at ${local.host}`);
      await ui.pick(LOCAL_MODEL);
      await modelButton(`${LOCAL_MODEL} on ${local.host}/v1$`).waitFor();
      await task(local, "Go on.", ["Local here."]);
      const { raw, body } = local.requests.at(-1);
      assert.match(raw, /Say hello\.[^]*The rules are read\./);
      assert.doesNotMatch(raw, /A private thought/);
      assert.equal(body.reasoning_effort, undefined);
      assert.ok(!JSON.stringify(local.requests).includes(UI_KEY));
      await meter.locator("summary").getByText("/ 32.8k").waitFor();
      await meter.locator("summary").getByText("+ unknown").waitFor();
      await meter.getByRole("img", { name: "The spend limit cannot be enforced" }).waitFor();
      await ui.command("Notifications: Clear All Notifications");
      await ui.screenshot("local-280", ["light"]);
    },
  );

  andThen("asks again for a key that fails, and sends each key only to its own server", async () => {
    await ui.command("Tally: Connect to a Server");
    await ui.pick("Another server, OpenAI-compatible");
    await ui.type("Base URL", gateway.url);
    await ui.pick("No, it is for another server");
    await ui.type("API key", "");
    await problem("needs a key").waitFor();
    await ui.type("API key", "a-mistyped-key-0123456789");
    await problem("rejected the key").waitFor();
    await ui.page.keyboard.press("Escape");
    await ui.command("Tally: Set API Key");
    await ui.page
      .locator(".quick-input-list .focused", { hasText: `${gateway.host}/v1being set up` })
      .waitFor();
    await ui.screenshot("which-server", ["light"]);
    await ui.pick("being set up");
    await ui.type(`API key for ${gateway.host}`, GATEWAY_KEY);
    await ui.pick("<b>Odd</b>");
    await modelButton("odd").waitFor();
    await task(gateway, "And here?", ["Gateway here."]);

    for (const [server, model, key] of [
      [local, LOCAL_MODEL, "no-key"],
      [ui.server, "claude-sonnet-5-6", UI_KEY],
    ]) {
      await modelButton().click();
      // It was not sent the environment's key while another server was in use.
      await row(`${new URL(ui.server.url).host}gave no list of models`).waitFor();
      await ui.pick(model);
      if (key === UI_KEY) await ui.pick("Yes, send it");
      await modelButton(model).waitFor();
      await task(server, "Once more.", ["Again."]);
      const sent = new Set(server.requests.map(({ headers }) => headers.authorization));
      assert.deepEqual([...sent], [`Bearer ${key}`]);
    }
    const saved = await settingsOnce((settings) => settings["tally.servers"].length === 3);
    assert.doesNotMatch(JSON.stringify(saved), /made-up-key/);
  });

  andThen(
    "does not put the environment's key in the place of a removed one, and replaces the key of a server not in use",
    async () => {
      await ui.send("/model odd", []);
      await row("<b>Odd</b>").waitFor();
      assert.equal(await row(LOCAL_MODEL).count(), 0);
      await ui.pick("<b>Odd</b>");
      await modelButton("odd").waitFor();
      await until(async () => (await ui.chat.getByLabel("Message").inputValue()) === "");
      await ui.command("Notifications: Clear All Notifications");
      await ui.command("Tally: Remove API Key");
      await ui.toast("Removed the key").waitFor();
      await ui.send("Anyone?", []);
      await ui.chat
        .locator(".end")
        .getByText(/needs a key/)
        .waitFor();

      await modelButton().click();
      await ui.pick("claude-sonnet-5-6");
      await ui.pick("Yes, send it");
      await modelButton("claude-sonnet-5-6").waitFor();
      const before = gateway.requests.length;
      await ui.command("Tally: Set API Key");
      await row("in use").waitFor();
      await ui.pick(gateway.host);
      await ui.type(`API key for ${gateway.host}`, GATEWAY_KEY);
      await until(() => gateway.requests.length === before + 1);
      await modelButton("claude-sonnet-5-6").waitFor();
    },
  );

  andThen("moves no row when a list arrives late, as a click would then choose another", async () => {
    const pages = ui.server.pages;
    const list = pages["/v1/models"];
    let answer;
    const answered = new Promise((resolve) => (answer = resolve));
    pages["/v1/models"] = () => answered;
    const labels = () => ui.rows.locator(".label-name").allTextContents();
    await modelButton().click();
    for (const text of ["<b>Odd</b>", /qwen.*k tokens/, "Canned Agent"]) await row(text).waitFor();
    const before = await labels();
    answer(list);
    await row("Claude Opus 5.6").waitFor();
    const renamed = before.map((label) => label.replace("claude-sonnet-5-6", "Claude Sonnet 5.6"));
    assert.deepEqual((await labels()).slice(0, -1), renamed);
    await ui.page.keyboard.press("Escape");
  });

  andThen("shows a model's name as text, and can forget a server that no longer answers", async () => {
    await local.close();
    await ui.command("Notifications: Clear All Notifications");
    await modelButton().click();
    await row("<b>Odd</b>").waitFor();
    assert.equal(await row("Odd").locator(".codicon-trash, b").count(), 0);
    await row("gave no list of models").waitFor();
    await row("Canned Agent").waitFor();
    await ui.screenshot("picker", ["light"]);
    await ui.pick("gave no list of models");
    await ui.pick("Forget this server");
    await settingsOnce((settings) => settings["tally.servers"].length === 2);
  });

  andThen("goes on with a model of the editor's, whose turn the inspector and the audit verify", async () => {
    await modelButton().click();
    await ui.pick("Canned Agent");
    await modelButton("canned/agent").waitFor();
    await ui.send("And you?", []);
    await ui.chat.getByText("The editor's model answers.").first().waitFor();
    await ui.finished();
    await meter
      .locator("summary")
      .getByText(/^≈.* \/ 64k$/)
      .waitFor();
    await ui.command("Tally: Open Status Inspector");
    const inspector = await ui.panel("inspector");
    await inspector.getByText("Tokens in (estimate)").waitFor();
    await inspector.getByText("Matches its logged hash").waitFor();
    await ui.screenshot("editor-model", ["light"]);
    await inspector.getByRole("button", { name: "Audit" }).click();
    await (await ui.panel("audit")).getByText("No drift").waitFor();
  });

  andThen("changes the approval mode from the keyboard, and gives the focus back", async () => {
    await ui.chat.getByRole("button", { name: "Approval mode: ask" }).press("Enter");
    await ui.page.locator(".quick-input-list .focused", { hasText: "Edits ask." }).waitFor();
    await ui.screenshot("approval-mode", ["light"]);
    await ui.page.keyboard.press("ArrowDown");
    await ui.page.keyboard.press("Enter");
    await ui.chat.getByRole("button", { name: "Approval mode: edits" }).waitFor();
    await until(ui.isFocusInComposer);
    await settingsOnce((settings) => settings["tally.approvalMode"] === "edits");
    await assertAccessible(ui.chat, ["light"]);
  });

  it("leaves a list open that was asked for while another was", async () => {
    await modelButton().click();
    await row("Connect to a server").waitFor();
    // With no click the focus stays in the first list, which then closes only as the second opens.
    await ui.chat.getByRole("button", { name: /^Approval mode/ }).dispatchEvent("click");
    await row("Edits ask.").waitFor();
    await ui.page.keyboard.type("it is still open", { delay: 100 });
    assert.match(await ui.page.locator(".quick-input-box input").inputValue(), /open$/);
    await ui.page.keyboard.press("Escape");
    await until(ui.isFocusInComposer);
  });
});
