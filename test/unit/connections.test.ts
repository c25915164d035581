import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import undiciTimers from "undici/lib/util/timers.js";
import { fetchThroughProxy } from "../../src/cli/network";
import { CLIENT_OPTIONS } from "../../src/models/client-options";
import { describeWithEachFetch } from "../support/network";
import { cleanUp, onCleanup } from "../support/scratch";

const post = (url, body) => CLIENT_OPTIONS.fetch(url, { method: "POST", body });
/** More than the system's buffers take, so some is still unsent when the answer comes. */
const LARGE = "x".repeat(16_000_000);
const REFUSAL = "HTTP/1.1 413 Too Large\r\ncontent-length: 2\r\n\r\nno";

/** Gives the host and port of a server that speaks no HTTP of its own. */
async function serve(onSocket, port = 0) {
  const server = createServer((socket) => {
    onCleanup(() => socket.destroy());
    onSocket(socket.on("error", () => undefined));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  onCleanup(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

describeWithEachFetch("a connection to a model's server", () => {
  afterEach(cleanUp);

  it("survives a server that refuses a body unread and resets the connection", async () => {
    const host = await serve((socket) =>
      socket.once("data", () => socket.pause().write(REFUSAL, () => socket.destroy())),
    );
    for (let attempt = 0; attempt < 10; attempt++) {
      // The reset may overtake the answer.
      const outcome = await post(`http://${host}`, LARGE).then(
        (response) => response.text(),
        ({ cause }) => cause.code,
      );
      assert.match(outcome, /^(no|ECONNRESET|EPIPE|UND_ERR_SOCKET)$/);
    }
  });

  it("hangs up on a server that has answered without reading the body, as the socket would delay the exit", async () => {
    let accepted;
    const host = await serve((socket) =>
      (accepted = socket).once("data", () => socket.pause().write(REFUSAL)),
    );
    assert.equal(await (await post(`http://${host}`, LARGE)).text(), "no");
    let received = 0;
    accepted.on("data", ({ length }) => (received += length)).resume();
    await new Promise((resolve) => accepted.on("close", resolve));
    assert.ok(received < LARGE.length / 2);
  });

  it("sends again at once if the server has closed a connection that was kept, but not a new one", async () => {
    let connections = 0;
    const host = await serve((socket) => {
      const isLast = ++connections === 3;
      socket.once("data", () =>
        isLast ? socket.destroy() : socket.once("data", () => socket.destroy()).write(REFUSAL),
      );
    });
    const send = async () => (await post(`http://${host}`, "{}")).text();
    assert.deepEqual([await send(), await send(), connections], ["no", "no", 2]);
    await assert.rejects(send(), ({ cause }) => cause.code === "UND_ERR_SOCKET");
    assert.equal(connections, 3);
  });
});

describe("the command's fetch", () => {
  afterEach(cleanUp);

  it("reaches a port that browsers bar", async () => {
    const echo = (socket) => socket.once("data", (head) => socket.end(`HTTP/1.1 200 OK\r\n\r\n${head}`));
    let host;
    for (const port of [10080, 6666, 6566, 6000]) host ??= await serve(echo, port).catch(() => undefined);
    assert.ok(host, "all four ports are taken");
    const head = await (await fetchThroughProxy(`http://${host}/v1`)).text();
    assert.ok(head.startsWith(`GET /v1 HTTP/1.1\r\nhost: ${host}\r\n`), head);
  });

  it("gives up on a TLS handshake after 10 seconds, and waits 5 minutes for a first byte", async () => {
    let onRequest;
    const host = await serve((socket) => socket.once("data", () => onRequest(socket)));
    /** Moves undici's clock, whose timers start at the tick after they were set. */
    const after = (ms, action) => (socket) => {
      for (const step of [0, ms]) undiciTimers.tick(step);
      setImmediate(() => action?.(socket));
    };
    onRequest = after(11_000);
    await assert.rejects(fetchThroughProxy(`https://${host}`), ({ cause }) => /Connect Timeout/.test(cause));
    onRequest = after(295_000, (socket) => socket.end(REFUSAL));
    assert.equal(await (await fetchThroughProxy(`http://${host}`)).text(), "no");
    await sleep(10);
    onRequest = after(301_000);
    await assert.rejects(fetchThroughProxy(`http://${host}`), ({ cause }) => /Headers Timeout/.test(cause));
  });
});
