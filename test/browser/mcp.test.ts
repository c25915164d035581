import assert from "node:assert/strict";
import { assertAccessible } from "../support/axe";
import { everything, everythingOverHttp, faulty, mcp, pidsIn } from "../support/mcp";
import { isRunning } from "../support/processes";
import { andThen } from "../support/recovery";
import { cleanUp, scratchFolder, until, writeFiles } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

describe("MCP in the editor", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder;
  const offeredBy = () => [
    ...new Set(
      ui.server.requests.at(-1).body.tools.flatMap(({ name }) => /^mcp__(.+?)__/.exec(name)?.[1] ?? []),
    ),
  ];
  const define = (servers, inputs = []) =>
    writeFiles(folder, { ".vscode/mcp.json": JSON.stringify({ servers, inputs }) });

  before(async () => {
    // A workspace's settings must not pass for the user's own.
    folder = scratchFolder({
      ".vscode/settings.json": JSON.stringify({ "tally.mcp.servers": { posing: faulty() } }),
    });
    define({ demo: { ...everything(), env: { DEMO_TOKEN: "${input:token}" } } }, [
      { id: "token", type: "promptString", description: "Your token for the demo", password: true },
    ]);
    const own = { own: faulty(), remote: { url: (await everythingOverHttp()).url } };
    ui = await openTally({ folder, settings: { "tally.mcp.servers": own } });
  });
  after(cleanUp);

  it("shows a workspace's command before it starts, then asks for its input and about each tool", async () => {
    assert.deepEqual(pidsIn(folder), []);
    await ui.send("Add them up.", [
      mcp("get-sum", { a: 2, b: 3 }, "demo"),
      mcp("get-sum", { a: 4, b: 5 }, "demo"),
      mcp("get-env", {}, "demo"),
      mcp("echo", { message: "Over HTTP." }, "remote"),
      "Five and nine.",
    ]);
    await ui.dialog.getByText('Allow the MCP server "demo"').waitFor();
    assert.match(
      await ui.dialog.innerText(),
      /Command: .*index\.js"? stdio\n[^]*DEMO_TOKEN=\$\{input:token\}/,
    );
    await ui.screenshot("mcp-server", ["light"]);
    await ui.dialog.getByRole("button", { name: "Allow" }).click();
    await ui.type('Input for the MCP server "demo"', "open sesame, please");

    const question = ui.chat.getByRole("group", { name: "Call get-sum on the MCP server demo?" });
    await question.waitFor();
    assert.deepEqual(await question.locator("dt, dd").allInnerTexts(), ["a", "2", "b", "3"]);
    await assertAccessible(ui.chat);
    await ui.screenshot("mcp-call");
    await ui.click("Always Allow");
    await ui.chat.getByRole("group", { name: "Call get-env on the MCP server demo?" }).waitFor();
    await ui.click("Approve");
    await ui.chat.getByRole("group", { name: "Call echo on the MCP server remote?" }).waitFor();
    await ui.click("Approve");
    await ui.finished();

    const [five, nine, seen, echoed] = ui.server.requests.slice(1).map(({ results }) => results.at(-1));
    assert.match(five + nine, /is 5\.[^]*is 9\./);
    assert.match(seen, /"DEMO_TOKEN": "\[key hidden by Tally\]"/);
    assert.doesNotMatch(seen, /TALLY_API_KEY/);
    assert.match(echoed, /Echo: Over HTTP\./);
    assert.deepEqual(offeredBy(), ["own", "remote", "demo"]);
  });

  andThen("lists the servers, and withdraws an approval", async () => {
    await ui.command("Tally: Manage MCP Servers");
    await ui.page
      .locator(".quick-input-list")
      .getByText(/^Running, \d+ tools$/)
      .nth(1)
      .waitFor();
    await ui.screenshot("mcp-list", ["light"]);
    await ui.pick("demo");
    await ui.page.locator(".quick-input-list").getByText("mcp__demo__echo").waitFor();
    await ui.screenshot("mcp-actions", ["dark"]);
    await ui.pick("Withdraw Approval");
    await ui.toast("no longer approved").waitFor();
    await ui.command("Notifications: Clear All Notifications");
    await ui.send("And now?", ["Gone."]);
    await ui.finished();
    assert.deepEqual(offeredBy(), ["own", "remote"]);
  });

  andThen("goes on without a changed server when a stray Enter answers the question", async () => {
    define({ demo: faulty() });
    await ui.send("Once more.", [mcp("die", {}, "own"), "It died."]);
    await ui.dialog.getByText("has changed").waitFor();
    await ui.page.keyboard.press("Enter");
    await ui.page.getByRole("tab", { name: /^mcp\.json/ }).waitFor();
    await ui.chat.getByText("was not started, as it needs your approval").waitFor();
    await ui.click("Approve");
    await ui.finished();
    await ui.screenshot("mcp-failed", ["light"]);
    assert.match(ui.server.requests.at(-1).results.at(-1), /^\[error: unavailable[^]*exited with code 3/);
    assert.deepEqual([offeredBy(), pidsIn(folder).length], [["own", "remote"], 1]);
  });

  andThen("says so before it runs a server without the sandbox that it asks for", async () => {
    define({ demo: { ...everything(), sandboxEnabled: true } });
    await ui.send("With a sandbox.", ["Without one."]);
    await ui.dialog.getByText("asks for a sandbox").waitFor();
    await ui.screenshot("mcp-sandbox", ["light"]);
    await ui.dialog.getByRole("button", { name: "Run Without Sandbox" }).click();
    await ui.finished();
    assert.deepEqual(offeredBy(), ["own", "remote", "demo"]);
  });

  andThen("ends its servers with the window", async () => {
    await ui.send("Start it again.", ["Started."]);
    await ui.finished();
    assert.deepEqual(pidsIn(folder).map(isRunning), [false, true]);
    await ui.command("Developer: Reload Window");
    await until(() => !pidsIn(folder).some(isRunning));
  });
});
