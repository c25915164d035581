import assert from "node:assert/strict";
import fc from "fast-check";
import { quote, quoteWhole, readable } from "../../src/text/quote";

describe("a quoted name, for a person to read", () => {
  it("is as it was written, whatever else the sentence quotes", () => {
    const name = fc.string({ unit: fc.constantFrom(...'<>"\\ un03c中😀‹') });
    fc.assert(
      fc.property(name, name, (a, b) => {
        assert.equal(readable(`todo ${quoteWhole(a)} in ${quoteWhole(b)}.`), `todo "${a}" in "${b}".`);
      }),
      { seed: 1 },
    );
  });

  it("stays on one line, and cannot reorder the sentence", () => {
    assert.equal(readable(quote("a\r\nb\u2028c\u202e")), '"a↵b↵c\\u202e"');
  });

  it("leaves alone what is not a quoted name", () => {
    for (const text of ['Open "C:\\Users\\new".', "a \\u003c b", 'one " mark \\n'])
      assert.equal(readable(text), text);
  });
});
