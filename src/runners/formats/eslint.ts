import type { Format } from "../format";

export const eslint: Format = {
  runner: "eslint",
  kind: "errors",
  rules: (runs) => [
    [
      /^✖ \d+ problems? \((\d+) errors?, \d+ warnings?\)$/,
      ([, errors]) => void runs.finish({ errors: Number(errors) }),
    ],
    // With --max-warnings, the project has made warnings a failure.
    [/^ESLint found too many warnings \(maximum: \d+\)\.$/, () => void (runs.latest().outcome = "failed")],
  ],
};
