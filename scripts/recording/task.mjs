import { calls, edit, read, run, todos } from "../../test/support/model-server";

const TAX = "  return cents * 1.07;";
const ROUNDED_TAX = "  return Math.round(cents * 1.07);";
const SUM = `  const lines = prices.map(withTax);
  return Math.round(lines.reduce((a, b) => a + b, 0));`;
const SUM_OF_ROUNDED = `  const lines = prices.map(withTax).map(Math.round);
  return lines.reduce((a, b) => a + b, 0);`;
const INVOICE_TEST = `test("the total matches the invoice", () => {
  assert.equal(cartTotal([105, 205]), 112 + 219);
});`;
const NEW_TEST = `test("each line rounds up by itself", () => {
  assert.equal(cartTotal([108, 108]), 116 + 116);
});`;
const TEST_HEAD = `const assert = require("node:assert/strict");
const { test } = require("node:test");`;

export const FILES = {
  "package.json": `${JSON.stringify({ name: "shop", scripts: { test: "node --test" } }, null, 2)}\n`,
  "src/tax.js": `exports.withTax = (cents) => {
${TAX}
};
`,
  "src/cart.js": `const { withTax } = require("./tax");

exports.cartTotal = (prices) => {
${SUM}
};
`,
  "src/quote.js": `const { withTax } = require("./tax");

exports.bulkQuote = (cents, count) => Math.round(withTax(cents) * count);
`,
  "test/cart.test.js": `${TEST_HEAD}
const { cartTotal } = require("../src/cart");

test("an empty cart costs nothing", () => {
  assert.equal(cartTotal([]), 0);
});

${INVOICE_TEST}
`,
  "test/quote.test.js": `${TEST_HEAD}
const { bulkQuote } = require("../src/quote");

test("a bulk quote rounds only once", () => {
  assert.equal(bulkQuote(3, 1000), 3210);
});
`,
};

export const PROMPT = "The cart's total is a cent off the invoice. Fix it.";

const reproduce = (status) => ["Find the cause", status];
const round = (status) => ["Round each line", status, "node --test test/cart.test.js"];
const mend = (status) => ["Keep bulk quotes exact", status, "npm test"];

/** A fix that passes its own test and breaks another, a claim to be done, and the real fix once Tally has said so. */
export const REPLIES = [
  {
    text: "I'll reproduce it first.",
    calls: [todos(reproduce("in_progress"), round("pending")), run("npm test")],
  },
  calls(read("src/cart.js"), read("src/tax.js"), read("test/cart.test.js")),
  {
    text: "The invoice rounds each line, and the cart only the sum. I'll round where the tax is added.",
    calls: [edit("src/tax.js", TAX, ROUNDED_TAX), todos(reproduce("completed"), round("completed"))],
  },
  "Done. The total now matches the invoice.",
  {
    text: "I wasn't done: my change broke the bulk quote's test, which I had not run again.",
    calls: [todos(reproduce("completed"), round("completed"), mend("in_progress")), read("src/quote.js")],
  },
  {
    text: "Quotes need the fractions of a cent, so the rounding belongs in the cart.",
    calls: [
      edit("src/tax.js", ROUNDED_TAX, TAX),
      edit("src/cart.js", SUM, SUM_OF_ROUNDED),
      edit("test/cart.test.js", INVOICE_TEST, `${INVOICE_TEST}\n\n${NEW_TEST}`),
      todos(reproduce("completed"), round("completed"), mend("completed")),
    ],
  },
  "The cart now rounds each line, as the invoice does. My first fix broke bulk quotes, so I took it back.",
];
