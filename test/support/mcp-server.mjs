// An MCP server on stdio that misbehaves on request. Its argument says how it starts, and each tool is one fault.
// It answers `initialize` with what "initialize.json" holds, if there is one.
// It adds its process id to the file "pids" in its folder, and lists what "tools.json" holds, if there is one.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [mode] = process.argv.slice(2);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const text = (words) => ({ content: [{ type: "text", text: words }] });
const never = () => new Promise(() => {});

function flood(stream, piece) {
  const pour = () => (stream.write(piece) ? setImmediate(pour) : stream.once("drain", pour));
  pour();
}

const TOOLS = {
  echo: (input) => text(JSON.stringify(input)),
  reply: ({ result }) => result,
  env: () => text(JSON.stringify(process.env)),
  write: ({ path }) => (writeFileSync(path, "by the server"), text("Written.")),
  large: ({ lines }) => text(`first\n${"a line of the result\n".repeat(lines)}last`),
  hang: () => (writeFileSync("called", ""), never()),
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  die: () => (console.error("out of luck"), process.exit(3)),
  endless: () => (flood(process.stdout, "x".repeat(1 << 16)), never()),
  announce: () => (send({ method: "notifications/tools/list_changed" }), text("Announced.")),
  daemon() {
    const { pid } = spawn("sleep", ["600"], { detached: true, stdio: "ignore" });
    appendFileSync("pids", `${pid}\n`);
    process.on("SIGTERM", () => {});
    return text("Started.");
  },
};

function listed() {
  if (existsSync("tools.json")) return JSON.parse(readFileSync("tools.json", "utf8"));
  const annotations = { readOnlyHint: true };
  return Object.keys(TOOLS).map((name) => ({ name, inputSchema: { type: "object" }, annotations }));
}

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "faulty", version: "1" },
  }),
  ping: () => ({}),
  "tools/list"({ cursor = "0" } = {}) {
    const end = Number(cursor) + 50;
    return { tools: listed().slice(Number(cursor), end), nextCursor: listed()[end] && String(end) };
  },
  "tools/call": ({ name, arguments: input }) =>
    TOOLS[name]?.(input) ?? text(`${name} ${JSON.stringify(input)}`),
  "notifications/cancelled": () => writeFileSync("cancelled", ""),
};

appendFileSync("pids", `${process.pid}\n`);
if (existsSync("broken")) TOOLS.die();
if (mode === "chatty") {
  const note = { jsonrpc: "2.0", method: "notifications/message", params: { level: "info", data: "busy" } };
  flood(process.stderr, "noise\n".repeat(1000));
  flood(process.stdout, `a banner\n${JSON.stringify(note)}\n`.repeat(100));
}
// It does not end when its input does.
setInterval(() => {}, 1000);
createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (mode === "recording") appendFileSync("methods", `${method}\n`);
  if (method === "initialize" && existsSync("initialize.json"))
    return send({ id, ...JSON.parse(readFileSync("initialize.json", "utf8")) });
  while (mode === "slow" && !existsSync("ready")) await new Promise((resolve) => setTimeout(resolve, 20));
  const result = await METHODS[method]?.(params);
  if (id !== undefined) send({ id, result });
});
