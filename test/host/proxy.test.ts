import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import * as vscode from "vscode";
import { readTranscript } from "../../src/transcript/read";
import { driveExtension } from "../support/extension-host";
import { cleanUp, onCleanup } from "../support/scratch";

/** The scripted model's own address. The editor takes no proxy to its usual spelling. */
const HOST = "[::ffff:7f00:1]";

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
  const proxy = { asked: [], carried: "", refusal: undefined, close: undefined };
  const sockets = [];
  const http = createServer().on("connect", ({ url }, client) => {
    sockets.push(client);
    proxy.asked.push(url);
    if (proxy.refusal) return client.end(`HTTP/1.1 ${proxy.refusal}\r\n\r\n`);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.on("data", (bytes) => (proxy.carried += bytes));
    pipeline(client, connect(port, "127.0.0.1"), client, () => undefined);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  proxy.close = () => [http.close(), ...sockets.map((socket) => socket.destroy())];
  onCleanup(proxy.close);
  await set("http.proxy", `http://127.0.0.1:${http.address().port}`);
  await set("tally.baseUrl", `http://${HOST}:${port}`);
  return { extension, proxy, target: `${HOST}:${port}` };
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
