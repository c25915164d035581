import assert from "node:assert/strict";
import fc from "fast-check";
import { createBodyWriter } from "../../src/models/body-bytes";
import { toChatCompletion, toMessages } from "../../src/models/openai-request";

const said = (text, role = "user") => ({ role, content: [{ type: "text", text }] });
const textOf = (pieces) => Buffer.concat(pieces).toString();

const message = fc
  .tuple(fc.string({ unit: "binary" }), fc.constantFrom("user", "assistant"))
  .map(([text, role]) => said(text, role));
/** From one request to the next, any stretch of the history may be replaced. */
const change = fc.tuple(fc.nat(60), fc.nat(3), fc.array(message, { maxLength: 40, size: "max" }));

describe("the bytes of a request", () => {
  const system = said('"messages":[]').content;
  const tools = [{ name: "t", description: "", input_schema: { default: { messages: [] } } }];

  for (const [protocol, translate, wire] of [
    ["Messages", (each) => [each], (body) => body],
    ["chat completions", toMessages, (body) => toChatCompletion(body, "http://127.0.0.1/v1")],
  ]) {
    it(`are the JSON of the whole ${protocol} body, however the history changed`, () => {
      const property = fc.property(fc.array(change, { maxLength: 6 }), fc.boolean(), (changes, hasRest) => {
        const write = createBodyWriter(translate);
        let messages = [];
        for (const [at, removed, added] of changes) {
          messages = messages.toSpliced(at, removed, ...added);
          const body = { model: "m", system, tools, messages, ...(hasRest && { max_tokens: 5 }) };
          assert.equal(textOf(write(wire({ ...body, messages: [] }), messages)), JSON.stringify(wire(body)));
        }
      });
      fc.assert(property, { seed: 1, numRuns: 100 });
    });
  }

  it("take no more work in a long chat than in a short one", () => {
    let translated = 0;
    const write = createBodyWriter((each) => (translated++, [each]));
    const messages = [];
    const work = Array.from({ length: 1000 }, (_, turn) => {
      translated = 0;
      messages.push(said(`${turn}`));
      write({ messages: [] }, messages);
      return translated;
    });
    assert.equal(Math.max(...work.slice(900)), Math.max(...work.slice(0, 100)));
  });
});
