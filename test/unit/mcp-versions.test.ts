import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { faulty, mcp, modern, modernOverHttp, outcomes, pidsIn, startMcpAgent } from "../support/mcp";
import { calls } from "../support/model-server";
import { cleanUp, onCleanup, scratchFolder, scratchHome, until } from "../support/scratch";

const names = (agent) => agent.offered().map(({ name }) => name.replace("mcp__s__", ""));
const written = (agent, name) => until(() => existsSync(join(agent.root, name)));
const echo = () => mcp("echo", { region: "Zürich" });

describe("MCP protocol versions", function () {
  this.timeout(90_000);
  beforeEach(() => void scratchHome());
  afterEach(cleanUp);

  for (const [transport, define] of [
    ["stdio", () => modern()],
    ["streamable HTTP", async (root) => ({ url: (await modernOverHttp(root)).url })],
  ]) {
    describe(`a server of 2026-07-28 alone, over ${transport}`, () => {
      async function start() {
        const root = scratchFolder();
        const definition = await define(root);
        return Object.assign(await startMcpAgent({ s: definition }, { root }), { definition });
      }

      it("is started once, offered no capabilities, and called", async () => {
        const agent = await start();
        await agent.task([calls(echo(), mcp("capabilities"), mcp("echo", { region: 1 })), "Done."]);
        assert.deepEqual(agent.warnings, []);
        assert.deepEqual(outcomes(agent), ["ok", "ok", "tool_failed"]);
        assert.match(agent.results()[0], /\nIn Zürich\.$/);
        assert.match(agent.results()[1], /\n\{\}$/);
        assert.equal(pidsIn(agent.root).length, 1);
      });

      it("keeps its other tools when one is odd", async () => {
        const agent = await start();
        agent.write({ "tools.json": JSON.stringify([{ name: "bare" }, { name: 7 }]) });
        await agent.task(["Done."]);
        assert.deepEqual(names(agent), ["bare"]);
      });

      it("has its tools listed again when it announces a change, and only then", async () => {
        const agent = await start();
        await agent.task([echo(), "Done."]);
        await agent.task(["Done."]);
        const listed = agent.servers().all[0].tools;
        await agent.task([mcp("grow"), echo(), "Done."]);
        assert.equal(agent.servers().all[0].tools, listed);
        await agent.task([mcp("fresh"), "Done."]);
        assert.match(agent.results().at(-1), /\nFresh\.$/);
      });

      it("is told of Stop, and goes on serving", async () => {
        const agent = await start();
        const stop = written(agent, "called").then(() => agent.chat.stop());
        await Promise.all([agent.task([mcp("hang")]), stop]);
        await written(agent, "cancelled");
        await agent.task([echo(), "Done."]);
        assert.deepEqual([outcomes(agent), pidsIn(agent.root).length], [["interrupted", "ok"], 1]);
      });

      it("outlives a timeout, unless it has stopped answering", async () => {
        const agent = await start();
        agent.definition.timeoutSeconds = 1;
        await agent.task([mcp("hang"), "Done."]);
        await written(agent, "cancelled");
        const [server] = agent.servers().all;
        assert.equal(server.state, "running");
        await agent.task([echo(), mcp("freeze"), "Done."]);
        await until(() => server.state === "failed");
        assert.deepEqual(outcomes(agent), ["timeout", "ok", "timeout"]);
        assert.deepEqual([server.problem, pidsIn(agent.root).length], ["It stopped answering.", 1]);
      });

      it("fails a call that asks for input, and finishes one that only asks to be resumed", async () => {
        const agent = await start();
        await agent.task([calls(mcp("ask"), mcp("resume")), "Done."]);
        assert.match(agent.results()[0], /^\[error: tool_failed.*\nThe tool asked for more input/);
        assert.match(agent.results()[1], /\nResumed\.$/);
      });

      it("is dropped when a message is too large, or when it dies in a call", async () => {
        const agent = await start();
        await agent.task([mcp("huge"), mcp("die"), "Done."]);
        assert.deepEqual(outcomes(agent), ["unavailable", "unavailable"]);
        assert.match(agent.results()[0], /more than 16 MB/);
        assert.match(agent.results()[1], /its effects are unknown/);
      });
    });
  }

  it("takes up the tools of a remote server that was replaced between two messages", async () => {
    const root = scratchFolder();
    const { child, port, url } = await modernOverHttp(root);
    const agent = await startMcpAgent({ s: { url } }, { root });
    await agent.task([echo(), "Done."]);
    await agent.task(["Done."]);
    child.kill("SIGKILL");
    await once(child, "exit");
    agent.write({ grown: "" });
    await modernOverHttp(root, port);
    await agent.task(["Done."]);
    assert.ok(names(agent).includes("fresh"));
  });

  it("sends an older server `initialize` first, and nothing that it does not know", async () => {
    const agent = await startMcpAgent({ s: faulty("recording") });
    await agent.task([mcp("echo"), "Done."]);
    await agent.task(["Done."]);
    assert.equal(
      readFileSync(join(agent.root, "methods"), "utf8"),
      "initialize\nnotifications/initialized\ntools/list\ntools/call\n",
    );
    assert.equal(pidsIn(agent.root).length, 1);
  });

  it("takes an older server that writes its empty capabilities as lists", async () => {
    const capabilities = { tools: {}, logging: [], completions: [] };
    const result = { protocolVersion: "2024-11-05", capabilities, serverInfo: { name: "s", version: "1" } };
    const agent = await startMcpAgent(
      { s: faulty() },
      { files: { "initialize.json": JSON.stringify({ result }) } },
    );
    await agent.task([mcp("echo"), "Done."]);
    assert.deepEqual(outcomes(agent), ["ok"]);
  });

  describe("with no version in common", () => {
    const data = { supported: ["2031-01-01"], requested: "2025-11-25" };
    const error = { code: -32022, message: "Unsupported protocol version", data };
    const result = {
      protocolVersion: "2031-01-01",
      capabilities: {},
      serverInfo: { name: "s", version: "1" },
    };
    const CAUSE_AND_FIX =
      /takes only MCP "2031-01-01", and Tally asks for 2025-11-25 or 2026-07-28\. Update Tally, or/;

    for (const [how, answer] of Object.entries({ refuses: { error }, "proposes its own": { result } })) {
      it(`names the cause and the fix for a program that ${how}`, async () => {
        const files = { "initialize.json": JSON.stringify(answer) };
        const agent = await startMcpAgent({ s: faulty() }, { files });
        await agent.task(["Done."]);
        assert.match(agent.warnings.join(), CAUSE_AND_FIX);
      });
    }

    it("names them for a remote server that does not know `initialize`, and then refuses", async () => {
      const server = createServer(async (request, response) => {
        const { id, method } = JSON.parse(Buffer.concat(await request.toArray()));
        const [status, refusal] =
          method === "initialize" ? [404, { code: -32601, message: "Not found" }] : [400, error];
        response.writeHead(status).end(JSON.stringify({ jsonrpc: "2.0", id, error: refusal }));
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
      onCleanup(() => (server.closeAllConnections(), server.close()));
      const agent = await startMcpAgent({ s: { url: `http://127.0.0.1:${server.address().port}/mcp` } });
      await agent.task(["Done."]);
      assert.match(agent.warnings.join(), CAUSE_AND_FIX);
    });
  });
});
