// A server of the official SDK that takes only the 2026-07-28 protocol: on stdio, or over HTTP if given a port.
// It adds its process id to the file "pids" in its folder, and lists what "tools.json" holds, if there is one.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import {
  CLIENT_CAPABILITIES_META_KEY,
  createMcpHandler,
  inputRequired,
  McpServer,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

const [port] = process.argv.slice(2);
const text = (words) => ({ content: [{ type: "text", text: words }] });
const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
let handler;

function build() {
  const server = new McpServer({ name: "modern", version: "1" });
  const add = (name, run) => server.registerTool(name, {}, run);
  const addFresh = () => add("fresh", () => text("Fresh."));
  // Over HTTP, the SDK refuses a call that does not repeat this argument in a header.
  const inputSchema = z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) });
  server.registerTool("echo", { inputSchema, outputSchema: z.object({ region: z.string() }) }, (input) => ({
    ...text(`In ${input.region}.`),
    structuredContent: input,
  }));
  add("capabilities", ({ mcpReq }) => text(JSON.stringify(mcpReq.envelope[CLIENT_CAPABILITIES_META_KEY])));
  add("hang", ({ mcpReq }) => {
    mcpReq.signal.addEventListener("abort", () => writeFileSync("cancelled", ""));
    writeFileSync("called", "");
    return new Promise(() => {});
  });
  add("freeze", () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0));
  add("die", () => process.exit(3));
  add("huge", () => text("x".repeat(17 << 20)));
  add("ask", () =>
    inputRequired({ inputRequests: { who: inputRequired.elicit({ message: "Who?", requestedSchema }) } }),
  );
  add("resume", ({ mcpReq }) =>
    mcpReq.requestState() ? text("Resumed.") : inputRequired({ requestState: "half" }),
  );
  add("grow", () => {
    writeFileSync("grown", "");
    if (handler) handler.notify.toolsChanged();
    else addFresh();
    return text("Grown.");
  });
  if (existsSync("grown")) addFresh();
  if (existsSync("tools.json"))
    server.server.setRequestHandler("tools/list", () => ({
      tools: JSON.parse(readFileSync("tools.json", "utf8")),
    }));
  return server;
}

appendFileSync("pids", `${process.pid}\n`);
if (port === undefined) serveStdio(build, { legacy: "reject" });
else {
  handler = createMcpHandler(build, { legacy: "reject" });
  const http = createServer(toNodeHandler(handler));
  http.listen(Number(port), "127.0.0.1", () => process.send(http.address().port));
}
