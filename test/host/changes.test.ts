import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import iconv from "iconv-lite";
import * as vscode from "vscode";
import { watchEditor } from "../../src/editor/workspace";
import { describePlan } from "../../src/undo/preview";
import { driveExtension } from "../support/extension-host";
import { edit, write } from "../support/model-server";
import { cleanUp, onCleanup, until } from "../support/scratch";
import { linesOf, startUndoAgent } from "../support/undo";

const ORIGINAL = linesOf("one two three four");
const command = (name, ...args) => vscode.commands.executeCommand(name, ...args);
const beforeOf = (uri) => uri.with({ scheme: "tally-before", query: uri.fsPath });

async function typeOver(tally, name, line, text) {
  const editor = await tally.show(name);
  await editor.edit((builder) => builder.replace(editor.document.lineAt(line).range, text));
  return editor.document;
}

/** The extension host shows no dialog to a test, so this agent stands where the dialogs would be answered. */
function agentInEditor(tally) {
  const subscriptions = [];
  onCleanup(() => subscriptions.forEach((each) => each.dispose()));
  return startUndoAgent({ root: tally.uri("").fsPath, workspace: { editor: watchEditor(subscriptions) } });
}

describe("review and undo in the editor", function () {
  this.timeout(90_000);
  afterEach(cleanUp);

  it("reverts around unsaved typing, which Ctrl+Z takes back, and leaves a kept file alone", async () => {
    const tally = await driveExtension({ "revert.txt": ORIGINAL, "keep.txt": ORIGINAL });
    await tally.task([edit("revert.txt", "one", "ONE"), edit("keep.txt", "one", "ONE"), "Done."]);
    const document = await typeOver(tally, "revert.txt", 3, "typed");
    await command("tally.keepChange", tally.uri("keep.txt"));
    for (const name of ["keep.txt", "revert.txt"]) await command("tally.revertChange", tally.uri(name));
    const reverted = linesOf("one two three typed");
    assert.deepEqual([document.getText(), tally.read("revert.txt")], [reverted, reverted]);
    assert.match(tally.read("keep.txt"), /^ONE/);
    await tally.show("revert.txt");
    await command("undo");
    await until(() => document.getText() === linesOf("ONE two three typed"));
    await tally.task(["Noted."]);
    assert.match(tally.server.requests.at(-1).raw, /chose to revert edits of yours.*revert\.txt/);
  });

  it("reverts around what was typed in the diff itself, and closes that", async () => {
    const tally = await driveExtension({ "diffed.txt": ORIGINAL });
    await tally.task([edit("diffed.txt", "one", "ONE"), "Done."]);
    const uri = tally.uri("diffed.txt");
    await command("vscode.diff", beforeOf(uri), uri);
    const typing = new vscode.WorkspaceEdit();
    typing.insert(uri, new vscode.Position(4, 0), "typed\n");
    await vscode.workspace.applyEdit(typing);
    await command("tally.revertChange", uri);
    assert.equal(tally.read("diffed.txt"), `${ORIGINAL}typed\n`);
    await until(() => vscode.window.tabGroups.activeTabGroup.tabs.length === 0);
  });

  it("leaves unsaved typing that a rewind would lose, and gives it back after an overwrite", async () => {
    const tally = await driveExtension({ "typed.txt": ORIGINAL });
    const agent = await agentInEditor(tally);
    await agent.task([edit("typed.txt", "one", "ONE"), write("created.txt", ORIGINAL), "Done."]);
    const documents = [
      await typeOver(tally, "typed.txt", 0, "mine"),
      await typeOver(tally, "created.txt", 3, "mine"),
    ];
    const texts = documents.map((document) => document.getText());
    const cautious = await agent.rewind(0);
    assert.deepEqual(
      cautious.left.map(({ path }) => path),
      ["typed.txt", "created.txt"],
    );
    assert.deepEqual(
      documents.map((document) => document.isDirty && document.getText()),
      texts,
    );

    await agent.undo(cautious);
    const forced = await agent.rewind(0, { force: true });
    assert.deepEqual(
      [forced.left, documents[0].getText(), tally.read("typed.txt")],
      [[], ORIGINAL, ORIGINAL],
    );
    assert.deepEqual([existsSync(agent.at("created.txt")), documents[1].isDirty], [false, false]);
    await agent.undo(forced);
    assert.deepEqual(["typed.txt", "created.txt"].map(tally.read), texts);
  });

  it("takes an edit off the disk that the user had undone without saving", async () => {
    const tally = await driveExtension({ "undone.txt": ORIGINAL });
    const agent = await agentInEditor(tally);
    await agent.task([edit("undone.txt", "one", "ONE"), "Done."]);
    await typeOver(tally, "undone.txt", 0, "one");
    await agent.rewind(0);
    assert.equal(tally.read("undone.txt"), ORIGINAL);
  });

  it("says beforehand that it cannot restore a file that saving would damage", async () => {
    const tally = await driveExtension({ "mixed.txt": "one\r\ntwo\nthree\r\nfour\r\n" });
    const agent = await agentInEditor(tally);
    await agent.task([edit("mixed.txt", "one", "ONE"), "Done."]);
    const document = await typeOver(tally, "mixed.txt", 3, "typed");
    assert.match(
      describePlan(await agent.plan(agent.toMessage(0))),
      /Cannot be restored:\n.*mixed line ends/,
    );
    await agent.rewind(0, { force: true });
    assert.deepEqual([document.isDirty, tally.read("mixed.txt")], [true, "ONE\r\ntwo\nthree\r\nfour\r\n"]);
  });

  it("says beforehand that the editor cannot hold the old line ends under unsaved typing", async () => {
    const tally = await driveExtension({ "evened.txt": "one\r\ntwo\nthree\nfour\nfive\n" });
    const agent = await agentInEditor(tally);
    await agent.task([edit("evened.txt", "one\ntwo", "ONE"), "Done."]);
    tally.write({ "evened.txt": linesOf("ONE three four five") });
    await typeOver(tally, "evened.txt", 3, "typed");
    const { files, blocked } = await agent.plan(agent.toMessage(0));
    assert.deepEqual(files, []);
    assert.match(blocked[0].why, /cannot hold the old bytes/);
  });

  it("reads both sides of a diff in the encoding that the file is open in", async () => {
    const tally = await driveExtension({ "sjis.txt": iconv.encode("one\n日本語\n", "shiftjis") });
    await tally.task([edit("sjis.txt", "one", "ONE"), "Done."]);
    const uri = tally.uri("sjis.txt");
    await vscode.workspace.openTextDocument(uri, { encoding: "shiftjis" });
    const before = await vscode.workspace.openTextDocument(beforeOf(uri));
    assert.equal(before.getText(), "one\n日本語\n");
  });
});
