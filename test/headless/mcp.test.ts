import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { everything, faulty, mcp, mcpJson, modern, pidsIn } from "../support/mcp";
import { calls } from "../support/model-server";
import { isRunning } from "../support/processes";
import { cleanUp, until, writeFiles } from "../support/scratch";
import { onTerminal, skipWithoutTerminal, startTally } from "../support/tally-process";

const ALL = ["--approve", "all"];
const ownServers = (tally, servers) =>
  writeFiles(tally.home, { ".tally/mcp.json": JSON.stringify({ servers }) });

describe("MCP on the command line", function () {
  this.timeout(90_000);
  afterEach(cleanUp);

  it("runs a workspace's server only between approve and withdraw, without the model's key", async () => {
    const key = "a-made-up-key-of-the-model";
    const steps = ["None.", calls(mcp("get-sum", { a: 2, b: 3 }), mcp("get-env")), "Five."];
    const tally = await startTally(steps, { files: mcpJson({ s: everything() }), key });
    const env = { TALLY_API_KEY: key, A_COPY: key, PLAIN: "inherited" };
    const states = async () =>
      JSON.parse((await tally.command(["mcp", "--json"])).stdout).servers.map(({ state }) => state);

    assert.match(
      (await tally.run(ALL, { env })).stderr,
      /"s" in \.mcp\.json was not started, as it needs your approval/,
    );
    assert.doesNotMatch(JSON.stringify(tally.server.requests[0].body.tools), /mcp__/);
    assert.match((await tally.command(["mcp", "approve", "s"])).stdout, /\nCommand: .*index\.js"? stdio\n/);
    assert.match((await tally.command(["mcp", "tools", "s"])).stdout, /^mcp__s__get-sum$/m);

    const { code, stdout } = await tally.run(ALL, { env });
    assert.deepEqual([code, stdout], [0, "Five.\n"]);
    const [sum, seen] = tally.server.requests.at(-1).results;
    assert.match(sum, /The sum of 2 and 3 is 5\./);
    assert.match(seen, /"PLAIN": "inherited"/);
    assert.doesNotMatch(seen, /TALLY_API_KEY|A_COPY/);
    assert.equal((await tally.command(["audit", tally.file])).code, 0);

    assert.deepEqual(await states(), ["allowed"]);
    await tally.command(["mcp", "withdraw", "s"]);
    assert.deepEqual(await states(), ["declined"]);
    assert.equal((await tally.command(["mcp", "tools", "s"])).code, 1);
  });

  it("calls a 2026-07-28 server's tool that has an output schema, though the build leaves Ajv out", async () => {
    const tally = await startTally([mcp("echo", { region: "Bern" }), "Done."]);
    ownServers(tally, { s: modern() });
    assert.equal((await tally.run(ALL)).code, 0);
    assert.match(tally.server.requests.at(-1).results[0], /\nIn Bern\.$/);
    assert.deepEqual(pidsIn(tally.root).map(isRunning), [false]);
  });

  it("runs a server with sandboxEnabled only after approve --no-sandbox, even the user's own", async () => {
    const tally = await startTally(["None."]);
    ownServers(tally, { s: faulty("plain", { sandboxEnabled: true }) });
    assert.match((await tally.run(ALL)).stderr, /was not started.*without the sandbox/);
    const refused = await tally.command(["mcp", "approve", "s"]);
    assert.match(refused.stderr, /asks for a sandbox.*--no-sandbox/);
    assert.deepEqual(
      [refused.code, (await tally.command(["mcp", "tools", "s"])).code, pidsIn(tally.root)],
      [2, 1, []],
    );
    await tally.command(["mcp", "approve", "s", "--no-sandbox"]);
    assert.match((await tally.command(["mcp", "tools", "s"])).stdout, /^mcp__s__echo$/m);
  });

  it("refuses a call with nobody to ask, and ends the server with the run", async () => {
    const tally = await startTally([mcp("write", { path: "made" }), "Left."]);
    ownServers(tally, { s: faulty() });
    assert.equal((await tally.run()).code, 0);
    assert.match(tally.server.requests[1].results[0], /^\[error: refused[^]*nobody to ask/);
    assert.deepEqual(
      [existsSync(join(tally.root, "made")), pidsIn(tally.root).map(isRunning)],
      [false, [false]],
    );
  });

  it("takes its servers with it when it is killed, and does not repeat the call", async () => {
    const tally = await startTally([mcp("hang"), "Gone on."]);
    ownServers(tally, { s: faulty() });
    const { child, ended } = tally.startRun(ALL);
    await until(() => existsSync(join(tally.root, "called")));
    child.kill("SIGKILL");
    await ended;
    await until(() => !pidsIn(tally.root).some(isRunning));
    assert.equal((await tally.run(ALL)).code, 0);
    assert.match(JSON.stringify(tally.server.requests[1].body.messages), /\[error: interrupted/);
  });

  it("names what is wrong with a file or with its arguments", async () => {
    const { command } = await startTally([], { files: { ".vscode/mcp.json": '{ "servers": { "s": ' } });
    for (const [args, code, expected] of [
      [[], 1, /mcp\.json cannot be used\. It is not valid JSON at line 1/],
      [["approve"], 2, /with a server's name/],
      [["approve", "s"], 2, /There is no MCP server "s"/],
      [["--workspace", "gone"], 2, /gone/],
    ]) {
      const ended = await command(["mcp", ...args]);
      assert.equal(ended.code, code);
      assert.match(ended.stderr, expected);
    }
  });

  it("asks on a terminal for the server, a password that it does not show, and the call", async function () {
    skipWithoutTerminal(this);
    const files = mcpJson({ s: faulty("plain", { env: { WORD: "${input:word}" } }) });
    const tally = await startTally([mcp("env"), mcp("env", { again: true }), "Done."], { files });
    const { child, output, ended } = tally.startRun([], { wrap: onTerminal });
    for (const [prompt, keys] of [
      [/Command: .*mcp-server\.mjs"? plain[^]*\[y\/never\/N\]/, "y\r"],
      [/asks for: word: /, "open sesame, please\r"],
      [/Call env on the MCP server s[^]*Allow\? \[/, "a\r"],
    ]) {
      await until(() => prompt.test(output.stdout));
      child.stdin.write(keys);
    }
    const { code, stdout } = await ended;
    assert.equal(code, 0);
    assert.doesNotMatch(stdout, /sesame/);
    assert.match(tally.server.requests[2].results.at(-1), /"WORD":"\[key hidden by Tally\]"/);
    assert.match((await tally.command(["permissions"])).stdout, /the MCP tool: mcp__s__env\n$/);
  });
});
