import assert from "node:assert/strict";
import { call, run } from "../support/model-server";
import { isRunning, sleeperId } from "../support/processes";
import { cleanUp, scratchFolder, until, writeFiles } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

const SUITE = `echo $$ > pid
for n in $(seq 30); do echo "✓ cart test $n adds up"; done
printf '\\033]0;Hijacked\\007\\033[2J<b>bold</b> and a line that is a good deal longer than the sidebar is wide\\n'
printf '10%%\\r55%%'
until [ -e go ]; do sleep 0.05; done`;

describe("a running command in the installed extension", function () {
  this.timeout(2 * UI_TIMEOUT_MS);
  let ui, folder;
  const live = () => ui.chat.getByRole("group", { name: "Running command" });
  const screen = () => ui.page.locator(".terminal-wrapper.active .xterm-rows");

  before(async () => {
    folder = scratchFolder({ "suite.sh": SUITE });
    const settings = { "tally.approvalMode": "all", "terminal.integrated.gpuAcceleration": "off" };
    ui = await openTally({ folder, settings });
  });
  after(cleanUp);

  it("shows its last lines and its time in the chat, also after a reload, and takes more time", async () => {
    await ui.send("Run the suite.", [run("sh suite.sh", { timeout_s: 240 })]);
    await live().getByText("55%").waitFor();
    const lines = (await live().locator("pre").textContent()).split("\n");
    assert.deepEqual([lines.length, lines[0], lines[7]], [8, "✓ cart test 25 adds up", "55%"]);
    assert.match(lines[6], /^<b>bold<\/b>/);
    await live()
      .getByText(/^[1-4]m(\d+s)? left$/)
      .waitFor();
    assert.equal(await ui.chat.locator("textarea:focus").count(), 1);
    await ui.screenshot("live-command");

    await ui.click("Add 5 min");
    await live()
      .getByText(/^[5-9]m(\d+s)? left$/)
      .waitFor();
    await live().evaluate((box) => box.setAttribute("data-old", ""));
    await ui.command("Developer: Reload Webviews");
    await ui.chat.locator(".live:not([data-old])", { hasText: /55%[5-9]m(\d+s)? left/ }).waitFor();
  });

  it("shows all of it in the terminal, where Ctrl+C stops it", async () => {
    const pid = await sleeperId(folder, "pid");
    await ui.click("Show in the Tally terminal");
    await screen().getByText("55%").waitFor();
    await screen().getByText("cart test 30 adds up").waitFor();
    assert.equal(await ui.page.getByText("Hijacked").count(), 0);
    await ui.page.locator(".xterm-helper-textarea:focus").press("Control+C");
    await ui.finished();
    await screen().getByText("[stopped]").waitFor();
    assert.deepEqual([isRunning(pid), await live().count()], [false, 0]);
  });

  it("shows a job under the call that waits for it, with no limit to add to", async () => {
    const wait = call("job", { id: 1, action: "read", wait_s: 600 });
    await ui.send("Run it in the background.", [run("sh suite.sh", { background: true }), wait, "Done."]);
    await live().getByText("Waiting for the job").waitFor();
    await live().getByText("55%").waitFor();
    assert.equal(await live().getByRole("button", { name: "Add 5 min" }).count(), 0);
    await ui.screenshot("live-job");
    writeFiles(folder, { go: "" });
    await until(async () => /\[exit 0\]/.test(await screen().textContent()));
    await ui.finished();
  });

  it("lists a job that outlives Stop, also after a reload, and ends it with its own Stop", async () => {
    const jobs = ui.chat.getByRole("list", { name: "Running jobs" });
    await jobs.waitFor({ state: "detached" });
    await ui.send("Serve.", [run("echo $$ > server; sleep 600", { background: true }), run("sleep 601")]);
    const pid = await sleeperId(folder, "server");
    await live().waitFor();
    await ui.click("Stop");
    await ui.log.locator(".banner", { hasText: "Stopped." }).waitFor();
    await jobs.evaluate((list) => list.setAttribute("data-old", ""));
    await ui.command("Developer: Reload Webviews");
    await ui.chat.locator(".jobs:not([data-old])", { hasText: /Job 2.*sleep 600/ }).waitFor();
    assert.ok(isRunning(pid));
    await ui.screenshot("job-after-stop", ["light"]);
    await ui.click("Stop job 2");
    await jobs.waitFor({ state: "detached" });
    assert.ok(!isRunning(pid));
  });
});
