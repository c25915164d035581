import { addFailure, addUp, increase, outcomeOf, setPlace, testName, type Run, type Totals } from "./run";
import { MAX_FAILURES, type Count, type FailedTest } from "./summary";

const MAX_PARTS = 500;

/** The runs of one program in one task's output, as a format's rules build them up. */
export interface Runs {
  /** The run that has given no summary yet. */
  open?: Run;
  /** The run that gave the latest summary. */
  last?: Run;
  /** The open run, made if there is none. */
  current(): Run;
  /** The open run, or else the last: for what a runner prints after its totals. */
  latest(): Run;
  /** False if the open run had started already. */
  start(): boolean;
  fail(name: string, place?: string, run?: Run): FailedTest;
  /** The file or package of this name could not be loaded or compiled. */
  failToLoad(name: string): void;
  /** Gives the latest failure this place, unless it has one. */
  locate(place: string): boolean;
  pass(name: string): false;
  /** The open run has come to the test or the file of this name. */
  reach(name: string): void;
  /** Replaces the earlier summary of the same part, as a retry does. Different parts are added up. */
  finish(totals: Totals, part?: string): Run;
  /** Finishes a part that has no name. */
  finishAnother(totals: Totals): Run;
  /** For totals that come one to a line. A label that comes again begins the next run's totals. */
  total(label: string, count: Count, value: number): Run;
  all(): Run[];
}

/**
 * A retry has as many tests as the run before it and, if it names what it runs, comes to one that failed. A run that a
 * test printed began within the later one.
 */
function isAnotherSuite(earlier: Run, later: Run): boolean {
  const size = ({ passed = 0, failed = 0 }: Run): number => passed + failed;
  const failsAgain = later.failures.some(({ name }) => earlier.failures.some((each) => each.name === name));
  const isRetry =
    size(earlier) === size(later) && (!later.namesItsTests || earlier.wasReachedAgain || failsAgain);
  return !isRetry && (earlier.startedAt === undefined || later.startedAt !== undefined);
}

/** Runners leave out a test's groups in one place and give them in another, and may name a file by its whole path. */
function isNamedBy({ name, place = "" }: FailedTest, part: string): boolean {
  return name.endsWith(part) || name.startsWith(part) || place.includes(`${part}:`);
}

export function createRuns(
  format: Pick<Run, "runner" | "kind">,
  now: () => number,
  onPass: (name: string) => void,
): Runs {
  const parts = new Map<string, Run>();
  const labels = new Map<string, Count>();
  let failure: FailedTest | undefined;
  let unnamed = 0;
  let hasNamed = false;
  /** Failed runs that a later summary took the place of. */
  const replaced: Run[] = [];

  function store(run: Run, part: string): void {
    const earlier = part === "" && parts.get(part);
    if (earlier && earlier.failures.length > 0 && replaced.length < MAX_PARTS) replaced.push(earlier);
    if (parts.size < MAX_PARTS || parts.has(part)) {
      parts.set(part, run);
      return;
    }
    const rest = parts.get("the rest");
    parts.set("the rest", rest ? { ...addUp([rest, run]), lastAt: run.lastAt, finished: true } : run);
  }

  const runs: Runs = {
    current() {
      runs.open ??= { runner: format.runner, kind: format.kind, failures: [], lastAt: 0 };
      runs.open.lastAt = now();
      return runs.open;
    },
    latest: () => runs.open ?? runs.last ?? runs.current(),
    start() {
      if (runs.open?.startedAt !== undefined) return false;
      runs.current().startedAt = now();
      return true;
    },
    fail: (name, place, run = runs.current()) => (failure = addFailure(run, name, place)),
    failToLoad(text) {
      const [names, name] = [(runs.current().unloaded ??= []), testName(text)];
      if (names.length < MAX_FAILURES && !names.includes(name)) names.push(name);
    },
    locate(place) {
      if (!failure || failure.place) return false;
      setPlace(failure, place);
      return true;
    },
    pass(name) {
      onPass(name);
      runs.reach(name);
      return false;
    },
    reach(name) {
      hasNamed = true;
      if (runs.last?.failures.some((each) => isNamedBy(each, name))) runs.last.wasReachedAgain = true;
    },
    finish(totals, part = "") {
      const run = Object.assign(runs.current(), totals, { finished: true, namesItsTests: hasNamed });
      hasNamed = false;
      // What looked like failures was then a test's own output, or passed when it was tried again.
      if (totals.failed === 0 && !totals.errors) [run.failures, run.unloaded] = [[], undefined];
      store(run, part);
      runs.last = run;
      runs.open = failure = undefined;
      labels.clear();
      return run;
    },
    finishAnother: (totals) => runs.finish(totals, `#${++unnamed}`),
    total(label, count, value) {
      const isNext = (runs.open && outcomeOf(runs.open)) || labels.has(label);
      const run = runs.last && !isNext ? runs.last : runs.finish({});
      if (![...labels.values()].includes(count)) run[count] = 0;
      labels.set(label, count);
      increase(run, count, value);
      return run;
    },
    all() {
      const others = replaced.filter((run) => isAnotherSuite(run, parts.get("") ?? run));
      return [...others, ...parts.values(), ...(runs.open ? [runs.open] : [])].filter(outcomeOf);
    },
  };
  return runs;
}
