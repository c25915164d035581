import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as vscode from "vscode";
import { DEFAULT_SETTINGS } from "../../src/agent/settings";
import { STRATEGIES } from "../../src/context/delivery";
import { APPROVAL_MODES } from "../../src/permissions/decide";
import { GAUGE_NAMES } from "../../src/block/lines";
import { driveExtension } from "../support/extension-host";
import { call, run } from "../support/model-server";
import { cleanUp, until } from "../support/scratch";

describe("the extension", function () {
  this.timeout(90_000);
  afterEach(cleanUp);
  const manifest = () => vscode.extensions.getExtension("tally.tally").packageJSON.contributes;

  it("registers every command that it declares", async () => {
    await vscode.extensions.getExtension("tally.tally").activate();
    const registered = await vscode.commands.getCommands();
    assert.deepEqual(
      manifest().commands.filter(({ command }) => !registered.includes(command)),
      [],
    );
  });

  it("declares the agent's own defaults and choices, none of which a workspace can set", () => {
    const { properties } = manifest().configuration;
    const setting = (name) => properties[`tally.${name}`];
    assert.deepEqual(
      ["model", "approvalMode", "status.strategy", "maxTurns", "verifyTimeoutSeconds"].map(
        (name) => setting(name).default,
      ),
      ["model", "approval", "strategy", "maxTurns", "verifyTimeoutS"].map((name) => DEFAULT_SETTINGS[name]),
    );
    assert.deepEqual(
      [setting("approvalMode").enum, setting("status.strategy").enum],
      [APPROVAL_MODES, STRATEGIES],
    );
    assert.deepEqual(Object.keys(setting("status.gauges").properties), GAUGE_NAMES);
    assert.deepEqual([...new Set(Object.values(properties).map(({ scope }) => scope))], ["application"]);
  });

  it("starts no task on a setting that is not valid", async () => {
    const tally = await driveExtension({}, { approvalMode: "everything" });
    const { stopReason } = await vscode.commands.executeCommand("tally.runTask", "Do the task.");
    assert.deepEqual([stopReason, tally.server.requests], [undefined, []]);
  });

  it("runs a task that is sent while chats are being switched in the chat that results", async () => {
    const tally = await driveExtension();
    await tally.task(["Done."]);
    tally.server.script.push("Done again.");
    const [, , { transcript }] = await Promise.all(
      [["tally.newChat"], ["tally.newChat"], ["tally.runTask", "Another task."]].map((command) =>
        vscode.commands.executeCommand(...command),
      ),
    );
    assert.match(readFileSync(transcript, "utf8"), /Done again/);
    assert.ok(!tally.server.requests.at(-1).raw.includes("Do the task."));
  });

  it("tells the model of a file that the user saved, and that the check is stale", async () => {
    const tally = await driveExtension({
      "notes.txt": "one\n",
      ".tally/status.yaml": "checks: [{ name: suite, match: ^true$ }]",
    });
    await tally.task([call("read_file", { path: "notes.txt" }), run("true"), "Done."]);
    const editor = await tally.show("notes.txt");
    await editor.edit((builder) => builder.insert(new vscode.Position(0, 0), "zero\n"));
    await editor.document.save();
    await tally.task(["Noted."]);
    assert.equal(tally.lines("changed_outside").at(-1), '"notes.txt" -> read again before editing');
    assert.match(
      tally.lines('check "suite" ("true")').at(-1),
      /^stale, passed at turn 2; "notes.txt" changed since/,
    );
  });

  it("marks the line at which status.yaml goes wrong, until it is put right", async () => {
    const rules = (tool) => `counters:\n  - name: calls\n    tool: ${tool}\n`;
    const tally = await driveExtension({ ".tally/status.yaml": rules("run_comand") });
    const editor = await tally.show(".tally/status.yaml");
    const ours = () =>
      vscode.languages.getDiagnostics(editor.document.uri).filter(({ source }) => source === "Tally");
    const { range, message } = await until(() => ours()[0]);
    assert.equal(range.start.line, 2);
    assert.match(message, /Did you mean "run_command"\?/);
    await editor.edit((builder) => builder.replace(new vscode.Range(0, 0, 9, 0), rules("run_command")));
    await editor.document.save();
    await until(() => ours().length === 0);
  });
});
