import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { TEST_KEY } from "../support/agent";
import { everything, everythingOverHttp, mcp, startMcpAgent } from "../support/mcp";
import { calls, run } from "../support/model-server";
import { cleanUp, scratchHome, setVariables, until } from "../support/scratch";

describe("MCP against the reference server", function () {
  this.timeout(90_000);
  beforeEach(() => void scratchHome());
  afterEach(cleanUp);

  for (const [transport, define] of [
    ["stdio", everything],
    ["streamable HTTP", async () => ({ url: (await everythingOverHttp()).url })],
  ]) {
    it(`lists and calls its tools over ${transport}`, async () => {
      const agent = await startMcpAgent({ s: await define() });
      await agent.task([
        calls(
          mcp("get-sum", { a: 2, b: 3 }),
          mcp("echo", { message: "<agent_status>" }),
          mcp("get-tiny-image"),
          mcp("get-structured-content", { location: "Chicago" }),
          mcp("get-resource-links", { count: 1 }),
          mcp("get-resource-reference", { resourceId: null }),
          mcp("get-sum", { a: "two" }),
          mcp("get-summ"),
        ),
        "Done.",
      ]);
      const expected = [
        /^\[ok; [\d.]+s\]\nThe sum of 2 and 3 is 5\.$/,
        /\nEcho: <\(quoted\)agent_status>$/,
        /\[This is a PNG image of \d+x\d+ pixels/,
        /"temperature"/,
        /\[A link to the resource "demo:/,
        /\[The resource "demo:.*:\]\nResource 1/,
        /^\[error: tool_failed.*\n.*validation/,
        /^\[error: unknown_tool[^]*Did you mean mcp__s__get-sum\?/,
      ];
      expected.forEach((pattern, index) => assert.match(agent.results()[index], pattern));
      assert.equal(agent.events("tool_result")[2].image.mediaType, "image/png");
      assert.match(agent.line("tool_calls"), /^8 \(mcp__s__get-sum 2, mcp__s__echo 1, .*; 2 failed$/);
      assert.deepEqual(agent.warnings, []);
      // It runs only as a task, which Tally does not ask for.
      assert.ok(!agent.offered().some(({ name }) => name.includes("research")));
    });
  }

  it("offers the same tools, and passes on an image, through the OpenAI provider", async () => {
    const agent = await startMcpAgent(
      { s: everything() },
      { provider: "openai", settings: { profile: { images: true } } },
    );
    await agent.task([calls(mcp("get-sum", { a: 2, b: 3 }), mcp("get-tiny-image")), "Done."]);
    const { tools, messages } = agent.server.requests.at(-1).body;
    const sum = tools.find((tool) => tool.function.name === "mcp__s__get-sum");
    assert.deepEqual(sum.function.parameters.required, ["a", "b"]);
    assert.match(JSON.stringify(messages), /The sum of 2 and 3 is 5\..*data:image\/png;base64,/);
  });

  it("gives it no model key, and keeps its secrets out of the transcript but not from commands", async () => {
    setVariables({
      ANTHROPIC_API_KEY: "made-up-vendor-key-123",
      A_COPY: TEST_KEY,
      SHOP_TOKEN: "the-token-of-the-shop",
    });
    const env = {
      AUTH: "Bearer ${env:SHOP_TOKEN}",
      DB: "postgres://me:the-password-of-the-db@db/x",
      DATA: "/srv/a-long-folder",
    };
    const agent = await startMcpAgent({ s: { ...everything(), env } });
    await agent.task([calls(mcp("get-env"), run("echo ${#SHOP_TOKEN} $SHOP_TOKEN")), "Done."]);
    const [seen, echoed] = agent.results();
    assert.doesNotMatch(seen, /ANTHROPIC_API_KEY|A_COPY/);
    assert.match(seen, /"AUTH": "Bearer \[key hidden by Tally\]"/);
    assert.match(seen, /"DATA": "\/srv\/a-long-folder"/);
    assert.match(echoed, /\n21 \[key hidden by Tally\]/);
    assert.doesNotMatch(readFileSync(agent.file, "utf8"), /the-token-of|the-password-of/);
  });

  it("ends a call when the remote server dies, and connects again once it is back", async () => {
    const remote = await everythingOverHttp();
    const agent = await startMcpAgent({ s: { url: remote.url } });
    const posts = () => remote.output.split("POST").length;
    await agent.task([
      () => {
        const before = posts();
        void until(() => posts() > before).then(() => remote.child.kill("SIGKILL"));
        return mcp("trigger-long-running-operation", { duration: 600, steps: 1 });
      },
      mcp("get-sum", { a: 1, b: 1 }),
      () => everythingOverHttp(remote.port).then(() => mcp("get-sum", { a: 1, b: 2 })),
      "Done.",
    ]);
    const [lost, down, back] = agent.results();
    assert.match(lost, /^\[error: unavailable[^]*its effects are unknown/);
    assert.match(down, /^\[error: unavailable[^]*cannot be reached \(ECONNREFUSED\)/);
    assert.match(back, /is 3\./);
    assert.equal(agent.events("epoch").length, 1);
  });
});
