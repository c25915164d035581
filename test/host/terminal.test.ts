import assert from "node:assert/strict";
import * as vscode from "vscode";
import { driveExtension } from "../support/extension-host";
import { run } from "../support/model-server";
import { isRunning, sleeper, sleeperId } from "../support/processes";
import { cleanUp, onCleanup, until } from "../support/scratch";

const terminals = () => vscode.window.terminals.filter(({ name }) => name === "Tally");

async function shownTerminal() {
  await vscode.commands.executeCommand("tally.showTerminal");
  return until(() => vscode.window.activeTerminal?.name === "Tally" && vscode.window.activeTerminal);
}

describe("the Tally terminal", function () {
  this.timeout(90_000);
  afterEach(cleanUp);
  after(() => vscode.commands.executeCommand("workbench.action.closePanel"));

  it("appears with a command, and leaves the user's own terminal in front", async () => {
    for (const terminal of terminals()) terminal.dispose();
    await until(() => terminals().length === 0);
    const own = vscode.window.createTerminal({ name: "Mine", shellPath: "/bin/sh" });
    onCleanup(() => own.dispose());
    own.show();
    await until(() => vscode.window.activeTerminal === own);
    const tally = await driveExtension();
    await tally.task([run("echo one"), run("echo two"), "Done."]);
    await until(() => terminals().length === 1);
    assert.equal(vscode.window.activeTerminal, own);
  });

  it("ends nothing when it is closed, and is not asked for the exit code", async () => {
    const tally = await driveExtension();
    const task = tally.task([run("echo $$ > pid; until [ -e go ]; do sleep 0.05; done; exit 3"), "Done."]);
    await sleeperId(tally.uri(".").fsPath, "pid");
    (await shownTerminal()).dispose();
    await until(() => terminals().length === 0);
    tally.write({ go: "" });
    await task;
    assert.match(tally.server.requests[1].results[0], /^\[error: command_failed; exit 3/);
  });

  it("stops the task on Ctrl+C, and then the job, and runs nothing that is typed", async () => {
    const tally = await driveExtension();
    tally.server.script.push(run(sleeper("job"), { background: true }), run(sleeper("call")));
    const task = vscode.commands.executeCommand("tally.runTask", "Do the task.");
    const [job, call] = await Promise.all(
      ["job", "call"].map((name) => sleeperId(tally.uri(".").fsPath, name)),
    );
    const terminal = await shownTerminal();
    terminal.sendText("touch typed");
    terminal.sendText("\x03", false);
    assert.equal((await task).stopReason, "stopped");
    assert.deepEqual([job, call].map(isRunning), [true, false]);
    terminal.sendText("\x03", false);
    await until(() => !isRunning(job));
    assert.throws(() => tally.read("typed"), /ENOENT/);
    // With nothing left to stop there is no question, which a test host would refuse to show.
    await vscode.commands.executeCommand("tally.newChat");
  });
});
