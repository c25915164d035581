import { stackFrameRule, type Format } from "../format";
import type { Totals } from "../run";

const COUNT_OF = { pass: "passed", fail: "failed", skip: "skipped", error: "errors" } as const;

export const bun: Format = {
  runner: "bun",
  kind: "tests",
  rules(runs) {
    // The stack comes before the name of the test that failed.
    let place: string | undefined;
    let totals: Totals = {};
    return [
      [/^bun test v\d+\.\d+/, () => runs.start()],
      stackFrameRule((frame) => {
        if (place || !runs.open) return false;
        place = frame;
        return true;
      }),
      [
        /^\((pass|fail)\) (.+)$/,
        ([, verdict, text = ""]) => {
          const name = text.replace(/ \[[\d.]+m?s\]$/, "");
          const hadPlace = place !== undefined;
          if (verdict === "pass") runs.pass(name);
          else runs.fail(name, runs.open?.failures.find((known) => known.name === name)?.place ?? place);
          place = undefined;
          return verdict === "fail" || hadPlace;
        },
      ],
      [
        /^ +(\d+) (pass|fail|skip|error)s?$/,
        ([, value, label]) => {
          if (label === "pass") totals = {};
          totals[COUNT_OF[label as keyof typeof COUNT_OF]] = Number(value);
          // " 2 pass" and then " 0 fail" are enough, as `grep` may have dropped the line that follows.
          if (label === "fail" && totals.passed !== undefined) runs.finish(totals);
          if (label === "error" && runs.last) runs.last.errors = Number(value);
        },
      ],
      [
        /^Ran \d+ tests? across \d+ files?\. \[/,
        () => {
          if (totals.passed === undefined && totals.failed !== undefined) runs.finish(totals);
          totals = {};
        },
      ],
      [
        /^(?:error: regex ".*" matched 0 tests\.|The following filters did not match any test files|No tests found!$)/,
        () => !!runs.open && void runs.finish({ passed: 0 }),
      ],
    ];
  },
};
