import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { assertSound, lineOf } from "./agent";
import { startModelServer } from "./model-server";
import { onCleanup, writeFiles } from "./scratch";

const set = (name, value) =>
  vscode.workspace.getConfiguration("tally").update(name, value, vscode.ConfigurationTarget.Global);

/** The running extension, in a new chat on these files, with a scripted model. Call `cleanUp` after each test. */
export async function driveExtension(files = {}, settings = {}) {
  const root = vscode.workspace.workspaceFolders[0].uri.fsPath;
  const server = await startModelServer();
  onCleanup(server.close);
  writeFiles(root, files);
  for (const [name, value] of Object.entries({ baseUrl: server.url, approvalMode: "all", ...settings })) {
    await set(name, value);
    onCleanup(() => set(name, undefined));
  }
  onCleanup(async () => {
    while (vscode.window.tabGroups.activeTabGroup.activeTab) {
      await vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
    }
    for (const name of readdirSync(root)) rmSync(join(root, name), { recursive: true });
  });
  await vscode.commands.executeCommand("tally.newChat");

  const uri = (name) => vscode.Uri.file(join(root, name));
  return {
    server,
    uri,
    read: (name) => readFileSync(join(root, name), "utf8"),
    write: (changes) => writeFiles(root, changes),
    show: (name) => vscode.window.showTextDocument(uri(name)),
    /** The line with this key in each block so far. */
    lines: (key) => server.requests.map(({ block }) => lineOf(block, key)),
    async task(steps) {
      server.script.push(...steps);
      const { stopReason, transcript } = await vscode.commands.executeCommand(
        "tally.runTask",
        "Do the task.",
      );
      assert.deepEqual([stopReason, server.rejections, server.script], ["done", [], []]);
      assertSound(transcript, server);
    },
  };
}
