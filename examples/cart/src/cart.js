const { taxRate } = require("./tax");

function lineTotal({ cents, quantity, category }) {
  return cents * quantity * (1 + taxRate(category));
}

function cartTotal(items) {
  return Math.round(items.reduce((sum, item) => sum + lineTotal(item), 0));
}

module.exports = { cartTotal };
