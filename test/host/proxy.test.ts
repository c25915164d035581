import assert from "node:assert/strict";
import * as vscode from "vscode";
import { readTranscript } from "../../src/transcript/read";
import { driveExtension } from "../support/extension-host";
import { PROXIED_HOST, startProxy } from "../support/network";
import { cleanUp, onCleanup } from "../support/scratch";

async function set(name, value) {
  const update = (next) =>
    vscode.workspace.getConfiguration().update(name, next, vscode.ConfigurationTarget.Global);
  await update(value);
  onCleanup(() => update(undefined));
}

/** The extension behind a proxy that tunnels to the scripted model, and to nothing else. */
async function startBehindProxy(provider) {
  const extension = await driveExtension({}, { provider });
  const { port } = new URL(extension.server.url);
  const proxy = await startProxy(port);
  await set("http.proxy", proxy.url);
  await set("tally.baseUrl", `http://${PROXIED_HOST}:${port}`);
  return { extension, proxy, target: `${PROXIED_HOST}:${port}` };
}

async function failure() {
  const { stopReason, transcript } = await vscode.commands.executeCommand("tally.runTask", "Do the task.");
  assert.equal(stopReason, "error");
  return readTranscript(transcript).events.findLast(({ type }) => type === "task_end").message;
}

describe("the editor's proxy", function () {
  this.timeout(90_000);
  afterEach(cleanUp);

  for (const [provider, path] of [
    ["anthropic", "/v1/messages"],
    ["openai", "/v1/chat/completions"],
  ]) {
    it(`carries the list of models and the requests of the ${provider} provider`, async () => {
      const { extension, proxy, target } = await startBehindProxy(provider);
      await extension.task(["Done."]);
      assert.deepEqual([...new Set(proxy.asked)], [target]);
      assert.ok(proxy.carried.includes("GET /v1/models") && proxy.carried.includes(`POST ${path}`));
    });
  }

  it("is named when it refuses or is gone, and is not gone around", async () => {
    const { extension, proxy } = await startBehindProxy("openai");
    proxy.refusal = "403 Forbidden";
    assert.match(await failure(), /proxy refused.*403.*http\.proxy/);
    proxy.close();
    assert.match(await failure(), /Cannot reach the proxy.*http\.proxy/);
    assert.deepEqual(extension.server.requests, []);
  });
});
