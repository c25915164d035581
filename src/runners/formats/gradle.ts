import type { Format } from "../format";

/** Gradle gives numbers only when a test fails. Its JUnit XML has them always. */
export const gradle: Format = {
  runner: "gradle",
  kind: "tests",
  holdsOutput: true,
  rules: (runs) => [
    [
      /^> Task \S*:(?!compile|process|generate)(?:test|[a-z]\w*Test)(?: (NO-SOURCE|SKIPPED|UP-TO-DATE|FROM-CACHE|FAILED))?$/,
      ([, state]) => {
        if (state === undefined) runs.start();
        else if (state === "FAILED") runs.latest().outcome = "failed";
        else runs.finish({ outcome: /NO-SOURCE|SKIPPED/.test(state) ? "empty" : "passed" }, state);
      },
    ],
    [/^> Task \S*:compileTest[A-Za-z]+ FAILED$/, () => void runs.finishAnother({ errors: 1 })],
    [
      /^(?!> )([\w.$]+ > .+) (PASSED|FAILED)$/,
      ([, name = "", verdict]) => (verdict === "PASSED" ? runs.pass(name) : void runs.fail(name)),
    ],
    [/^ {4}[\w.$]+ at (\w+\.\w+:\d+)$/, ([, place = ""]) => runs.locate(place)],
    [
      /^(\d+) tests? completed, (\d+) failed(?:, (\d+) skipped)?$/,
      ([, ran, failures, skips = 0]) => {
        const [failed, skipped] = [Number(failures), Number(skips)];
        runs.finishAnother({ passed: Number(ran) - failed - skipped, failed, skipped });
      },
    ],
    [/^ *> No tests found for given includes: /, () => void (runs.latest().outcome = "empty")],
    [/^> There were failing tests\. See the /, () => void (runs.latest().outcome = "failed")],
    [/^BUILD SUCCESSFUL in \d/, () => !!runs.open && void runs.finishAnother({})],
  ],
};
