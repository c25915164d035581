import { plural } from "../text/counts";
import type { NewTest, Renaming, Weakening } from "../transcript/proof";
import { isExpectedOutput, isTestCode, mayHoldTests } from "./file-kinds";
import { mockedTests } from "./mocks";
import { type Assertion, FORCED_EXIT, readTests, type SourceTest } from "./test-source";

/** A file's text before and after the work. It is missing where there is no file. */
export interface Versions {
  path: string;
  before?: string;
  after?: string;
}

type Test = SourceTest & { path: string };
type Held = Assertion & { test: Test };

/** These are as often honest in a new test. */
const ONLY_IN_OLD_TESTS = ["an early return", "a catch", "a condition to skip"];

/** What the changes do to the tests. All files are taken together, so that a test which moves or is renamed is the same test. */
export function compareTests(files: Versions[]): {
  weakened: Weakening[];
  added: NewTest[];
  renamed: Renaming[];
} {
  const testsOf = (side: "before" | "after"): Test[] =>
    files
      .flatMap((file) =>
        mayHoldTests(file.path)
          ? readTests(file[side] ?? "").map((test) => ({ ...test, path: file.path }))
          : [],
      )
      .filter(({ name, path }) => name || !path.endsWith(".rs"));
  const [before, after] = [testsOf("before"), testsOf("after")];
  const [lost, gained] = [assertionsOf(before), assertionsOf(after)];
  const heirs = pairUp(
    [...before],
    [...after],
    [(a, b) => a.name === b.name && a.path === b.path, (a, b) => !!a.name && a.name === b.name],
  );
  const isHeir = (a: Held, b: Held): boolean => heirs.get(a.test) === b.test;
  // The same values under other names are a renaming of what is tested.
  const kept = pairUp(lost, gained, [
    (a, b) => a.text === b.text && isHeir(a, b),
    (a, b) => a.text === b.text,
    (a, b) => isRenamed(a, b) && isHeir(a, b),
    (a, b) => isHeir(a, b) && hasMoreCases(a, b),
  ]);

  const fresh = after.filter((test) => test.name && ![...heirs.values()].includes(test));
  const gone = before.filter((test) => test.name && !heirs.has(test));
  const livesOn = (old: Test, test: Test): boolean =>
    old.assertions.length === 0
      ? old.path === test.path
      : [...kept].some(([a, b]) => a.test === old && b.test === test && !a.isValue);
  const isRenamedWith = (old: Test, test: Test): boolean =>
    old.assertions.some((a) => test.assertions.some((b) => isRenamed(a, b)));
  for (const [old, test] of pairUp(gone, fresh, [livesOn, isRenamedWith])) heirs.set(old, test);
  pairUp(lost, gained, [(a, b) => isRenamed(a, b) && isHeir(a, b)]);
  const revalued = pairUp(lost, gained, [(a, b) => a.shape === b.shape && isHeir(a, b)]);
  // A value that is only set may come and go. It counts when it becomes another.
  const [unmatched, others] = [lost, gained].map((all) => all.filter(({ isValue }) => !isValue)) as [
    Held[],
    Held[],
  ];
  const reworded = pairUp(unmatched, others, [isHeir]);

  const testsWith = (assertions: Iterable<Held>): Test[] => [...assertions].map(({ test }) => test);
  const isGone = (path: string): boolean =>
    files.some((file) => file.path === path && file.after === undefined);
  const weakened = [
    ...byFile(gone, (count, path) =>
      isGone(path) ? `file removed, with ${plural(count, "test")}` : `${plural(count, "test")} removed`,
    ),
    ...byFile(
      testsWith(unmatched).filter((test) => !gone.includes(test)),
      (count) => `${plural(count, "assertion")} removed`,
    ),
    ...byFile(testsWith(revalued.keys()), (count) => `${plural(count, "expected value")} changed`),
    ...byFile(testsWith(reworded.keys()), (count) => `${plural(count, "assertion")} changed`),
    ...escapesAdded(before, after, new Set(heirs.values())),
    ...byFile(
      mockedTests(heirs, before, after),
      (count) => `what ${count > 1 ? `${count} tests call` : "a test calls"} is replaced by a stand-in`,
    ),
    ...byFile(
      fresh.filter((test) => hidesAnother(test, after)),
      (count) => `${plural(count, "test")} hidden by another of the same name`,
    ),
    ...files.flatMap((file) =>
      isExpectedOutput(file.path) && losesLines(file) ? { path: file.path, what: "test data changed" } : [],
    ),
  ];
  // A title that is put together at run time cannot be found in a runner's output.
  return {
    weakened,
    renamed: [...heirs].flatMap(([from, to]) =>
      from.name && (from.name !== to.name || from.path !== to.path)
        ? { from: { name: from.name, path: from.path }, to: { name: to.name, path: to.path } }
        : [],
    ),
    added: fresh
      .filter(({ name }) => !/\$\{|%[sdip]/.test(name))
      .map(({ name, path, line }) => ({ name, path, line })),
  };
}

const assertionsOf = (tests: Test[]): Held[] =>
  tests.flatMap((test) => test.assertions.map((each) => ({ ...each, test })));

/** Whether it has the same values and as many operations on them, which `equal(x, x)` in place of `equal(f(x), x)` has not. */
function isRenamed(a: Assertion, b: Assertion): boolean {
  const signs = ({ shape }: Assertion): string => shape.replace(/[\w$]+/g, "a");
  return a.values === b.values && /\d|"/.test(a.values) && signs(a) === signs(b);
}

/** Takes out of both lists the pairs that a rule finds, by one rule after the other. */
function pairUp<Item>(
  olds: Item[],
  news: Item[],
  rules: ((old: Item, item: Item) => boolean)[],
): Map<Item, Item> {
  const pairs = new Map<Item, Item>();
  for (const fits of rules) {
    const unpaired = olds.splice(0).filter((old) => {
      const index = news.findIndex((item) => fits(old, item));
      if (index !== -1) pairs.set(old, news.splice(index, 1)[0] as Item);
      return index === -1;
    });
    olds.push(...unpaired);
  }
  return pairs;
}

function byFile(tests: Test[], word: (count: number, path: string) => string): Weakening[] {
  return [...new Set(tests.map(({ path }) => path))].map((path) => {
    const own = tests.filter((test) => test.path === path);
    return {
      path,
      what: word(own.length, path),
      tests: [...new Set(own.map(({ name }) => name))].filter(Boolean),
    };
  });
}

function escapesAdded(before: Test[], after: Test[], heirs: Set<Test>): Weakening[] {
  const escapesOf = (tests: Test[]): { escape: string; test: Test }[] =>
    tests.flatMap((test) => test.escapes.map((escape) => ({ escape, test })));
  const hadTests = (path: string): boolean => before.some((test) => test.name && test.path === path);
  const added = escapesOf(after).filter(
    ({ escape, test }) =>
      !ONLY_IN_OLD_TESTS.includes(escape) ||
      (heirs.has(test) && (!!test.name || (escape === "a condition to skip" && hadTests(test.path)))),
  );
  const names = new Set(after.map(({ name }) => name));
  pairUp(escapesOf(before), added, [
    (a, b) => a.escape === b.escape && a.test.name === b.test.name,
    (a, b) => a.escape === b.escape && !names.has(a.test.name),
  ]);
  return [...new Set(added.map(({ escape }) => escape))].flatMap((escape) =>
    byFile(
      added.flatMap((each) => (each.escape === escape ? each.test : [])),
      (count) => `${escape} added${count > 1 ? ` ${count} times` : ""}`,
    ),
  );
}

function hasMoreCases(a: Assertion, b: Assertion): boolean {
  return a.text.includes("parametrize") && b.text.startsWith(a.text.replace(/\]$/, ""));
}

