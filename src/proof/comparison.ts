import { posix } from "node:path";
import { takesIn, testsIn } from "../checks/cover";
import { plural } from "../text/counts";
import type { CheckRun } from "../transcript/facts";
import type { Receipt, Renaming } from "../transcript/proof";
import { isTestCode } from "./file-kinds";

type Failing = NonNullable<CheckRun["failing"]>[number];

/** How a failed run stands to the runs on the content that the work began with. */
export interface Comparison {
  broken: string[];
  /** The work added these, so they had never passed and nothing broke them. */
  added: string[];
  already: string[];
  unknown: string[];
  /** For what failed and is no named test, such as code that does not compile. */
  unnamed?: Receipt["checks"][number]["unnamed"];
}

/** node:test and unittest give a file that cannot be loaded as a failed test. */
const A_FILE = /^\S+\.[cm]?[jt]sx?$|\b_FailedTest\b/;
const LINTERS = ["tsc", "eslint", "ruff check", "mypy"];
/** A shell's statuses for a program that could not be started. */
const NOT_STARTED = [126, 127];

export function failingTests({ failing = [] }: CheckRun): string[] {
  return [...new Set(failing.map(({ name }) => name))].filter((name) => !A_FILE.test(name));
}

export function hasFailed({ result, exit = 0 }: CheckRun): boolean {
  return result === "failed" && !NOT_STARTED.includes(exit);
}

/** Whether some of its code could not be loaded or compiled, or it failed and named nothing. */
export function cannotLoad(run: CheckRun): boolean {
  const { totals: { failed = 0, errors = 0 } = {}, failing = [], kind } = run;
  const names = failingTests(run);
  if (run.result !== "failed") return false;
  // An error in a test's own setup has that test's name.
  return (
    names.length === 0 ||
    failing.some(({ name }) => A_FILE.test(name)) ||
    (kind === "tests" && errors > 0 && names.length < failed + errors)
  );
}

/** Whether a failure may have kept it from running the rest. */
export function stoppedEarly({ result, scope = [], kind, evidence }: CheckRun): boolean {
  const tools = scope.filter(({ tool }) => !LINTERS.includes(tool) && !/^script (build|lint)/.test(tool));
  const isFollowed = scope.length > 1 && (kind !== "tests" || tools.length > 1 || tools[0] !== scope.at(-1));
  return (
    result === "failed" &&
    (isFollowed || evidence?.ending === "unfinished" || scope.some(({ bails }) => bails))
  );
}

const failuresIn = ({ totals }: CheckRun): number => (totals?.failed ?? 0) + (totals?.errors ?? 0);

/** Its failures beyond the tests that it names. Tests can share a name, and a long list is cut. */
const surplus = (run: CheckRun): number => Math.max(failuresIn(run) - failingTests(run).length, 0);

export function ranToItsEnd(run: CheckRun): boolean {
  return run.result === "passed" || (hasFailed(run) && !cannotLoad(run) && !stoppedEarly(run));
}

/** The latest of the old runs that ran all of this one's tests to their end. */
export function counterpartOf(run: CheckRun, oldRuns: CheckRun[]): CheckRun | undefined {
  return oldRuns.findLast((old) => takesIn(old, run, true) && (old.result === "empty" || ranToItsEnd(old)));
}

/** The same, among those that ran no other tests and say how many they ran. */
export function countedCounterpartOf(run: CheckRun, oldRuns: CheckRun[]): CheckRun | undefined {
  return counterpartOf(
    run,
    oldRuns.filter((old) => takesIn(run, old) && (old.result === "empty" || testsIn(old) !== undefined)),
  );
}

export function compare(
  run: CheckRun,
  oldRuns: CheckRun[],
  newTests: { name: string; path: string }[] = [],
): Comparison {
  const names = failingTests(run);
  const related = oldRuns.filter((old) => takesIn(old, run, true) || takesIn(run, old, true));
  if (related.some(({ content }) => content !== undefined && content === run.content))
    return {
      broken: [],
      added: [],
      already: names,
      unknown: [],
      unnamed: cannotLoad(run) ? "old" : undefined,
    };

  const failedBefore = related.flatMap(({ failing = [] }) => failing);
  const counterpart = counterpartOf(run, related);
  const isOld = (test: Failing): boolean =>
    failedBefore.some((old) => old.name === test.name && mayShareFile(old, test));
  const already = names.filter((name) => run.failing?.every((test) => test.name !== name || isOld(test)));
  const rest = names.filter((name) => !already.includes(name));
  const isNew = (test: Failing): boolean =>
    newTests.some(({ name, path }) => isTitled(test.name, name) && mayShareFile(test, { name, place: path }));
  const added = rest.filter((name) => run.failing?.every((test) => test.name !== name || isNew(test)));
  const sorted = counterpart
    ? { broken: rest.filter((name) => !added.includes(name)), added, already, unknown: [] }
    : { broken: [], added: [], already, unknown: rest };
  if (cannotLoad(run)) return { ...sorted, unnamed: counterpart ? "new" : compareLoading(run, related) };
  if (rest.length > 0 || surplus(run) === 0) return sorted;
  return {
    ...sorted,
    unnamed: !counterpart ? "unknown" : surplus(run) > surplus(counterpart) ? "new" : undefined,
  };
}

