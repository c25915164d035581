import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { onCleanup } from "./scratch";

/** 127.0.0.1 in another spelling. Neither the editor nor the command takes a proxy to the usual one. */
export const PROXIED_HOST = "[::ffff:7f00:1]";

/** A proxy that tunnels to this port of 127.0.0.1, and to nothing else. Set `refusal` to a status to have it refuse. */
export async function startProxy(port) {
  const proxy = { url: "", asked: [], logins: [], carried: "", refusal: undefined, close: undefined };
  const sockets = [];
  const http = createServer().on("connect", ({ url, headers }, client) => {
    sockets.push(client.on("error", () => undefined));
    proxy.asked.push(url);
    proxy.logins.push(headers["proxy-authorization"]);
    if (proxy.refusal) return client.end(`HTTP/1.1 ${proxy.refusal}\r\n\r\n`);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.on("data", (bytes) => (proxy.carried += bytes));
    pipeline(client, connect(port, "127.0.0.1"), client, () => undefined);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  proxy.url = `http://127.0.0.1:${http.address().port}`;
  proxy.close = () => [http.close(), ...sockets.map((socket) => socket.destroy())];
  onCleanup(proxy.close);
  return proxy;
}

/** Declares the tests twice: over Node's `fetch`, which the editor builds on, and over the command's. */
export function describeWithEachFetch(title, tests) {
  describe(`${title}, with Node's fetch`, tests);
  describe(`${title}, with the command's fetch`, function () {
    const usual = globalThis.fetch;
    before(async () => (globalThis.fetch = (await import("../../src/cli/network")).fetchThroughProxy));
    after(() => (globalThis.fetch = usual));
    tests.call(this);
  });
}
