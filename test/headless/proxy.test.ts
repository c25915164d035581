import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { resolve } from "node:path";
import { readFileSync } from "node:fs";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { PROXIED_HOST, startProxy } from "../support/network";
import { cleanUp, onCleanup } from "../support/scratch";
import { startTally } from "../support/tally-process";

/** A made-up key, and its self-signed certificate for PROXIED_HOST. */
const PEM = resolve("test/fixtures/loopback.pem");

/** The scripted model behind TLS, and a proxy that leads there. */
async function startBehindProxy(steps) {
  const tally = await startTally(steps);
  const pem = readFileSync(PEM);
  const secure = createServer({ key: pem, cert: pem }, (socket) =>
    pipeline(socket, connect(new URL(tally.server.url).port, "127.0.0.1"), socket, () => undefined),
  );
  await once(secure.listen(0, "127.0.0.1"), "listening");
  onCleanup(() => secure.close());
  const target = `${PROXIED_HOST}:${secure.address().port}`;
  const run = (env) =>
    tally.run(["--base-url", `https://${target}`], { env: { NODE_EXTRA_CA_CERTS: PEM, ...env } });
  return { tally, target, run, proxy: await startProxy(secure.address().port) };
}

describe("the command's proxy", () => {
  afterEach(cleanUp);

  it("is taken from HTTPS_PROXY, with its login, but not for a host in NO_PROXY", async () => {
    const { target, run, proxy } = await startBehindProxy(["Through.", "Direct."]);
    const through = await run({ HTTPS_PROXY: proxy.url.replace("//", "//me:p%40ss@") });
    assert.equal(through.stdout, "Through.\n", through.stderr);
    assert.deepEqual(new Set(proxy.asked.splice(0)), new Set([target]));
    assert.equal(proxy.logins[0], `Basic ${btoa("me:p@ss")}`);
    const direct = await run({ HTTPS_PROXY: proxy.url, NO_PROXY: `.example.invalid,${PROXIED_HOST}` });
    assert.deepEqual([direct.stdout, proxy.asked], ["Direct.\n", []]);
  });

  it("is taken from http_proxy without a scheme, but never to this machine", async () => {
    const tally = await startTally(["Local.", "Through."]);
    const { port } = new URL(tally.server.url);
    const proxy = await startProxy(port);
    const env = { http_proxy: new URL(proxy.url).host };
    assert.deepEqual([(await tally.run([], { env })).stdout, proxy.asked], ["Local.\n", []]);
    await tally.run(["--provider", "openai", "--base-url", `http://${PROXIED_HOST}:${port}`], { env });
    assert.ok(proxy.carried.includes("POST /v1/chat/completions"));
  });

  it("is named when it refuses, is gone or is no address, and is not gone around", async () => {
    const { tally, run, proxy } = await startBehindProxy([]);
    proxy.refusal = "407 Login";
    assert.match((await run({ HTTPS_PROXY: proxy.url })).stderr, /proxy refused.*407.*HTTPS_PROXY/);
    proxy.close();
    assert.match((await run({ HTTPS_PROXY: proxy.url })).stderr, /Cannot reach the proxy.*HTTPS_PROXY/);
    const { stderr } = await run({ HTTPS_PROXY: "http://me:hidden@127.0.0.1:port" });
    assert.match(stderr, /HTTPS_PROXY is not the address of a proxy/);
    assert.doesNotMatch(stderr, /hidden|attempt/);
    assert.deepEqual(tally.server.requests, []);
  });
});
