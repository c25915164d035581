import assert from "node:assert/strict";
import fc from "fast-check";
import { createRecount } from "../../src/audit/recount/recount";
import { parseBlock } from "../../src/block/parse";
import { damage, pick, share, slips } from "../support/damage";
import { propertyRuns } from "../support/property-runs";
import { variedChats } from "../support/varied-chats";

/** The numbers and names of each line, read without the auditor's parser. Advice and other words are free. */
const valuesOf = (block) =>
  block
    .split(/\n(?! {2})/)
    .map((line) => String(line.replace(/(?<=: [^]*) -> .*$/, "").match(/"(\\.|[^"\\])*"|\d+/g) ?? ""))
    .filter(Boolean)
    .sort();

describe("status text, damaged at random", () => {
  it("fails its recount unless it states the same values", () => {
    const turns = variedChats().flatMap((events) =>
      events
        .filter(({ type, last }) => type === "request" && events[last].type === "status")
        .map(({ last, off }) => {
          const recount = createRecount();
          events.slice(0, last).forEach((event) => recount.fold(event));
          const passes = (text) =>
            recount.check(parseBlock(text), events[last].values, off).every(({ agrees }) => agrees);
          assert.ok(passes(events[last].text));
          return { block: events[last].text, passes };
        }),
    );
    const pieces = [...'019x"\\:;,()/ \n', "  ", ": ", " -> ", " and 1 more", "\nleft_out: 1 line\n"];
    const property = fc.property(share, slips(pieces), (at, list) => {
      const { block, passes } = pick(turns, at);
      const text = damage(block, list);
      if (passes(text)) assert.deepEqual(valuesOf(text), valuesOf(block));
    });
    fc.assert(property, propertyRuns(3000));
  });
});
