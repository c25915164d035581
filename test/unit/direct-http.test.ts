import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { sendDirectly } from "../../src/models/direct-http";
import { cleanUp, onCleanup } from "../support/scratch";

const POST = { method: "POST", headers: new Headers() };
/** More than the system's buffers take, so some is still unsent when the answer comes. */
const LARGE = [Buffer.alloc(32_000_000)];
const REFUSAL = "HTTP/1.1 413 Too Large\r\ncontent-length: 2\r\n\r\nno";

/** Gives the host and port of a server that speaks no HTTP of its own. */
async function serve(onSocket) {
  const server = createServer((socket) => {
    onCleanup(() => socket.destroy());
    onSocket(socket.on("error", () => undefined));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanup(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

describe("requests without fetch", () => {
  afterEach(cleanUp);

  it("survives a server that refuses a body unread and resets the connection", async () => {
    const host = await serve((socket) =>
      socket.once("data", () => socket.pause().write(REFUSAL, () => socket.destroy())),
    );
    for (let attempt = 0; attempt < 10; attempt++) {
      // The reset may overtake the answer.
      const outcome = await sendDirectly(`http://${host}`, POST, LARGE).then(
        (response) => response.text(),
        ({ code }) => code,
      );
      assert.match(outcome, /^(no|ECONNRESET|EPIPE)$/);
    }
  });

  it("hangs up on a server that has answered without reading the body, as the socket would delay the exit", async () => {
    let accepted;
    const host = await serve((socket) =>
      (accepted = socket).once("data", () => socket.pause().write(REFUSAL)),
    );
    assert.equal(await (await sendDirectly(`http://${host}`, POST, LARGE)).text(), "no");
    let received = 0;
    accepted.on("data", ({ length }) => (received += length)).resume();
    await new Promise((resolve) => accepted.on("close", resolve));
    assert.ok(received < LARGE[0].length / 2);
  });

  it("sends again at once if the server has closed a connection that was kept, but not a new one", async () => {
    let connections = 0;
    const host = await serve((socket) => {
      const isLast = ++connections === 3;
      socket.once("data", () =>
        isLast ? socket.destroy() : socket.once("data", () => socket.destroy()).write(REFUSAL),
      );
    });
    const send = async () => (await sendDirectly(`http://${host}`, POST, [Buffer.from("{}")])).text();
    assert.deepEqual([await send(), await send(), connections], ["no", "no", 2]);
    await assert.rejects(send(), { code: "ECONNRESET" });
    assert.equal(connections, 3);
  });

  it("counts the TLS handshake as part of connecting", async () => {
    const host = await serve(() => undefined);
    await assert.rejects(sendDirectly(`https://${host}`, POST, [], 50), /timed out/);
  });
});
