import assert from "node:assert/strict";
import fc from "fast-check";
import { assemble, CONTEXT_MODES } from "../../src/context/assemble";
import { propertyRuns } from "../support/property-runs";

const records = [36, 31, 35, 38, 52].map((cost, index) => ({ id: index + 1, cost }));
const input = { required: 56, records, hits: [1] };

describe("the assembler", () => {
  for (const [mode, budget, used, selected] of [
    ["full", 1200, 248, [5, 4, 3, 2, 1]],
    ["recent", 220, 212, [5, 4, 3, 2]],
    ["retrieve", 220, 217, [1, 5, 4, 3]],
    ["recent", 248, 248, [5, 4, 3, 2, 1]],
    ["retrieve", 91, 91, [3]],
  ]) {
    it(`picks ${selected} in ${mode} at a budget of ${budget}`, () => {
      const assembly = assemble({ ...input, mode, budget });
      assert.deepEqual([assembly.used, assembly.selected], [used, selected]);
    });
  }

  for (const mode of CONTEXT_MODES) {
    it(`fails in ${mode} with the size needed when the required parts do not fit`, () =>
      assert.deepEqual(assemble({ ...input, mode, budget: 10 }), { error: "budget_too_small", needed: 56 }));
  }

  it("drops nothing in full", () =>
    assert.deepEqual(assemble({ ...input, mode: "full", budget: 247 }), {
      error: "context_full",
      needed: 248,
    }));

  it("records each decision with its cost, the room left and the reason", () =>
    assert.deepEqual(assemble({ ...input, mode: "retrieve", budget: 91 }).choices, [
      { id: 1, why: "hit", taken: false, cost: 36, left: 35 },
      { id: 5, why: "recent", taken: false, cost: 52, left: 35 },
      { id: 4, why: "recent", taken: false, cost: 38, left: 35 },
      { id: 3, why: "recent", taken: true, cost: 35, left: 0 },
      { id: 2, why: "recent", taken: false, cost: 31, left: 0 },
    ]));

  it("takes hits, then the opening message, then the user's other messages, then the rest", () => {
    const kinds = ["opening", undefined, "later", undefined, "later", undefined];
    const mixed = kinds.map((fromUser, index) => ({ id: index + 1, cost: 1, fromUser }));
    const { selected } = assemble({ mode: "retrieve", budget: 9, required: 0, records: mixed, hits: [2, 4] });
    assert.deepEqual(selected, [2, 4, 1, 5, 3, 6]);
  });

  it("never goes over its budget, and skips nothing that still fits", () =>
    fc.assert(
      fc.property(fc.array(fc.nat(100)), fc.nat(500), fc.uniqueArray(fc.nat(10)), (costs, budget, hits) => {
        const all = costs.map((cost, id) => ({ id, cost }));
        const { used, selected } = assemble({ mode: "retrieve", budget, required: 0, records: all, hits });
        assert.equal(
          used,
          selected.reduce((sum, id) => sum + costs[id], 0),
        );
        assert.ok(used <= budget);
        assert.ok(all.every(({ id, cost }) => selected.includes(id) || cost > budget - used));
      }),
      propertyRuns(100),
    ));
});
