// What a file is to the tests, by its path as the model knows it.

const CODE = /\.([cm]?[jt]sx?|py|go|rs|java|kt|scala|cs|rb|php|swift|sh|bats)$/;
const TEST_FOLDER = /(^|\/)(tests?|__tests__|specs?|e2e|testdata|__snapshots__|__mocks__)\//i;
const TEST_NAME =
  /(^|\/)(test_[^/]*|tests?\.\w+|conftest\.py)$|[._-](test|spec)\.\w+$|[a-z]Tests?\.(java|kt|cs|php|swift)$/;
const EXPECTED_OUTPUT =
  /\.(snap|golden|ambr|json|ya?ml|csv|tsv|txt|out)$|(^|[/._-])(expected|golden)([/._-]|$)/i;
const PROSE =
  /\.(md|markdown|rst|adoc)$|(^|\/)(README|CHANGELOG|CHANGES|LICEN[CS]E|NOTICE|AUTHORS|NOTES|TODO)(\.txt)?$|^docs?\/.*\.(txt|png|svg|jpe?g|gif)$/i;
const DEPENDENCIES =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|(yarn|bun|uv|poetry|pdm|Pipfile|Gemfile|composer)\.lockb?)$/;
const INSTALLED = /(^|\/)(node_modules|site-packages)$/;

/** A test, or data and helpers for tests. */
export const belongsToTests = (path: string): boolean => TEST_FOLDER.test(path) || TEST_NAME.test(path);
export const isCode = (path: string): boolean => CODE.test(path);
export const isTestCode = (path: string): boolean => belongsToTests(path) && isCode(path);
/** Rust keeps tests in its sources. */
export const mayHoldTests = (path: string): boolean => isTestCode(path) || path.endsWith(".rs");
export const isExpectedOutput = (path: string): boolean =>
  belongsToTests(path) &&
  !CODE.test(path) &&
  EXPECTED_OUTPUT.test(path) &&
  !/(^|\/)(package|tsconfig|requirements)[^/]*$/.test(path);
export const isProse = (path: string): boolean => PROSE.test(path) && !belongsToTests(path);
/** Go and Cargo fetch what their lock files say at each run, so theirs are like any other source. */
export const isDependencies = (path: string): boolean => DEPENDENCIES.test(path) || INSTALLED.test(path);
