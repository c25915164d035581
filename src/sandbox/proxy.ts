import { lookup } from "node:dns/promises";
import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import { connect, isIP, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { getProxyForUrl } from "proxy-from-env";

/** Whether a command may reach this host, which has its port unless that is one of the web's. It may ask the user. */
export type Admit = (host: string) => Promise<boolean>;

const LOOPBACK = /^(localhost$|(::ffff:)?127\.|0\.0\.0\.0$|::1?$)/;
const LINK_LOCAL = /^((::ffff:)?169\.254\.|fe[89ab].:)/i;

function hostName(host: string, port: number): string {
  if (LOOPBACK.test(host) && (isIP(host) || host === "localhost")) return `localhost:${port}`;
  const name = isIP(host) === 6 ? `[${host}]` : host;
  return port === 80 || port === 443 ? name : `${name}:${port}`;
}

export function joinStreams(one: Duplex, other: Duplex): void {
  one.on("error", () => other.destroy()).pipe(other);
  other.on("error", () => one.destroy()).pipe(one);
}

/** The only way out of the sandbox's network. It is given its connections, and listens nowhere itself. */
export function createProxy(admit: Admit): http.Server {
  /** Where to connect to. Nothing is looked up before the user has agreed, since a name can carry data too. */
  async function route(url: URL): Promise<{ host: string; port: number; through?: URL }> {
    const [host, port] = [
      url.hostname.replace(/^\[|\]$/g, ""),
      Number(url.port) || (url.protocol === "https:" ? 443 : 80),
    ];
    const name = hostName(host, port);
    if (!/^[\w.:[\]-]{1,260}$/.test(name) || !(await admit(name)))
      throw new Error(`Tally's sandbox does not allow ${name}.`);
    if (name.startsWith("localhost:")) return { host, port };
    const outer = getProxyForUrl(url.href);
    if (outer) return { host, port, through: new URL(outer) };
    const { address } = await lookup(host);
    if (!isIP(host) && (LOOPBACK.test(address) || LINK_LOCAL.test(address)))
      throw new Error(`Tally's sandbox does not follow ${name} to ${address}.`);
    return { host: address, port };
  }

  async function passOn(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const url = new URL(request.url ?? "");
    if (url.protocol !== "http:") throw new Error("Tally's sandbox takes https only through CONNECT.");
    const { host, port, through } = await route(url);
    const options = { method: request.method, headers: { ...request.headers, host: url.host } };
    const outgoing = through
      ? requestOf(through, { ...options, path: url.href })
      : http.request({ ...options, host, port, path: url.pathname + url.search, agent: false });
    response.on("close", () => outgoing.destroy());
    request.pipe(outgoing.on("error", () => response.headersSent && response.destroy()));
    const [answer] = (await once(outgoing, "response")) as [http.IncomingMessage];
    answer
      .on("error", () => response.destroy())
      .pipe(response.writeHead(answer.statusCode ?? 502, answer.rawHeaders));
  }

  async function tunnel(target: string): Promise<Socket> {
    const { host, port, through } = await route(new URL(`https://${target}`));
    if (!through) {
      const socket = connect({ host, port, allowHalfOpen: true });
      return once(socket, "connect").then(() => socket);
    }
    const asking = requestOf(through, { method: "CONNECT", path: target, headers: { host: target } }).end();
    const [{ statusCode }, socket, head] = (await once(asking, "connect")) as [
      http.IncomingMessage,
      Socket,
      Buffer,
    ];
    socket.unshift(head);
    if (statusCode === 200) return socket;
    socket.destroy();
    throw new Error(`Your proxy answered ${statusCode}.`);
  }

  const statusOf = (error: NodeJS.ErrnoException): number => (error.code ? 502 : 403);
  return http
    .createServer({ requestTimeout: 0 }, (request, response) => {
      passOn(request, response).catch((error: Error) =>
        response.writeHead(statusOf(error)).end(`${error.message}\n`),
      );
    })
    .on("connect", (request: http.IncomingMessage, client: Duplex, head: Buffer) => {
      client.on("error", () => client.destroy());
      tunnel(request.url ?? "").then(
        (socket) => {
          if (client.destroyed) return void socket.destroy();
          client.write("HTTP/1.1 200 Connected\r\n\r\n");
          socket.write(head);
          joinStreams(client, socket);
        },
        (error: Error) =>
          client.end(`HTTP/1.1 ${statusOf(error)} ${error.message.replace(/[^ -~]/g, "")}\r\n\r\n`),
      );
    });
}

/** To the user's own proxy. */
function requestOf(proxy: URL, options: http.RequestOptions): http.ClientRequest {
  const login = proxy.username && btoa(decodeURIComponent(`${proxy.username}:${proxy.password}`));
  const headers = { ...options.headers, ...(login && { "proxy-authorization": `Basic ${login}` }) };
  const { request } = proxy.protocol === "https:" ? https : http;
  return request({ ...options, headers, host: proxy.hostname, port: proxy.port, agent: false });
}
