import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { editorEndpoint } from "../../src/editor/models/provider";
import { readTranscript } from "../../src/transcript/read";
import { assertSound, startAgent } from "../support/agent";
import { driveExtension } from "../support/extension-host";
import { PICTURE } from "../support/long-chats";
import { call } from "../support/model-server";
import { providerContract } from "../support/provider-contract";
import { cleanUp, until } from "../support/scratch";
import { registerScriptedModel, SCRIPTED_MODEL } from "../support/scripted-language-model";

const SETTINGS = { endpoint: editorEndpoint(SCRIPTED_MODEL), model: SCRIPTED_MODEL };

describe("the provider contract, on the editor's models", () =>
  providerContract(async () => ({ server: registerScriptedModel(), settings: SETTINGS })));

describe("the editor's models", () => {
  afterEach(cleanUp);

  const start = (options = {}, files = {}) =>
    startAgent({ files, settings: SETTINGS, scripted: registerScriptedModel(options) });

  it("serve the extension by its settings alone, in a chat that then moves to a server", async () => {
    const model = registerScriptedModel();
    const tally = await driveExtension(
      { "a.txt": "the text" },
      { provider: "editor", model: SCRIPTED_MODEL },
    );
    model.script.push(call("read_file", { path: "a.txt" }), "Done here.");
    const { stopReason, transcript } = await vscode.commands.executeCommand("tally.runTask", "Read it.");
    assert.deepEqual([stopReason, model.rejections, tally.server.lookups], ["done", [], []]);
    assertSound(transcript, model);

    const settings = vscode.workspace.getConfiguration("tally");
    await settings.update("provider", "openai", vscode.ConfigurationTarget.Global);
    await tally.task(["Done there."]);
    assert.match(tally.server.requests[0].raw, /the text[^]*Done here\./);
    const epochs = readTranscript(transcript).events.filter(({ type }) => type === "epoch");
    assert.deepEqual(
      [...new Set(epochs.map(({ provider, endpoint }) => `${provider} ${endpoint}`))],
      ["editor vscode.lm", `openai ${tally.server.url}/v1`],
    );
  });

  it("give the window and take images as the editor says, and their figures are marked as estimates", async () => {
    const info = { maxInputTokens: 50_000, capabilities: { toolCalling: true, imageInput: true } };
    const agent = await start({ info }, { "a.png": PICTURE });
    await agent.task([call("read_file", { path: "a.png" }), "Done."]);
    assert.ok(agent.server.requests[1].raw.includes(PICTURE.toString("base64")));
    const { context, cache, cost } = agent.chat.state.meter.read();
    assert.deepEqual([context.window, context.estimated, cache], [50_000, true, undefined]);
    assert.deepEqual(cost, { unpriced: [SCRIPTED_MODEL], unreported: 0, estimated: true });
  });

  it("have no figures, rather than zeros, when their extension cannot count", async () => {
    const agent = await start({ count: () => assert.fail("no tokenizer") });
    assert.equal((await agent.task(["Done."])).reason, "done");
    assert.equal(agent.events("reply")[0].usage, undefined);
  });

  it("are not sent a request that their own count says is too large", async () => {
    const agent = await start({ count: () => 100_001 });
    assert.equal((await agent.task([])).reason, "context_full");
    assert.deepEqual(agent.server.requests, []);
  });

  it("are waited for while their extension starts", async () => {
    const scripted = { script: [], requests: [], rejections: [] };
    const agent = await startAgent({ settings: SETTINGS, scripted, host: { probeWaitMs: 1 } });
    const ending = agent.chat.send("Hello.");
    await until(() => agent.events("request").length > 0);
    // The editor answers in order, so by then Tally has looked and found none.
    for (let look = 0; look < 3; look++)
      assert.deepEqual(await vscode.lm.selectChatModels({ vendor: "scripted" }), []);
    registerScriptedModel().script.push("Done.");
    const { reason, message } = await ending;
    assert.equal(reason, "done", message);
  });

  it("have no call of a reply run when the input of one is not an object", async () => {
    const agent = await start();
    const write = call("write_file", { path: "a.txt", content: "x" });
    await agent.task([{ calls: [call("find_files", '{"patt'), write] }, "Done."]);
    assert.ok(!existsSync(join(agent.root, "a.txt")));
    assert.match(agent.results()[1], /none of the reply's calls ran/);
  });

  it("are refused if they cannot call tools", async () => {
    const agent = await start({ info: { capabilities: {} } });
    assert.match((await agent.task([])).message, /cannot call tools.*Choose Model/);
  });

  for (const [error, advice] of [
    [vscode.LanguageModelError.NoPermissions("No."), /not allowed to use.*choose Allow/],
    [vscode.LanguageModelError.Blocked("No."), /are blocked.*choose another model/],
    [vscode.LanguageModelError.NotFound("No."), /does not offer the model.*signed in/],
    [new Error("Monthly quota reached, try again later"), /Monthly quota reached/],
  ]) {
    it(`end the task with the cause, and no retry, on ${error.code ?? error.message}`, async () => {
      const agent = await start();
      assert.match((await agent.task([error])).message, advice);
      assert.deepEqual(agent.events("retry"), []);
    });
  }
});
