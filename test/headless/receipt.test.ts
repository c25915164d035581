import assert from "node:assert/strict";
import { calls, write } from "../support/model-server";
import { cleanUp, writeFiles } from "../support/scratch";
import { shopIn } from "../support/shop";
import { startTally } from "../support/tally-process";

const shop = shopIn("JavaScript");

async function runIn(steps, flags, files = {}) {
  const tally = await startTally(steps);
  writeFiles(tally.root, { ...shop.files, ...files });
  return tally.run(["--approve", "all", ...flags]);
}

describe("the receipt of tally run", () => {
  afterEach(cleanUp);

  it("is on standard error and in --json, and changes no exit code by itself", async () => {
    const { code, stdout, stderr } = await runIn(
      [calls(shop.breakTotal), "All pass.", "They do."],
      ["--json"],
    );
    const { answer, receipt } = JSON.parse(stdout);
    assert.deepEqual(
      [code, answer, receipt.version, receipt.verdict, receipt.tests.broken],
      [0, "All pass.\n\nThey do.", 1, "failing", ["total"]],
    );
    assert.match(
      stderr,
      /\nFailing {4}1 file changed \(\+1 −1\)\nnpm test {3}1 failed, 1 passed, on the final files\nbroken {5}"total"\n/,
    );
  });

  for (const [name, steps, flags, files, expected] of [
    ["verified work", [shop.reorder], [], {}, 0],
    [
      "verified work, with the runs turned off and commands not approved",
      [shop.reorder],
      ["--run-checks", "off", "--approve", "edits"],
      {},
      0,
    ],
    ["verified prose", [write("README.md", "Words.")], [], {}, 0],
    ["an old failure", [shop.reorder], [], shop.withFailure, 4],
    ["a weakened test", [shop.change(shop.tests, ...shop.skip)], [], {}, 4],
    ["no work", [], [], {}, 4],
    ["the turn cap", [shop.reorder], ["--max-turns", "1"], {}, 3],
  ]) {
    it(`exits with ${expected} under --require-verified for ${name}`, async () => {
      const { code, stderr } = await runIn([...steps, "Done."], ["--require-verified", ...flags], files);
      assert.equal(code, expected, stderr);
      assert.equal(stderr.includes('Running "npm test" on the final files'), expected !== 3);
    });
  }
});
