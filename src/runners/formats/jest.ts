import { numberOf, stackFrameRule, type Format } from "../format";

export const jest: Format = {
  runner: "jest",
  kind: "tests",
  rules(runs) {
    let file: string | undefined;
    let failedFiles = 0;
    return [
      [
        /^ ?(PASS|FAIL) {1,2}(?:\S+ )?(\S+(?:\.(?:test|spec)|__tests__\/[\w./-]{1,200})\.[cm]?[jt]sx?)(?: \(.+\))?$/,
        ([, verdict, path]) => {
          const isFirst = runs.start();
          if (verdict === "PASS") {
            runs.reach(path ?? "");
            return isFirst;
          }
          runs.current().outcome = "failed";
          file = path;
          return true;
        },
      ],
      [/^ {2,}[✓√] (.+)$/, ([, title = ""]) => runs.pass(title.replace(/ \(\d+ ?m?s\)$/, ""))],
      [
        /^ +● (.+)$/,
        ([, name = ""]) => {
          if (name === "Test suite failed to run") runs.failToLoad(file ?? "");
          else if (name !== "Console" && (file || name.includes(" › "))) runs.fail(name);
          else return false;
          return true;
        },
      ],
      stackFrameRule((place) => runs.locate(place)),
      [
        /^Test Suites: (\d.* total)$/,
        ([, counts = ""]) => {
          failedFiles = numberOf(counts, "failed");
          if (failedFiles) runs.current().outcome = "failed";
        },
      ],
      [
        /^Tests: +((?:\d+ (?:failed|skipped|todo|passed), )*\d+ total)$/,
        ([, counts = ""]) => {
          const failed = numberOf(counts, "failed");
          const errors = failed ? runs.open?.unloaded?.length : failedFiles;
          const skipped = numberOf(counts, "skipped", "todo");
          runs.finish({ passed: numberOf(counts, "passed"), failed, skipped, errors: errors || undefined });
          failedFiles = 0;
          file = undefined;
        },
      ],
      [/^No tests found, exiting with code \d$/, () => void runs.finish({ passed: 0 })],
    ];
  },
};
