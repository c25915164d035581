import { numberOf, stackFrameRule, type Format } from "../format";
import { increase } from "../run";

export const vitest: Format = {
  runner: "vitest",
  kind: "tests",
  rules(runs) {
    let failedFiles = 0;
    return [
      [/^ RUN {2}v\d+\.\d+\.\d\S* /, () => runs.start()],
      [/^ ✓ (\S+) \(\d+ tests?\b/, ([, file = ""]) => (runs.reach(file), false)],
      // Only the verbose reporter puts the file first. The default one names a few passes, and not all.
      [/^ ✓ (\S.*)$/, ([, name = ""]) => name.includes(" > ") && runs.pass(name.replace(/ \d+ms$/, ""))],
      [
        /^ FAIL {2}(\S.*)$/,
        ([, name = ""]) => {
          if (name.includes(" > ")) runs.fail(name);
          else if (name.includes(" [ ")) {
            runs.failToLoad(name.slice(0, name.indexOf(" [ ")));
            increase(runs.current(), "errors");
          } else return false;
          return true;
        },
      ],
      stackFrameRule((place) => runs.locate(place)),
      [/^ *Test Files {2}(\d+) failed /, ([, value]) => void (failedFiles = Number(value))],
      [
        /^ +Tests {2}(no tests|\d+ (?:failed|passed|skipped|todo|expected).* \(\d+\))$/,
        ([, counts = ""]) => {
          const failed = numberOf(counts, "failed");
          runs.finish({
            passed: numberOf(counts, "passed", "expected"),
            failed,
            skipped: numberOf(counts, "skipped", "todo"),
            errors: failed ? runs.open?.errors : failedFiles || undefined,
          });
          failedFiles = 0;
        },
      ],
      [
        /^ +Errors {2}(\d+) errors?$/,
        ([, value]) => !!runs.last && increase(runs.last, "errors", Number(value)),
      ],
      [/^No test files found, exiting with code \d$/, () => void runs.finish({ passed: 0 })],
    ];
  },
};
