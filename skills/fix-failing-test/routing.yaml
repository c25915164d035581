version: 1
should:
  - npm test fails after my last change. Can you fix it?
  - The checkout test passes locally but fails in CI about one time in five.
  - test_parse_date is red and I can't see why.
should_not:
  - Write unit tests for the date parser.
  - Which test framework does this project use?
