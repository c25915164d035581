import assert from "node:assert/strict";
import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { createLibrary } from "../../src/editor/skills/library";
import { driveExtension } from "../support/extension-host";
import { cleanUp, onCleanup, scratchFolder, until, writeFiles } from "../support/scratch";

const { executeCommand } = vscode.commands;
const DESCRIPTION = "Adds a database migration. Use when a table must change.";
const skillText = (name, body = "Steps.") =>
  `---\nname: ${name}\ndescription: ${DESCRIPTION}\n---\n\n${body}\n`;

/** Tally's diagnostics, each as its rule and the text that it marks. */
const marksIn = (document) =>
  vscode.languages
    .getDiagnostics(document.uri)
    .filter(({ source }) => source === "Tally")
    .map(({ code, range }) => `${code} ${document.getText(range)}`);
const untilMarks = (document, expected) =>
  until(() => `${marksIn(document)}` === `${expected}`, 30_000).catch(() =>
    assert.deepEqual(marksIn(document), expected),
  );
const after = (document, text) => document.positionAt(document.getText().indexOf(text) + text.length);

async function applyFix(document, text, title) {
  const at = after(document, text);
  // The editor cancels the request if another provider registers meanwhile, as Markdown's does at the first file.
  const { edit } = await until(async () => {
    const actions = await executeCommand(
      "vscode.executeCodeActionProvider",
      document.uri,
      new vscode.Range(at, at),
    );
    return actions.find((action) => action.title === title);
  });
  assert.ok(await vscode.workspace.applyEdit(edit));
}

