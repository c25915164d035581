import assert from "node:assert/strict";
import { createWarnings } from "../../src/editor/warnings";
import { startAgent } from "../support/agent";
import { cleanUp, until } from "../support/scratch";

describe("the warnings under the chat", () => {
  afterEach(cleanUp);

  /** The warning outlasts a check and the start of another task, and goes once `fix` has run. */
  async function assertGoesWhenFixed(options, pattern, fix) {
    const warnings = createWarnings(() => undefined, 5);
    const checks = [];
    const onWarning = (message, stillHolds) => {
      checks.push(stillHolds);
      warnings.add(message, stillHolds);
    };
    const agent = await startAgent({ ...options, host: { onWarning } });
    await agent.task(["Done."]);
    warnings.dropPast();
    assert.match(warnings.all().join(), pattern);
    for (const stillHolds of checks) assert.equal(await stillHolds(), true);
    fix(agent);
    await until(() => warnings.all().length === 0);
  }

  it("go when a spend limit gets the price that it lacked", () =>
    assertGoesWhenFixed({ settings: { spendLimit: 1, model: "mine" } }, /price of mine/, ({ settings }) => {
      settings.prices = { mine: { input: 1, output: 1 } };
    }));

  it("keep one whose check fails, and drop a past one when work goes on", async () => {
    const warnings = createWarnings(() => undefined, 1);
    let checks = 0;
    warnings.add("lasting", () => {
      throw new Error(`check ${++checks}`);
    });
    warnings.add("past");
    await until(() => checks > 1);
    assert.deepEqual(warnings.all(), ["lasting", "past"]);
    warnings.dropPast();
    assert.deepEqual(warnings.all(), ["lasting"]);
    warnings.clear();
  });
});
