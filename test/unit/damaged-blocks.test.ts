import assert from "node:assert/strict";
import fc from "fast-check";
import { parseHeader } from "../../src/audit/header";
import { createRecount } from "../../src/audit/recount";
import { quoteWhole } from "../../src/text/quote";
import { readTranscript } from "../../src/transcript/read";
import { damage, pick, share, slips } from "../support/damage";
import { fullChat } from "../support/full-chat";
import { propertyRuns } from "../support/property-runs";

/** What a block states, read without the auditor's parser. Advice and the order of its lines are no part of that. */
const valuesOf = (block) =>
  block
    .split(/\n(?! {2})/)
    .map((line) => line.replace(/ -> .*$/, ""))
    .sort();

describe("status text, damaged at random", () => {
  it("fails its recount unless it states the same values", () => {
    const full = fullChat();
    full.block();
    const stored = [1, 2, 3].map((version) => readTranscript(`test/fixtures/chat-v${version}.jsonl`).events);
    const turns = [full.events, ...stored].flatMap((events) =>
      events
        .filter(({ type, last }) => type === "request" && events[last].type === "status")
        .map(({ last, off }) => {
          const recount = createRecount();
          events.slice(0, last).forEach((event) => recount.fold(event));
          const passes = (text) => recount.check(text, off).every(({ agrees }) => agrees);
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

  it("on a result's first line gives back its notes, whatever the names and the output hold", () => {
    const unit = fc.constantFrom(...'"\\§][\n\u2028a', "; ", "exit 7", "[ok; exit 0]");
    const text = fc.string({ unit });
    const property = fc.property(fc.array(fc.tuple(text, text)), text, (pairs, output) => {
      const notes = pairs.map(([a, b]) => `check ${quoteWhole(a)} in ${quoteWhole(b)} failed`);
      assert.deepEqual(parseHeader(`[${["error: timeout", ...notes].join("; ")}]\n${output}`), {
        outcome: "timeout",
        exit: undefined,
        notes: pairs.map((names) => ({ shape: "check § in § failed", names })),
      });
    });
    fc.assert(property, propertyRuns(300));
  });
});
