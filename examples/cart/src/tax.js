const RATES = { food: 0.07, books: 0.05 };
const STANDARD_RATE = 0.19;

function taxRate(category) {
  return RATES[category] ?? STANDARD_RATE;
}

module.exports = { taxRate };
