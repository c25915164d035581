import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createServers } from "../../src/mcp/servers";
import { startAgent, TEST_KEY } from "./agent";
import { call } from "./model-server";
import { onCleanup, scratchFolder } from "./scratch";

const EVERYTHING = resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
const MODERN = resolve("test/support/mcp-modern-server.mjs");

export const everything = () => ({ command: process.execPath, args: [EVERYTHING, "stdio"] });

/** Left alone, the server would listen on every interface, and not say which port it got. */
const ON_LOOPBACK = `
import { Server } from "node:net";
const { listen } = Server.prototype;
Server.prototype.listen = function (port) {
  return listen.call(this, Number(port), "127.0.0.1", () => process.send(this.address().port));
};`;

export async function everythingOverHttp(wanted = 0) {
  const args = [
    "--import",
    `data:text/javascript,${encodeURIComponent(ON_LOOPBACK)}`,
    EVERYTHING,
    "streamableHttp",
  ];
  const child = spawn(process.execPath, args, {
    env: { PORT: String(wanted) },
    stdio: ["ignore", "pipe", "ignore", "ipc"],
  });
  onCleanup(() => child.kill("SIGKILL"));
  const server = { child, output: "", port: (await once(child, "message"))[0] };
  child.stdout.on("data", (text) => (server.output += text));
  return Object.assign(server, { url: `http://127.0.0.1:${server.port}/mcp` });
}

/** The definition of a server that misbehaves on request. */
export const faulty = (mode = "plain", more = {}) => ({
  command: process.execPath,
  args: [resolve("test/support/mcp-server.mjs"), mode],
  ...more,
});
/** The definition of a server that takes only the 2026-07-28 protocol. */
export const modern = (more = {}) => ({ command: process.execPath, args: [MODERN], ...more });

/** The same server over HTTP. It writes its files to `cwd`. */
export async function modernOverHttp(cwd, wanted = 0) {
  const child = spawn(process.execPath, [MODERN, String(wanted)], {
    cwd,
    env: {},
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  onCleanup(() => child.kill("SIGKILL"));
  const [port] = await once(child, "message");
  return { child, port, url: `http://127.0.0.1:${port}/mcp` };
}

export const mcp = (tool, input = {}, server = "s") => call(`mcp__${server}__${tool}`, input);
export const outcomes = (agent) => agent.events("tool_result").map(({ failure = "ok" }) => failure);
export const mcpJson = (mcpServers) => ({ ".mcp.json": JSON.stringify({ mcpServers }) });

/** The processes that `faulty` servers have started in this folder. */
export function pidsIn(root) {
  const file = join(root, "pids");
  return existsSync(file) ? readFileSync(file, "utf8").trim().split("\n").map(Number) : [];
}

/** The agent with `servers` as the user's own. `mcpHost` adds to what the servers are given. Call `scratchHome` first. */
export async function startMcpAgent(servers, { mcpHost = {}, host = {}, workspace = {}, ...options } = {}) {
  const root = options.root ?? scratchFolder();
  const [warnings, logged] = [[], []];
  const open = () =>
    createServers({
      workspace: () => ({ roots: [root], trusted: true, ...workspace }),
      setting: () => servers,
      modelKey: async () => TEST_KEY,
      log: (_, line) => logged.push(line),
      startWaitMs: 60_000,
      ...mcpHost,
    });
  const own = { mcp: open(), onWarning: (message) => warnings.push(message), ...host };
  const agent = await startAgent({ ...options, root, workspace, host: own });
  onCleanup(() => own.mcp.close());
  return Object.assign(agent, {
    warnings,
    logged,
    servers: () => own.mcp,
    /** The MCP tools of the last request. */
    offered: () => agent.server.requests.at(-1).body.tools.filter(({ name }) => name.startsWith("mcp__")),
    /** As when the window is closed and opened again. */
    async reload() {
      await own.mcp.close();
      own.mcp = open();
      await agent.reopen();
    },
  });
}
