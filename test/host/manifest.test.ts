import assert from "node:assert/strict";
import * as vscode from "vscode";
import { contributes } from "../../package.json";
import { until } from "../support/scratch";

describe("the manifest", () => {
  after(() => vscode.commands.executeCommand("workbench.action.closeAllEditors"));

  it("names only commands that still exist once the features have replaced their stand-ins", async () => {
    await vscode.commands.executeCommand("tally.stop");
    const known = await vscode.commands.getCommands();
    // The editor's copy has the texts in place of their keys.
    const { packageJSON } = vscode.extensions.getExtension("tally.tally");
    const linked = JSON.stringify(packageJSON.contributes).match(/(?<=\(command:)[\w.]+/g);
    assert.ok(linked.includes("tally.connectServer"));
    const named = [...contributes.commands, ...contributes.keybindings].map(({ command }) => command);
    assert.deepEqual(
      [...named, ...linked].filter((command) => !known.includes(command)),
      [],
    );
  });

  it("binds no key that the editor binds, or begins a chord with", async () => {
    await vscode.commands.executeCommand("workbench.action.openDefaultKeybindingsFile");
    const text = await until(() => {
      const shown = vscode.window.activeTextEditor?.document.getText();
      return shown?.includes("tally.newChat") && shown;
    });
    const bindings = [...text.matchAll(/"key": "(.+?)",\s+"command": "(.+?)"/g)];
    const ours = bindings.filter(([, , command]) => command.startsWith("tally."));
    assert.equal(ours.length, contributes.keybindings.length);
    for (const [binding, key] of ours) {
      const overlaps = (other) => `${other} `.startsWith(`${key} `) || key.startsWith(`${other} `);
      assert.deepEqual(
        bindings.filter(([, other]) => overlaps(other)).map(([whole]) => whole),
        [binding],
      );
    }
  });
});
