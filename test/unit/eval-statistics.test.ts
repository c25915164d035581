import assert from "node:assert/strict";
import { accuracy, pairedDifference } from "../../eval/statistics";

const rounded = ({ value, interval = [] }) => [value, ...interval].map((each) => Number(each.toFixed(3)));
const pairs = (differences, perChat = 1) =>
  differences.map((difference, index) => ({ chat: Math.floor(index / perChat), difference }));

describe("the evaluation's intervals", () => {
  it("are Wilson's for an accuracy", () => {
    assert.deepEqual(rounded(accuracy(50, 100)), [0.5, 0.404, 0.596]);
    assert.deepEqual(rounded(accuracy(0, 10)), [0, 0, 0.278]);
    assert.deepEqual(rounded(accuracy(10, 10)), [1, 0.722, 1]);
  });

  it("are Student's for the difference of independent pairs", () => {
    // The standard error is 0.2236, and t at 9 degrees of freedom is 2.262.
    const { value, interval } = pairedDifference(pairs([1, 1, 1, 1, 1, 1, 0, 0, 0, -1]));
    assert.equal(value, 0.5);
    assert.ok(Math.abs(value - interval[0] - 0.5058) < 0.002);
  });

  it("widen when the seeds of a chat go together", () => {
    const differences = Array.from({ length: 100 }, (_, index) => Number(index < 50));
    const width = ({ interval: [low, high] }) => high - low;
    assert.ok(
      width(pairedDifference(pairs(differences, 10))) > 3 * width(pairedDifference(pairs(differences))),
    );
  });

  it("are left out where the data give none", () => {
    for (const each of [pairs([1]), pairs([1, 1, 1]), pairs([1, 0, 1], 3)])
      assert.equal(pairedDifference(each).interval, undefined);
  });
});
