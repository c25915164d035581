import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { GAUGE_NAMES } from "../../src/block/lines";
import { parseBlock } from "../../src/block/parse";
import { startAgent } from "../support/agent";
import { fullChat, LINES_OF } from "../support/full-chat";
import { calls, read } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const linesOf = (gaugesOff) => parseBlock(fullChat(gaugesOff).block());

describe("the gauges", () => {
  afterEach(cleanUp);

  // A new gauge fails here until fullChat shows its lines, and then until the recount knows them.
  it("all have their lines in the full chat, which audits clean", () => {
    assert.deepEqual(Object.keys(LINES_OF), [...GAUGE_NAMES]);
    assert.deepEqual(
      linesOf([])
        .map(({ key }) => key)
        .sort(),
      ["turn", ...Object.values(LINES_OF).flat()].sort(),
    );
    assert.deepEqual(Object.keys(LINES_OF), GAUGE_NAMES);
  });

  it("are all documented, with each of their lines", () => {
    const page = readFileSync("docs/status.md", "utf8");
    for (const name of [
      ...GAUGE_NAMES,
      ...Object.values(LINES_OF)
        .flat()
        .filter((key) => !key.includes(" ")),
    ])
      assert.ok(page.includes(`\`${name}\``), name);
  });

  for (const name of GAUGE_NAMES) {
    it(`lose the lines of ${name}, and no other, when that is off`, () => {
      assert.deepEqual(
        linesOf([name]),
        linesOf([]).filter(({ key }) => !LINES_OF[name].includes(key)),
      );
    });
  }

  const RIDERS = {
    time: /; [\d.]+s[;\]]/,
    calls: /call 2 with/,
    pace: /permanent failure/,
    errors: /\nInput: [^]*\nFix: /,
  };
  for (const name of Object.keys(RIDERS)) {
    it(`lose what ${name} adds to messages when that is off`, async () => {
      const agent = await startAgent({ settings: { gaugesOff: [name] } });
      await agent.task([calls(read("gone"), read("gone")), "Done."]);
      for (const [gauge, rider] of Object.entries(RIDERS))
        assert.equal(rider.test(agent.results()[1]), gauge !== name, gauge);
      assert.equal(agent.server.requests[0].raw.includes('"[sent '), name !== "time");
    });
  }
});