describe("authoring a skill", function () {
  this.timeout(90_000);
  afterEach(cleanUp);

  it("marks exact ranges in a file with a BOM and CRLF, fixes them, and follows the typing", async () => {
    const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    const { show, read } = await driveExtension({
      ".skills/crlf/SKILL.md": windows(skillText("crlf", "See [it](note.md).").replace("name: crlf\n", "")),
      ".skills/crlf/notes.md": "",
    });
    const editor = await show(".skills/crlf/SKILL.md");
    const { document } = editor;
    await untilMarks(document, ["name-missing ---", "broken-link note.md"]);
    await applyFix(document, "---", "Set the name to crlf");
    await applyFix(document, "note.md", "Link to notes.md");
    await untilMarks(document, []);
    await document.save();
    assert.equal(read(".skills/crlf/SKILL.md"), windows(skillText("crlf", "See [it](notes.md).")));

    await editor.edit((edit) => edit.insert(after(document, "name: crlf"), "_2"));
    await untilMarks(document, ["name-invalid crlf_2"]);
    await editor.edit((edit) => edit.insert(after(document, "See"), " word".repeat(210_000)));
    await untilMarks(document, ["file "]);
  });

  it("renames the folder to match the name", async () => {
    const { show, read } = await driveExtension({ ".skills/old/SKILL.md": skillText("renamed") });
    await applyFix((await show(".skills/old/SKILL.md")).document, "renamed", "Rename the folder to renamed");
    assert.equal(read(".skills/renamed/SKILL.md"), skillText("renamed"));
  });

  it("marks routing.yaml beside a skill, but leaves other files of these names alone", async () => {
    const routing = "shuold:\n  - Add a column\n";
    const { show } = await driveExtension({
      "config/routing.yaml": routing,
      "docs/skill.md": "# A page",
      ".skills/routed/SKILL.md": skillText("routed"),
      ".skills/routed/routing.yaml": routing,
    });
    const others = [(await show("config/routing.yaml")).document, (await show("docs/skill.md")).document];
    await untilMarks((await show(".skills/routed/routing.yaml")).document, ["routing shuold"]);
    assert.deepEqual(others.flatMap(marksIn), []);
  });

  it("completes keys, values and $ARGUMENTS, and explains them on hover", async () => {
    const text = `---\nname: helped\ndescription: ${DESCRIPTION} \nuser-invocable: \narg\n---\n\n$ARGUMENTS`;
    const { show } = await driveExtension({
      ".skills/helped/SKILL.md": text,
    });
    const { document } = await show(".skills/helped/SKILL.md");
    const offered = async (typed) =>
      (
        await executeCommand("vscode.executeCompletionItemProvider", document.uri, after(document, typed))
      ).items.map(({ label }) => label);
    const keys = await offered("\narg");
    assert.ok(keys.includes("argument-hint") && !keys.includes("description"), `${keys}`);
    for (const [typed, label] of [
      ["user-invocable: ", "false"],
      ["change. ", "Not for"],
      ["$AR", "$ARGUMENTS"],
    ]) {
      assert.ok((await offered(typed)).includes(label), `${label} in ${await offered(typed)}`);
    }
    const help = async (typed) =>
      (await executeCommand("vscode.executeHoverProvider", document.uri, after(document, typed)))
        .flatMap(({ contents }) => contents.map(({ value }) => value))
        .join("\n");
    assert.match(await help("descr"), /when to use it[^]*About \d+ tokens/);
    assert.match(await help("$ARG"), /the text after `\/name`/);
  });

  it("writes no new skill over a folder that exists, or outside .skills", async () => {
    const { read, uri } = await driveExtension({ ".skills/taken/routing.yaml": "mine" });
    await executeCommand("tally.newSkill", "taken");
    assert.deepEqual(
      [read(".skills/taken/routing.yaml"), existsSync(uri(".skills/taken/SKILL.md").fsPath)],
      ["mine", false],
    );
    await executeCommand("tally.newSkill", "../Out Side");
    assert.match(read(".skills/out-side/SKILL.md"), /^---\nname: out-side\n/);
  });

  it("opens a chat's draft for review, and writes it only when it is saved", async () => {
    const { server, task, uri, read } = await driveExtension();
    await task(["Done."]);
    server.onSideRequest = skillText("anything", "1. Migrate.");
    await executeCommand("tally.saveChatAsSkill", "drafted");
    const { document } = await until(() => vscode.window.activeTextEditor);
    assert.ok(document.isDirty && !existsSync(uri(".skills").fsPath));
    await executeCommand("workbench.action.files.save");
    await until(() => existsSync(uri(".skills/drafted/SKILL.md").fsPath) && read(".skills/drafted/SKILL.md"));
    assert.match(
      read(".skills/drafted/SKILL.md"),
      /^---\nname: drafted\n[^]*must change[^]*1\. Migrate\.\n$/,
    );
  });

  it("leaves alone a skill that took the name while the model wrote, and keeps the draft", async () => {
    const { server, task, read, write } = await driveExtension();
    await task(["Done."]);
    server.onSideRequest = () => (write({ ".skills/raced/SKILL.md": "mine" }), skillText("raced"));
    await executeCommand("tally.saveChatAsSkill", "raced");
    const { document } = await until(() => vscode.window.activeTextEditor);
    assert.match(document.uri.toString(), /^untitled:Untitled/);
    assert.deepEqual(
      [document.getText().includes(DESCRIPTION), read(".skills/raced/SKILL.md")],
      [true, "mine"],
    );
  });

  for (const place of ["in the workspace", "outside the workspace"]) {
    it(`notices a skill being added, edited, moved and removed ${place}`, async () => {
      const outside = scratchFolder();
      const isOutside = place.startsWith("outside");
      const { uri } = await driveExtension(
        {},
        { "skills.folders": [isOutside ? join(outside, "skills") : ".claude/skills"] },
      );
      const base = isOutside ? outside : uri(".claude").fsPath;
      const subscriptions = [];
      onCleanup(() => subscriptions.forEach((each) => each.dispose()));
      const library = createLibrary({ subscriptions });
      assert.deepEqual(await library.skills(), []);
      // `skills` gives the last scan and starts none, so only a watcher can make these come true.
      const listed = async () =>
        (await library.skills()).map(({ file, body }) => `${file.slice(base.length)} ${body}`).join();
      const sees = (expected) =>
        until(async () => (await listed()).replaceAll("\\", "/") === expected, 20_000).catch(async () =>
          assert.equal(await listed(), expected),
        );

      // The editor does not say when a watcher has started.
      for (let tries = 0; tries < 40 && !(await listed()); tries++) {
        writeFiles(base, { "skills/one/SKILL.md": skillText("one", "First.") });
        await until(listed, 500).catch(() => undefined);
      }
      await sees("/skills/one/SKILL.md First.");
      writeFiles(base, { "skills/one/SKILL.md": skillText("one", "Second.") });
      await sees("/skills/one/SKILL.md Second.");
      renameSync(join(base, "skills/one"), join(base, "skills/two"));
      await sees("/skills/two/SKILL.md Second.");
      rmSync(base, { recursive: true });
      await sees("");
    });
  }
});
