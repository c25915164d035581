import type { Format } from "../format";

/** Surefire and Failsafe. A test goes by its class and method, as the closing list leaves out the package. */
export const maven: Format = {
  runner: "maven",
  kind: "tests",
  holdsOutput: true,
  rules(runs) {
    let test: string | undefined;
    return [
      [/^(?:\[INFO\] )? T E S T S$/, () => runs.start()],
      [
        /^(?:\[ERROR\] )?([\w.$]+)(?:\(([\w.$]*)\)|(?=[[( ]))\S* +(?:-- )?Time elapsed: [^<]+<<< (?:FAILURE|ERROR)!$/,
        ([, name = "", owner]) => {
          test = (owner && !name.includes(".") ? `${owner}.${name}` : name).split(".").slice(-2).join(".");
          runs.fail(test);
        },
      ],
      [
        /^\s+at ([\w.$]+)\((\w+\.\w+:\d+)\)$/,
        ([, method, place = ""]) => !!test && `.${method}`.endsWith(`.${test}`) && runs.locate(place),
      ],
      [/^\[ERROR\] {3}([A-Z][\w$]*\.[\w$]+):\d+[ -]/, ([, name = ""]) => void runs.fail(name)],
      [
        // The line of a single class goes on with its time, and is part of its module's total.
        /^(?:\[(?:INFO|WARNING|ERROR)\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$/,
        ([, ran, failures, errors, skips]) => {
          const failed = Number(failures) + Number(errors);
          const skipped = Number(skips);
          runs.finishAnother({ passed: Number(ran) - failed - skipped, failed, skipped });
        },
      ],
      [/^\[INFO\] (?:No tests to run|Tests are skipped)\.$/, () => void runs.finishAnother({ passed: 0 })],
      [
        /^\[ERROR\] Failed to execute goal \S+:(?:(testCompile)|test|verify) \(.*/,
        ([line, compile]) => {
          if (/No tests (?:were executed|matching)/.test(line)) runs.finishAnother({ passed: 0 });
          else if (compile) runs.finishAnother({ errors: 1 });
          else runs.finishAnother({ outcome: "failed" });
        },
      ],
    ];
  },
};
