import type { Format } from "../format";
import { increase, outcomeOf, setPlace, testName, type Totals } from "../run";
import type { Count, FailedTest } from "../summary";

const COUNT_OF: Record<string, Count> = { PASS: "passed", FAIL: "failed", SKIP: "skipped" };
const MAX_RUNNING = 1000;

export const go: Format = {
  runner: "go",
  kind: "tests",
  holdsOutput: true,
  rules(runs) {
    // With -v a test's messages come before its result, and without it they come after.
    const places = new Map<string, string>();
    let running: string | undefined;
    let failure: FailedTest | undefined;
    let parents: { name: string; count: Count }[] = [];

    /** A test is not counted beside its subtests, unless it fails and none of them does. */
    function uncountParent(name: string, count: Count): void {
      const run = runs.current();
      parents = parents.filter((parent) => {
        if (!name.startsWith(`${parent.name}/`)) return false;
        if (parent.count === "failed" && count !== "failed") return true;
        increase(run, parent.count, -1);
        run.failures = run.failures.filter((listed) => listed.name !== testName(parent.name));
        return false;
      });
      parents.push({ name, count });
    }

    function finish(totals: Totals, name: string): void {
      // Failures before another package's "ok" lost their own package's line to `grep`.
      if (totals.outcome !== "failed" && runs.open && outcomeOf(runs.open) === "failed")
        runs.finishAnother({});
      runs.finish(totals, name);
      places.clear();
      parents = [];
      running = failure = undefined;
    }

    return [
      [
        /^=== (?:RUN|CONT|NAME) +(\S+)$/,
        ([, name]) => {
          running = name;
          failure = undefined;
          if (runs.open?.outcome === "passed" || runs.open?.outcome === "empty") runs.finishAnother({});
          runs.start();
        },
      ],
      [
        /^\s+(\S+_test\.go:\d+)(: | \+0x|:$)/,
        ([, place = "", after]) => {
          // The last message is the likeliest to be the failure, but of a panic's stack it is the first frame.
          if (after === " +0x") return runs.locate(place);
          if (failure) setPlace(failure, place);
          else if (running && places.size < MAX_RUNNING) places.set(running, place);
          else return false;
          return true;
        },
      ],
      [
        /^ *--- (PASS|FAIL|SKIP): (\S+) \(\d+\.\d+s\)$/,
        ([, verdict = "", name = ""]) => {
          const count = COUNT_OF[verdict] ?? "failed";
          if (count !== "failed") runs.start();
          uncountParent(name, count);
          increase(runs.current(), count);
          if (count === "passed") runs.pass(name);
          failure = count === "failed" ? runs.fail(name, places.get(name)) : undefined;
          places.delete(name);
        },
      ],
      [
        /^PASS$/,
        () => {
          if (runs.open?.startedAt === undefined || outcomeOf(runs.open) === "failed") return false;
          runs.open.outcome = runs.open.passed || !runs.open.skipped ? "passed" : "empty";
          return true;
        },
      ],
      // Run in a package's own folder, the "ok" that follows has no note of this.
      [/^testing: warning: no tests to run$/, () => !runs.open && void (runs.current().outcome = "empty")],
      [
        // `tail` can leave this last line, and cut off the package that failed.
        /^FAIL$/,
        () => {
          const known = runs.all().map(outcomeOf);
          if (known.length === 0 || known.includes("failed")) return false;
          runs.current().outcome = "failed";
          return true;
        },
      ],
      [
        /^ok(?: {2}\t| {2,})(\S+)\s+(?:\d+\.\d+s|\(cached\))(\s.*)?$/,
        ([, name = "", notes = ""]) => {
          const { outcome, skipped, passed } = runs.open ?? {};
          const isEmpty =
            notes.includes("[no tests to run]") || ((outcome === "empty" || !!skipped) && !passed);
          finish({ outcome: isEmpty ? "empty" : "passed" }, name);
        },
      ],
      [/^\?\s+(\S+)\s+\[no test files\]$/, ([, name = ""]) => finish({ outcome: "empty" }, name)],
      [
        /^FAIL(?:\t| {2,})(\S+)\s+(?:\d+\.\d+s|(\[(?:build|setup) failed\]))$/,
        ([, name = "", unbuilt]) => {
          if (unbuilt) runs.failToLoad(name);
          finish({ outcome: "failed", errors: unbuilt ? 1 : undefined }, name);
        },
      ],
    ];
  },
};
