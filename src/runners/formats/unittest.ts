import type { Format } from "../format";
import { setPlace } from "../run";
import type { FailedTest } from "../summary";

/** Before Python 3.11, the part in brackets ended with the class. */
function fullName(method: string, path: string): string {
  return path.endsWith(`.${method}`) ? path : `${path}.${method}`;
}

/** Django's runner prints the same. */
export const unittest: Format = {
  runner: "unittest",
  kind: "tests",
  rules(runs) {
    let ran: number | undefined;
    let isAnnounced = false;
    // How many tests the last run had, if no line said so before it.
    let unannounced: number | undefined;
    let failing: { failure: FailedTest; method: string } | undefined;
    // A docstring or a test's own output can come between a name and its "ok".
    let running: string | undefined;
    return [
      [/^Creating test database for alias '/, () => runs.start()],
      [
        // Django prints this to stdout, which a pipe holds back until the results have gone to stderr.
        /^Found (\d+) test\(s\)\.$/,
        ([, value]) => {
          isAnnounced = Number(value) !== unannounced;
          unannounced = undefined;
          if (isAnnounced) runs.start();
        },
      ],
      [
        /^(test\w*) \(([\w.]+)\)( \.\.\..*)?$/,
        ([, method = "", path = "", rest]) => {
          running = fullName(method, path);
          return !!rest && runs.start();
        },
      ],
      [
        /^(?:ok|.* \.\.\. ok)$/,
        () => {
          if (running) runs.pass(running);
          running = undefined;
          return false;
        },
      ],
      [
        /^(?:FAIL|ERROR): ([\w.]+) \((\w+\.[\w.]+)\)(?: [[(].*)?$/,
        ([, method = "", path = ""]) => {
          if (!/^(?:test|setUp|tearDown|runTest)/.test(method) && !path.startsWith("unittest.")) return false;
          failing = { failure: runs.fail(fullName(method, path)), method };
          return true;
        },
      ],
      [
        /^ +File "([^"]+)", line (\d+), in (\w+)$/,
        ([, file, line, method]) =>
          !!failing && failing.method === method && setPlace(failing.failure, `${file}:${line}`),
      ],
      [/^Ran (\d+) tests? in \d+\.\d+s$/, ([, value]) => void (ran = Number(value))],
      [
        /^(OK|FAILED|NO TESTS RAN)(?: \(((?:failures|errors|skipped|expected failures|unexpected successes)=\d.*)\))?$/,
        ([, verdict, details = ""]) => {
          if (ran === undefined && !details) return false;
          const count = (label: string): number =>
            Number(new RegExp(`(?:^|, )${label}=(\\d+)`).exec(details)?.[1] ?? 0);
          const failed = count("failures") + count("errors") + count("unexpected successes");
          const skipped = count("skipped");
          // Subtests and whole classes that fail or are skipped count here, though not among those that ran.
          const passed = ran === undefined ? undefined : Math.max(0, ran - failed - skipped);
          runs.finish({ passed, failed, skipped, outcome: verdict === "FAILED" ? "failed" : undefined });
          unannounced = isAnnounced ? undefined : ran;
          isAnnounced = false;
          ran = failing = undefined;
          return true;
        },
      ],
    ];
  },
};
