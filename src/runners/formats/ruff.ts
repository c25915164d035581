import type { Format } from "../format";

export const ruff: Format = {
  runner: "ruff",
  kind: "errors",
  rules(runs) {
    // Other programs also say "Found 2 errors.", so it counts only beside something that is Ruff's own.
    let sawFinding = false;
    let found: number | undefined;
    return [
      [
        /^(?: *--> \S+\.pyi?:\d+:\d+$|\S+\.pyi?:\d+:\d+: [A-Z]+\d+ )/,
        () => !sawFinding && (sawFinding = true),
      ],
      [
        /^Found (\d+) errors?(?: \(\d+ fixed, (\d+) remaining\))?\.$/,
        ([, all, remaining]) => {
          found = Number(remaining ?? all);
          if (sawFinding || remaining) runs.finish({ errors: found });
        },
      ],
      [
        /^(?:\[\*\] \d+ fixable with |No fixes available \(\d+ hidden fix)/,
        () => found !== undefined && void runs.finish({ errors: found }),
      ],
      [/^All checks passed!$/, () => void runs.finish({ errors: 0 })],
    ];
  },
};
