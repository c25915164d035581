version: 1
should:
  - Add a 10% discount code to the cart.
  - The total is one cent off the invoice.
should_not:
  - Fix the typo in the README's title.
