const assert = require("node:assert/strict");
const { test } = require("node:test");
const { cartTotal } = require("../src/cart");

test("an empty cart costs nothing", () => {
  assert.equal(cartTotal([]), 0);
});

test("tax follows the category", () => {
  assert.equal(cartTotal([{ cents: 1000, quantity: 2, category: "books" }]), 2100);
});

test("the total matches the invoice, which rounds each line", () => {
  const items = [
    { cents: 105, quantity: 1, category: "food" },
    { cents: 205, quantity: 1, category: "food" },
  ];
  assert.equal(cartTotal(items), 112 + 219);
});
