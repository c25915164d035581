import assert from "node:assert/strict";
import { assertSound } from "../support/agent";
import { PAGES, readPages } from "../support/long-chats";
import { cleanUp } from "../support/scratch";
import { startTally } from "../support/tally-process";

describe("tally run in a small window", () => {
  afterEach(cleanUp);

  it("exits with 2 and calls no model when the required parts do not fit", async () => {
    const tally = await startTally();
    const { code, stdout, stderr } = await tally.run(["--context-window", "1,000", "--json"]);
    assert.deepEqual(
      [code, JSON.parse(stdout).stopReason, tally.server.requests],
      [2, "budget_too_small", []],
    );
    assert.match(
      stderr,
      /budget_too_small: .* need about \d+ tokens, and the context window has 1000\. .*--context-window/,
    );
  });

  it("compacts by itself and on /compact, and says so", async () => {
    const tally = await startTally([...readPages(16), "Done."], { files: PAGES });
    tally.server.onSideRequest = "Notes.";
    const flags = ["--base-url", tally.server.url, "--transcript", tally.file, "--context-window", "16K"];
    for (const prompt of ["Read.", "/compact the markers"]) {
      const { code, stderr } = await tally.command(["run", prompt, ...flags]);
      assert.equal(code, 0, stderr);
      assert.match(stderr, /Compacted from about [\d,]+ to [\d,]+ tokens\./);
    }
    assertSound(tally.file, tally.server);
  });

  it("stops with 3 when the window is full in full", async () => {
    const tally = await startTally(readPages(30), { files: PAGES });
    const { code, stderr } = await tally.run(["--context-window", "16384", "--context-mode", "full"]);
    assert.equal(code, 3);
    assert.match(stderr, /no longer fits.*--context-mode/);
  });

  for (const flags of [
    ["--context-window", "lots"],
    ["--context-window", "0"],
    ["--context-mode", "some"],
  ]) {
    it(`refuses ${flags.join(" ")}`, async () => {
      const { code, stderr } = await (await startTally()).run(flags);
      assert.deepEqual([code, stderr.includes(`${flags[0]} takes`)], [2, true]);
    });
  }
});