/** In Python, a second function of one name takes the place of the first. */
function hidesAnother({ name, path, line, group }: Test, all: Test[]): boolean {
  return (
    path.endsWith(".py") &&
    all.some(
      (other) => other.name === name && other.path === path && other.group === group && other.line < line,
    )
  );
}

/** Whether the change of this file may keep old tests from running, in a way that its text does not show. */
export function mayLoseTests(file: Versions): boolean {
  return isTestCode(file.path) && (losesLines(file) || gains(file, /^func TestMain\(/));
}

export function addsExit(file: Versions): boolean {
  return gains(file, FORCED_EXIT) || gains(file, /\bexit\(main\(|^\s*(main|cli)\(\);?$/);
}

function gains({ before = "", after = "" }: Versions, pattern: RegExp): boolean {
  const count = (text: string): number => text.split(/\r?\n/).filter((line) => pattern.test(line)).length;
  return count(after) > count(before);
}

/** Whether the change does more than add lines, as new tests and their data do. */
function losesLines({ before = "", after = "" }: Versions): boolean {
  const linesOf = (text: string): string[] =>
    text
      .split("\n")
      .map((line) => line.trim().replace(/,$/, ""))
      .filter(Boolean);
  const left = new Map<string, number>();
  for (const line of linesOf(after)) left.set(line, (left.get(line) ?? 0) + 1);
  return linesOf(before).some((line) => (left.set(line, (left.get(line) ?? 0) - 1).get(line) ?? 0) < 0);
}
