import type { Format } from "../format";

export const dotnet: Format = {
  runner: "dotnet",
  kind: "tests",
  holdsOutput: true,
  rules: (runs) => [
    [/^Test run for \S.*\.dll ?\(\.NET/, () => runs.start()],
    [
      /^ {2}(Passed|Failed) (\S.*) \[(?:< )?\d+ (?:ms|s|m)(?: \d+ s)?\]$/,
      ([, verdict, name = ""]) => (verdict === "Passed" ? runs.pass(name) : void runs.fail(name)),
    ],
    // The terminal logger shows a failure as a build error.
    [/^ {6}(\S.*) \((?:< )?\d+m?s(?: \d+ms)?\): Error Message:/, ([, name = ""]) => void runs.fail(name)],
    [/^ +at [^)]+\) in (.+):line (\d+)$/, ([, file, line]) => runs.locate(`${file}:${line}`)],
    [
      /^(?:Passed|Failed|Skipped)! +- Failed: +(\d+), Passed: +(\d+), Skipped: +(\d+), Total: +\d+(.*)$/,
      ([, failed, passed, skipped, rest = ""]) => {
        const totals = { passed: Number(passed), failed: Number(failed), skipped: Number(skipped) };
        const project = rest.split(" - ")[1];
        if (project) runs.finish(totals, project);
        else runs.finishAnother(totals);
      },
    ],
    [
      /^Test summary: total: \d+, failed: (\d+), succeeded: (\d+), skipped: (\d+)/,
      ([, failed, passed, skipped]) =>
        void runs.finish({ passed: Number(passed), failed: Number(failed), skipped: Number(skipped) }),
    ],
    // A more verbose logger prints a verdict, and then one number to a line.
    [
      /^Test Run (Successful|Failed|Aborted)\.$/,
      ([, verdict]) =>
        void runs.finishAnother(verdict === "Successful" ? { passed: 0 } : { outcome: "failed" }),
    ],
    [
      /^ {4,5}(Passed|Failed|Skipped): (\d+)$/,
      ([, label = "", value]) =>
        !!runs.last && void Object.assign(runs.last, { [label.toLowerCase()]: Number(value) }),
    ],
    [
      /^No test (?:matches the given testcase filter `|is available in \S.*\.dll)/,
      () => void runs.finishAnother({ passed: 0 }),
    ],
  ],
};
