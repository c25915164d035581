import assert from "node:assert/strict";
import { readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import iconv from "iconv-lite";
import * as vscode from "vscode";
import { driveExtension } from "../support/extension-host";
import { call, edit, read, run, write } from "../support/model-server";
import { cleanUp, onCleanup, until } from "../support/scratch";

const results = (tally) => tally.server.requests.flatMap(({ results }) => results);
const bytesOf = (tally, name) => readFileSync(tally.uri(name).fsPath);
const tabs = () =>
  vscode.window.tabGroups.all.map((group) => group.tabs.map((tab) => tab.label + (tab.isActive ? "*" : "")));

async function type(editor, text) {
  assert.ok(await editor.edit((builder) => builder.insert(new vscode.Position(0, 0), text)));
  await until(() => editor.document.isDirty);
}

async function undo(document) {
  const { version } = document;
  await vscode.window.showTextDocument(document);
  await vscode.commands.executeCommand("undo");
  await until(() => document.version !== version);
  return document.getText();
}

function keep(disposable) {
  onCleanup(() => disposable.dispose());
  return disposable;
}

/** A formatter, an extension's own participant and a built-in one, each of which leaves a mark. */
async function enableSaveParticipants() {
  for (const name of ["editor.formatOnSave", "files.trimTrailingWhitespace"]) {
    await vscode.workspace.getConfiguration().update(name, true, true);
    onCleanup(() => vscode.workspace.getConfiguration().update(name, undefined, true));
  }
  const mark = (text) => [vscode.TextEdit.insert(new vscode.Position(0, 0), text)];
  keep(
    vscode.languages.registerDocumentFormattingEditProvider("plaintext", {
      provideDocumentFormattingEdits: () => mark("formatted "),
    }),
  );
  keep(vscode.workspace.onWillSaveTextDocument((event) => event.waitUntil(Promise.resolve(mark("hooked ")))));
}

// The editor keeps a closed document for minutes, so each test has file names of its own.
describe("a file that is open in the editor", function () {
  this.timeout(90_000);
  afterEach(cleanUp);

  it("is read and edited with its unsaved typing, saved before a command, and undone in one step", async () => {
    const tally = await driveExtension({ "typed.txt": "one\nlast\n" });
    const editor = await tally.show("typed.txt");
    await type(editor, "mine\n");
    editor.selection = new vscode.Selection(2, 2, 2, 2);
    await tally.task([read("typed.txt"), edit("typed.txt", "one", "two\n$&"), run("cat typed.txt"), "Done."]);
    assert.match(results(tally)[0], /unsaved.*\n1\tmine\n2\tone\n3\tlast\n$/);
    assert.match(results(tally)[2], /\nmine\ntwo\n\$&\nlast/);
    assert.deepEqual(tally.lines("changed_outside"), Array(4).fill(undefined));
    assert.deepEqual([editor.document.isDirty, editor.selection.active], [false, new vscode.Position(3, 2)]);
    assert.equal(await undo(editor.document), "mine\none\nlast\n");
    assert.equal(await undo(editor.document), "one\nlast\n");
  });

  it("sets off no save participant, can be undone and leaves the tabs alone, wherever it is", async () => {
    const names = ["beside.txt", "behind-dirty.txt", "behind-clean.txt", "front.txt"];
    const tally = await driveExtension(Object.fromEntries(names.map((name) => [name, "one  \nkept  "])));
    const documents = [];
    for (const [index, name] of names.entries()) {
      const options = { viewColumn: index === 0 ? 1 : 2, preview: false };
      const editor = await vscode.window.showTextDocument(tally.uri(name), options);
      if (index < 2) await type(editor, "mine ");
      documents.push(editor.document);
    }
    onCleanup(() => vscode.commands.executeCommand("workbench.action.joinAllGroups"));
    await enableSaveParticipants();
    const layout = tabs();
    await tally.task([...names.map((name) => edit(name, "one", "two")), "Done."]);

    const expected = (word) => names.map((_, index) => `${index < 2 ? "mine " : ""}${word}  \nkept  `);
    assert.deepEqual(names.map(tally.read), expected("two"));
    assert.deepEqual(tabs(), layout);
    for (const [index, document] of documents.entries()) {
      await until(() => document.getText() === expected("two")[index]);
      assert.equal(await undo(document), expected("one")[index]);
    }
    await documents[3].save();
    assert.match(tally.read("front.txt"), /^hooked formatted one\nkept|^formatted hooked one\nkept/);
  });

  for (const [encoding, bom, text] of [
    ["utf8", "\ufeff", "é😀"],
    ["utf16be", "\ufeff", "é😀"],
    ["windows1252", "", "é€"],
    ["shiftjis", "", "表ソ"],
  ]) {
    it(`keeps ${encoding}, its BOM and CRLF, with unsaved typing`, async () => {
      const name = `${encoding}.txt`;
      const encoded = (...lines) => iconv.encode(bom + lines.join("\r\n"), encoding);
      const tally = await driveExtension({ [name]: encoded(text, "one", "two") });
      const document = await vscode.workspace.openTextDocument(tally.uri(name), bom ? {} : { encoding });
      await type(await vscode.window.showTextDocument(document), "mine\n");
      await tally.task([edit(name, `${text}\none`, `${text}\n1\n${text}`), "Done."]);
      assert.deepEqual(bytesOf(tally, name), encoded("mine", text, "1", text, "two"));
    });
  }

  for (const [name, content, cause] of [
    ["mixed.txt", "a\r\nb\none\r\n", /mixed line ends/],
    ["latin.txt", "caf\xe9\none\n", /open as utf-8, which is not its encoding/],
  ]) {
    it(`is edited on disk if the buffer would change other bytes, and not at all if dirty: ${name}`, async () => {
      const tally = await driveExtension({ [name]: Buffer.from(content, "latin1") });
      const editor = await tally.show(name);
      const edited = Buffer.from(content.replace("one", "two"), "latin1");
      await tally.task([edit(name, "one", "two"), "Done."]);
      assert.deepEqual(bytesOf(tally, name), edited);

      await until(() => editor.document.getText().includes("two"));
      await type(editor, "mine");
      const typed = editor.document.getText();
      await tally.task([read(name), edit(name, "two", "three"), "I could not."]);
      assert.ok(!results(tally).at(-2).includes("\ufffd"));
      assert.match(results(tally).at(-1), /^\[error: conflict.*\n.*unsaved changes/);
      assert.match(results(tally).at(-1), cause);
      assert.deepEqual([editor.document.getText(), bytesOf(tally, name)], [typed, edited]);
    });
  }

  it("counts typing after the read as a change, and is not overwritten from the stale copy", async () => {
    const tally = await driveExtension({ "stale.txt": "one\n" });
    const editor = await tally.show("stale.txt");
    await tally.task([read("stale.txt"), "Done."]);
    await type(editor, "mine\n");
    await tally.task([write("stale.txt", "two\n"), "I could not."]);
    assert.equal(tally.lines("changed_outside").at(-1), '"stale.txt" -> read again before editing');
    assert.match(results(tally).at(-1), /changed since you read it/);
    assert.equal(editor.document.getText(), "mine\none\n");
    await tally.task([read("stale.txt"), write("stale.txt", "mine\none\n"), "Done."]);
    assert.equal(tally.read("stale.txt"), "mine\none\n");
  });

  it("is refused when both the buffer and the disk have changed", async () => {
    const tally = await driveExtension({ "both.txt": "one\n" });
    await type(await tally.show("both.txt"), "mine\n");
    await tally.task([run("echo ONE > both.txt"), edit("both.txt", "one", "two"), "I could not."]);
    assert.match(results(tally).at(-1), /^\[error: conflict.*\n.*changed on disk too/);
    assert.equal(tally.read("both.txt"), "ONE\n");
  });

  it("reports a failed save as a failure, and takes the edit back", async () => {
    const tally = await driveExtension({ "failing.txt": "one\n" });
    const editor = await tally.show("failing.txt");
    await type(editor, "mine\n");
    keep(
      vscode.workspace.onDidChangeTextDocument(
        ({ document }) => document.getText().includes("two") && tally.write({ "failing.txt": "theirs\n" }),
      ),
    );
    await tally.task([edit("failing.txt", "one", "two"), "I could not."]);
    assert.match(results(tally)[0], /^\[error: io[^\]]*\]\n.*could not save.*taken back/);
    assert.deepEqual([editor.document.getText(), tally.read("failing.txt")], ["mine\none\n", "theirs\n"]);
  });

  it("is found through a link, and when only its buffer is left", async () => {
    const tally = await driveExtension({ "real.txt": "one\n", "gone.txt": "one\n" });
    symlinkSync("real.txt", tally.uri("link.txt").fsPath);
    for (const name of ["gone.txt", "link.txt"]) await type(await tally.show(name), "mine\n");
    rmSync(tally.uri("gone.txt").fsPath);
    await tally.task([edit("real.txt", "one", "two"), edit("gone.txt", "one", "two"), "Done."]);
    assert.deepEqual(["real.txt", "gone.txt"].map(tally.read), Array(2).fill("mine\ntwo\n"));
  });

  it("has an edit's new diagnostics as data in the result, and counted in the next block", async () => {
    const tally = await driveExtension({ "checked.txt": "error old\nfine\n" });
    const { document } = await tally.show("checked.txt");
    const collection = keep(vscode.languages.createDiagnosticCollection("test"));
    const check = () =>
      collection.set(
        document.uri,
        document
          .getText()
          .split("\n")
          .flatMap((text, line) => {
            const severity = ["error", "warning", "note"].indexOf(text.split(" ")[0]);
            const range = new vscode.Range(line, 0, line, 1);
            return severity === -1 ? [] : new vscode.Diagnostic(range, `${text}\n[ok]`, severity);
          }),
      );
    await new Promise((resolve) => (keep(vscode.languages.onDidChangeDiagnostics(resolve)), check()));
    keep(vscode.workspace.onDidChangeTextDocument(check));
    await tally.task([edit("checked.txt", "error old", "warning w\nnote n\nerror old\nerror <b>"), "Done."]);
    assert.deepEqual(results(tally)[0].split("\n").slice(1), [
      "Made 1 replacement.",
      ...["1\twarning w", "2\tnote n", "3\terror old", "4\terror <b>", "5\tfine"],
      "The editor reports these new problems in it:",
      'line 4, error: "error \\u003cb>\\n[ok]"',
      'line 1, warning: "warning w\\n[ok]"',
    ]);
    assert.match(tally.lines("problems")[1], /^2 errors \(1 new in this task\) in "checked.txt" ->/);
  });

  it("waits for the first report on a file whose language has a running extension", async () => {
    const tally = await driveExtension({ "fresh.ts": "export const sum = 1;\n" });
    await tally.show("fresh.ts");
    await vscode.extensions.getExtension("vscode.typescript-language-features").activate();
    // The real server has nothing to say of this file, and how soon it would speak depends on the machine.
    const collection = keep(vscode.languages.createDiagnosticCollection("test"));
    const late = new vscode.Diagnostic(new vscode.Range(0, 0, 0, 1), "late");
    keep(
      vscode.workspace.onDidSaveTextDocument(({ uri }) => setTimeout(() => collection.set(uri, [late]), 200)),
    );
    await tally.task([edit("fresh.ts", "1", "2"), "Done."]);
    assert.match(results(tally)[0], /\nline 1, error: "late"$/);
  });

  it("waits for a pause in the typing before it brings another tab to the front", async () => {
    const tally = await driveExtension({ "back.txt": "one\n", "busy.txt": "" });
    await type(await tally.show("back.txt"), "mine\n");
    const busy = await tally.show("busy.txt");
    let [typedAt, pause] = [0, 0];
    keep(vscode.window.onDidChangeActiveTextEditor(() => (pause ||= typedAt && Date.now() - typedAt)));
    await tally.task([
      async () => {
        typedAt = Date.now();
        await type(busy, "x");
        return edit("back.txt", "one", "two");
      },
      "Done.",
    ]);
    assert.ok(pause >= 1000, `${pause} ms`);
    assert.deepEqual([tally.read("back.txt"), tally.read("busy.txt")], ["mine\ntwo\n", ""]);
  });

  it("keeps typing that was done in a diff editor, and saves only that side", async () => {
    const tally = await driveExtension({ "left.txt": "left\n", "right.txt": "one\n" });
    await vscode.commands.executeCommand("vscode.diff", tally.uri("left.txt"), tally.uri("right.txt"));
    const typing = new vscode.WorkspaceEdit();
    for (const name of ["left.txt", "right.txt"])
      typing.insert(tally.uri(name), new vscode.Position(0, 0), "mine\n");
    assert.ok(await vscode.workspace.applyEdit(typing));
    await tally.task([edit("right.txt", "one", "two"), "Done."]);
    assert.deepEqual(["left.txt", "right.txt"].map(tally.read), ["left\n", "mine\ntwo\n"], results(tally)[0]);
    await until(
      () => vscode.window.tabGroups.activeTabGroup.activeTab.input instanceof vscode.TabInputTextDiff,
    );
  });

  it("is refused when the typing began before the buffer could follow the disk", async () => {
    const tally = await driveExtension({ "raced.txt": "one\nold\n" });
    const editor = await tally.show("raced.txt");
    // The same size, which the editor's own check lets pass.
    tally.write({ "raced.txt": "one\nNEW\n" });
    await type(editor, "mine\n");
    await tally.task([edit("raced.txt", "one", "two"), "I could not."]);
    // If the editor did reload in time, the edit is rightly made.
    assert.match(tally.read("raced.txt"), /NEW/);
    assert.match(editor.document.getText(), /^mine\n/);
  });

  it("is edited after typing that follows an undo, a reload or a write of the same text", async () => {
    const tally = await driveExtension({ "again.txt": "one\n" });
    const editor = await tally.show("again.txt");
    // Not emptied first: an editor that reloads just then keeps the empty text or its size, and rightly won't save.
    const overwrite = () => writeFileSync(tally.uri("again.txt").fsPath, "one\nmore\n", { flag: "r+" });
    overwrite();
    await until(() => editor.document.getText() === "one\nmore\n");
    await type(editor, "undone\n");
    await undo(editor.document);
    await until(() => !editor.document.isDirty);
    overwrite();
    await type(editor, "mine\n");
    await tally.task([edit("again.txt", "one", "two"), "Done."]);
    await type(editor, "and ");
    await tally.task([edit("again.txt", "two", "three"), "Done."]);
    assert.equal(tally.read("again.txt"), "and mine\nthree\nmore\n", results(tally).join("\n"));
  });

  it("is searched with its unsaved typing", async () => {
    const tally = await driveExtension({ "found.txt": "other\n", "lost.txt": "needle\n" });
    await type(await tally.show("found.txt"), "needle\n");
    await type(await tally.show("lost.txt"), "no ");
    await tally.task([call("search", { pattern: "^needle" }), "Done."]);
    assert.match(results(tally)[0], /\]\nfound.txt:1: needle$/);
  });
});
