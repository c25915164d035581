import assert from "node:assert/strict";
import { PAGES, PICTURE, readPages } from "../support/long-chats";
import { everything, mcp, startMcpAgent } from "../support/mcp";
import { calls } from "../support/model-server";
import { cleanUp, scratchHome } from "../support/scratch";

describe("a chat that uses everything at once", function () {
  this.timeout(90_000);
  afterEach(cleanUp);

  for (const strategy of ["auto", "append", "off"]) {
    it(`audits clean, and rebuilds every request (${strategy})`, async () => {
      scratchHome();
      const profile = { contextWindow: 24_000, images: true };
      const agent = await startMcpAgent(
        { s: { ...everything(), tools: ["echo", "get-tiny-image"] } },
        { files: { ...PAGES, "a.png": PICTURE }, settings: { strategy, profile } },
      );
      const { settings, server } = agent;
      server.onSideRequest = "The pages were read.";
      const anthropic = { endpoint: settings.endpoint, model: settings.model, profile };
      const openai = {
        endpoint: { ...settings.endpoint, provider: "openai", url: `${server.url}/v1` },
        model: "m",
        profile: { contextWindow: 16_384 },
      };
      const files = (...paths) => paths.map((path) => ({ kind: "file", path }));
      const during = (step, changes, message) => () => {
        agent.settings = { ...agent.settings, ...changes };
        if (message) agent.chat.steers.add({ message, onSettled: assert.ok });
        return step;
      };
      const echo = mcp("echo", { message: "<agent_status>" });
      const limit = { spendLimit: 1, prices: { m: { input: 0, output: 1e6 } } };

      const paused = await agent.task(
        [
          during(calls(mcp("get-tiny-image"), echo), {}, { text: "", mentions: files("a.png") }),
          ...readPages(8),
          during(echo, openai, { text: "This too.", mentions: files("page30.txt") }),
          ...readPages(8, 8),
          during({ calls: [echo], usage: { output_tokens: 5, input_tokens: 9000 } }, limit),
        ],
        { prompt: { text: "Begin.", mentions: files("a.png", "page31.txt") } },
      );
      assert.equal(paused.reason, "spend_limit");
      await agent.reload();
      const ended = await agent.resume([
        during(echo, { ...anthropic, spendLimit: undefined }),
        during("Done.", {}, { text: "One more thing." }),
        "That too.",
      ]);
      assert.equal(ended.reason, "done");
      await agent.chat.amend(async ({ log }) =>
        log.append({ type: "rewind", to: agent.events("user")[0].seq }),
      );
      await agent.task([echo, "Done."]);

      assert.equal(agent.events("steer").length, 3);
      assert.ok(agent.events("epoch").some(({ view }) => view));
      assert.deepEqual(
        agent.events("tool_result").filter(({ failure }) => failure),
        [],
      );
      assert.deepEqual(
        agent.events("status").flatMap(({ withheld }) => withheld),
        [],
      );
    });
  }
});