/** How a run that could not load its code stands to the old run of the same command, if that could not either. */
function compareLoading(run: CheckRun, oldRuns: CheckRun[]): Comparison["unnamed"] {
  const old = oldRuns.findLast((each) => each.command === run.command && hasFailed(each) && cannotLoad(each));
  if (!old) return "unknown";
  const [before, now] = [unloadedIn(old), unloadedIn(run)];
  const isWider = surplus(run) > surplus(old) || (run.totals?.passed ?? 0) < (old.totals?.passed ?? 0);
  if (isWider || now.some((name) => !before.includes(name))) return "unknown";
  return now.length > 0 && now.length >= surplus(run) ? "old" : "unmatched";
}

function unloadedIn({ unloaded = [], failing = [] }: CheckRun): string[] {
  // A file whose name could not be read has an empty one, which matches no other.
  const named = unloaded.filter(Boolean);
  return [...named, ...failing.map(({ name }) => name).filter((name) => A_FILE.test(name))];
}

/** Two files may each have a test of one name. A place outside the tests is where the test's code failed. */
function mayShareFile(...tests: Failing[]): boolean {
  const files = tests
    .map(({ place = "" }) => place.replace(/:\d+$/, "").replaceAll("\\", "/"))
    .filter(isTestCode);
  return files.length < 2 || new Set(files.map((file) => posix.basename(file))).size === 1;
}

/** The old runs with each failing test under the name and in the file that it has now. */
export function asRenamed(oldRuns: CheckRun[], renamed: Renaming[] = []): CheckRun[] {
  function follow(test: Failing): Failing {
    const { name, place } = test;
    const move = renamed.find(
      ({ from }) => isTitled(name, from.name) && mayShareFile(test, { name, place: from.path }),
    );
    if (!move) return test;
    const moved = name.replace(move.from.path, () => move.to.path);
    const at = moved.lastIndexOf(move.from.name);
    return {
      name: at === -1 ? moved : moved.slice(0, at) + move.to.name + moved.slice(at + move.from.name.length),
      place: place && move.to.path,
    };
  }
  return renamed.length === 0
    ? oldRuns
    : oldRuns.map((run) => ({ ...run, failing: run.failing?.map(follow) }));
}

/** Whether it has a failure that was not there before, or is not known to have been. */
export function isWorse({ broken, added, unknown, unnamed }: Comparison): boolean {
  return broken.length + added.length + unknown.length > 0 || unnamed === "new" || unnamed === "unknown";
}

/** In words, how many fewer tests it ran than the same check did before. Nothing if it ran as many. */
export function testsLost(run: CheckRun, oldRuns: CheckRun[]): string | undefined {
  const before = countedCounterpartOf(run, oldRuns);
  const [then, now] = [before && testsIn(before), testsIn(run)];
  if (!then || cannotLoad(run) || stoppedEarly(run)) return undefined;
  // Go says "ok" of a package that exits before its tests, and gives no count for it.
  if (now === undefined) return before?.command === run.command ? "some tests no longer run" : undefined;
  return then > now ? `${plural(then - now, "test")} fewer ran` : undefined;
}

/** Whether a runner's name for a test, with its groups and parameters, is that of the test with this title in the source. */
export function isTitled(name: string, title: string): boolean {
  // Go writes a subtest's spaces as underscores.
  return [title, title.replaceAll(" ", "_")].some((each) => {
    const at = name.lastIndexOf(each);
    return (
      at !== -1 &&
      /(^|[›>] |[:./])$/.test(name.slice(0, at)) &&
      /^($|[[/(]| \()/.test(name.slice(at + each.length))
    );
  });
}
