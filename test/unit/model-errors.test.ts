import assert from "node:assert/strict";
import { getEventListeners, once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { normalizeBaseUrl } from "../../src/models/endpoint";
import { listModels, pingModel, testConnection } from "../../src/models/provider";
import { startAgent, TEST_KEY } from "../support/agent";
import { describeWithEachFetch } from "../support/network";
import { call, startModelServer } from "../support/model-server";
import { cleanUp, onCleanup } from "../support/scratch";

const write = call("write_file", { path: "a.txt", content: "x" });

async function serve(handler) {
  const http = createServer(handler);
  await once(http.listen(0, "127.0.0.1"), "listening");
  onCleanup(() => http.close().closeAllConnections());
  return `http://127.0.0.1:${http.address().port}`;
}

for (const provider of ["anthropic", "openai"])
  describeWithEachFetch(`model errors, on ${provider}`, () => modelErrors(provider));

function modelErrors(provider) {
  afterEach(cleanUp);
  const at = (origin, key = undefined) => ({ provider, url: normalizeBaseUrl(origin, provider), key });

  async function failureAt(url) {
    const agent = await startAgent({ settings: { endpoint: at(url, TEST_KEY) } });
    const { reason, message } = await agent.task([]);
    assert.deepEqual([reason, agent.events("retry")], ["error", []]);
    return message;
  }

  for (const failure of [
    ...[408, 429, 500, 502, 529].map((status) => ({ status })),
    { status: 503, message: "Service suspended" },
    { status: 500, message: "The billing service is down" },
    { status: 429, message: "Try again in 20s, or raise the limit on the billing page" },
    { status: 429, message: "usage limit", headers: { "retry-after": "0" } },
    ...["socket", "early", "error"].map((breaks) => ({ breaks, text: "Half", calls: [write] })),
  ]) {
    it(`sends the same bytes again after ${failure.breaks ?? failure.status} ${failure.message ?? ""}`, async () => {
      const agent = await startAgent({ provider });
      assert.equal((await agent.task([failure, failure, "Done."])).reason, "done");
      assert.equal(new Set(agent.server.requests.map(({ raw }) => raw)).size, 1);
      assert.deepEqual(
        ["request", "retry", "reply"].map((type) => agent.events(type).length),
        [1, 2, 1],
      );
      assert.deepEqual(readdirSync(agent.root), []);
    });
  }

  it("doubles the wait, gives up after six attempts, and can go on later", async () => {
    const agent = await startAgent({ provider });
    assert.match((await agent.task(Array(6).fill({ status: 529 }))).message, /6 attempts.*overloaded/);
    assert.deepEqual(
      agent.events("retry").map(({ waitMs }) => waitMs),
      [1, 2, 4, 8, 16],
    );
    assert.equal((await agent.resume(["Done."])).reason, "done");
  });

  const wait = (value) => ({ status: 429, headers: { "retry-after": value } });
  for (const [failure, reason, advice] of [
    [wait("3600"), "error", /asks to wait 1h/],
    [wait("Fri, 01 Jan 2100 00:00:00 GMT"), "error", /asks to wait \d+d/],
    [{ status: 429, message: "You have reached your monthly spend limit" }, "error", /spending limit/],
    [{ status: 400, message: "Your credit balance is too low" }, "error", /spending limit/],
    [
      { status: 429, message: "You exceeded your current quota, check your plan and billing details" },
      "error",
      /spending limit/,
    ],
    [{ status: 400, message: "smol:latest does not support tools" }, "error", /needs tool calls/],
    [{ status: 500, message: "image input is not supported" }, "error", /"images": false/],
    [{ status: 400, message: "Unsupported value: 'reasoning_effort'" }, "error", /tally.effort/],
    [
      { status: 400, message: "max_tokens is too large: 64000" },
      "error",
      /Lower the limit .*--max-output-tokens/,
    ],
    [{ status: 404, message: "The model `x` does not exist" }, "error", /no model "claude-sonnet-5-6"/],
    [{ status: 401 }, "error", /rejected the key.*Set API Key.*TALLY_API_KEY/],
    [{ status: 403 }, "error", /does not let this key in/],
    [{ status: 404, message: "model: claude-sonnet-5-6" }, "error", /no model "claude-sonnet-5-6".*--model/],
    [{ status: 404, message: "Not found" }, "error", /does not serve.*--base-url/],
    [{ status: 400, message: "Something else" }, "error", /refused the request.*Something else/],
  ]) {
    it(`names the fix for ${JSON.stringify(failure)} at once`, async () => {
      const agent = await startAgent({ provider });
      const end = await agent.task([failure]);
      assert.equal(end.reason, reason);
      assert.match(end.message, advice);
      assert.equal((await agent.task(["Done."])).reason, "done");
    });
  }

  it("names the chat template when it refuses even the form for strict roles", async () => {
    const agent = await startAgent({ provider });
    const refusal = { status: 500, message: "Conversation roles must alternate" };
    assert.match((await agent.task([refusal, refusal])).message, /chat template/);
  });

  it("names the URL when nothing listens there", async () => {
    const server = await startModelServer();
    await server.close();
    assert.match(await failureAt(server.url), /Cannot reach .*ECONNREFUSED.*--base-url/);
  });

  it("names the URL when a web page answers", async () => {
    const url = await serve((_, response) => response.setHeader("content-type", "text/html").end("<p>Hi"));
    assert.match(await failureAt(url), /did not answer as a model server.*--base-url/);
  });

  it("names the URL when https is used for an http server", async () => {
    const url = await serve((_, response) => response.end());
    assert.match(await failureAt(url.replace("http", "https")), /Cannot reach.*--base-url/);
  });

  it("follows no redirect, which would carry the key along", async () => {
    let visits = 0;
    const location = await serve((_, response) => response.end(String(++visits)));
    const url = await serve((_, response) => response.writeHead(307, { location }).end());
    assert.match(await failureAt(url), /--base-url/);
    assert.deepEqual(await listModels(at(url, TEST_KEY)), []);
    assert.equal(visits, 0);
  });

  for (const [encoding, compress] of Object.entries({
    gzip: gzipSync,
    deflate: deflateSync,
    br: brotliCompressSync,
  })) {
    it(`reads an answer in ${encoding}, which a gateway may send unasked`, async () => {
      const body = compress(JSON.stringify({ data: [{ id: "packed" }] }));
      const headers = { "content-type": "application/json", "content-encoding": encoding };
      const url = await serve((_, response) => response.writeHead(200, headers).end(body));
      assert.deepEqual(await listModels(at(url)), [{ id: "packed" }]);
    });
  }

  it("tries again after an answer with no body", async () => {
    const url = await serve((_, response) => response.writeHead(204).end());
    await assert.rejects(testConnection(at(url), "m"), { kind: "passing" });
  });

  it("hangs up when it is stopped, before the answer or in the middle of it", async () => {
    for (const hasBegun of [false, true]) {
      const stop = new AbortController();
      let hungUp;
      const url = await serve((request, response) => {
        hungUp = once(response, "close");
        if (hasBegun) response.writeHead(200, { "content-type": "text/event-stream" }).write(": wait\n\n");
        request.resume().on("end", () => setImmediate(() => stop.abort()));
      });
      await assert.rejects(pingModel(at(url), "m", stop.signal));
      await hungUp;
    }
  });

  it("leaves no listener on the task's signal, after a reply or a failure", async () => {
    const { url, close } = await startModelServer(["OK", { status: 500 }]);
    onCleanup(close);
    const { signal } = new AbortController();
    await pingModel(at(url), "m", signal);
    await assert.rejects(pingModel(at(url), "m", signal), /Server error/);
    await listModels(at(url), undefined, signal);
    assert.deepEqual(getEventListeners(signal, "abort"), []);
  });

  it("tests a key with one small request", async () => {
    const { url, close } = await startModelServer(["OK"], { key: TEST_KEY });
    onCleanup(close);
    await assert.rejects(testConnection(at(url), "m"), /needs a key/);
    await assert.rejects(testConnection(at(url, "wrong"), "m"), /rejected the key/);
    await assert.rejects(testConnection(at(url, "pasted “key”"), "m"), /Enter it again/);
    await testConnection(at(url, TEST_KEY), "m");
    assert.deepEqual(await listModels(at(url, TEST_KEY)), [{ id: "scripted" }]);
  });
}
