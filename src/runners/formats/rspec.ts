import { numberOf, type Format } from "../format";

export const rspec: Format = {
  runner: "rspec",
  kind: "tests",
  rules: (runs) => [
    [
      /^\d+ examples?, \d+ failures?(?:, \d+ pending)?(?:, \d+ errors? occurred outside of examples)?$/,
      ([counts]) => {
        const failed = numberOf(counts, "failure", "failures");
        const skipped = numberOf(counts, "pending");
        const passed = numberOf(counts, "example", "examples") - failed - skipped;
        runs.finish({ passed, failed, skipped, errors: numberOf(counts, "error", "errors") || undefined });
      },
    ],
    [
      /^rspec (?:(\S+\.rb:\d+)|'?\S+\.rb\[[\d:]+\]'?) # (.+)$/,
      ([, place, name = ""]) => void runs.fail(name, place, runs.latest()),
    ],
  ],
};
