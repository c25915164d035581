import type { Format } from "../format";

export const mypy: Format = {
  runner: "mypy",
  kind: "errors",
  rules: (runs) => [
    [
      /^Found (\d+) errors? in \d+ files? \((?:checked \d+ source files?|errors prevented further checking)\)$/,
      ([, errors]) => void runs.finish({ errors: Number(errors) }),
    ],
    [/^Success: no issues found in \d+ source files?$/, () => void runs.finish({ errors: 0 })],
  ],
};
