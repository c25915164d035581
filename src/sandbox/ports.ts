import { readFile } from "node:fs/promises";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import type { Namespaces } from "./namespaces";
import { type Admit, joinStreams } from "./proxy";

/**
 * Makes `localhost` mean the same inside and outside. A server that a command starts is offered to the user's browser, and
 * one of the user's is offered to commands, behind a question.
 */
export interface Ports {
  /** `isIdle`: no command is running, so there is no server inside. The kernel takes a while to list them. */
  sync(isIdle?: boolean): Promise<void>;
  /** The last command has ended. */
  rest(): void;
  /** A server for one of the sandbox's proxies, which is offered to nobody outside. */
  listenInside(): Promise<Server | undefined>;
  close(): void;
}

interface Address {
  host: string;
  port: number;
}

/** As the kernel writes the addresses that loopback reaches, each with the one to connect to. */
const LISTENING = /^ *\d+: (0{8}|\w{6}7F|0{32}|0{24}01000000|0{16}FFFF0000\w{6}7F):(\w{4}) \S+ 0A /gm;

async function listenersOf(pid: number | "self"): Promise<Address[]> {
  const tables = await Promise.all(
    ["tcp", "tcp6"].map((name) => readFile(`/proc/${pid}/net/${name}`, "latin1").catch(() => "")),
  );
  return [...tables.join("").matchAll(LISTENING)].map(([, address = "", port = ""]) => ({
    host: address.endsWith("7F")
      ? Buffer.from(address.slice(-8), "hex").reverse().join(".")
      : address.endsWith("01000000")
        ? "::1"
        : "127.0.0.1",
    port: parseInt(port, 16),
  }));
}

/** `onTaken` hears of a server in the sandbox whose port something else has outside. */
export function linkPorts(namespaces: Namespaces, admit: Admit, onTaken: (port: number) => void): Ports {
  const own = new Set<number>();
  /** By port: the servers outside that lead in, and those inside that lead out. */
  const [inward, outward] = [new Map<number, Server>(), new Map<number, Server | undefined>()];
  let [syncing, isClosed] = [Promise.resolve(), false];

  function dropGone(servers: Map<number, Server | undefined>, present: Address[]): void {
    for (const [port, server] of servers) {
      if (present.some((each) => each.port === port)) continue;
      server?.close();
      servers.delete(port);
    }
  }

  function leadIn({ host, port }: Address): Promise<unknown> {
    const server = createServer({ pauseOnConnect: true }, (socket) => namespaces.forward(socket, host, port));
    inward.set(port, server);
    return new Promise((resolve) => {
      server
        .on("error", () => resolve(onTaken(port)))
        .listen(port, "127.0.0.1", () => resolve(server.unref()));
    });
  }

  async function leadOut({ host, port }: Address): Promise<void> {
    outward.set(port, undefined);
    const server = await namespaces.listen(host === "::1" ? "127.0.0.1" : host, port);
    outward.set(port, server?.unref());
    server?.on("connection", (socket) => {
      Object.assign(socket, { allowHalfOpen: true }).on("error", () => socket.destroy());
      void admit(`localhost:${port}`).then((isAllowed) =>
        isAllowed && !socket.destroyed
          ? joinStreams(socket, connect({ host, port, allowHalfOpen: true }))
          : socket.resetAndDestroy(),
      );
    });
  }

  async function sync(isIdle = false): Promise<void> {
    const [inner, outer] = isClosed
      ? [[], []]
      : await Promise.all([isIdle ? [] : listenersOf(namespaces.pid), listenersOf("self")]);
    const served = inner.filter(({ port }) => !own.has(port) && !outward.get(port));
    const users = outer.filter(({ port }) => !inward.has(port));
    dropGone(inward, served);
    dropGone(outward, users);
    await Promise.all([
      ...served.map(async (each) => inward.has(each.port) || leadIn(each)),
      ...users.map(async (each) => outward.has(each.port) || inward.has(each.port) || leadOut(each)),
    ]);
  }

  const ports: Ports = {
    async listenInside() {
      const opening = syncing.then(() => namespaces.listen("127.0.0.1", 0));
      syncing = opening.then((server) => {
        const { port } = (server?.address() ?? {}) as AddressInfo;
        own.add(port);
        server?.once("close", () => void (syncing = syncing.then(() => void own.delete(port))));
      });
      return opening;
    },
    sync: (isIdle) => (syncing = syncing.then(() => sync(isIdle))),
    rest: () => void (syncing = syncing.then(() => dropGone(inward, []))),
    close() {
      isClosed = true;
      void ports.sync();
    },
  };
  return ports;
}
