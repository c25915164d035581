import { createFindings } from "../findings";
import type { Format } from "../format";

export const ruff: Format = {
  runner: "ruff",
  kind: "errors",
  rules(runs) {
    // Other programs also say "Found 2 errors.", so it counts only beside something that is Ruff's own.
    let sawFinding = false;
    let found: number | undefined;
    let heading = "";
    const findings = createFindings(runs);
    return [
      [/^([A-Z]+\d{3,4}) (?:\[\*\] )?(.+)$/, ([, code, message]) => void (heading = `${code} ${message}`)],
      [
        /^(?: *--> (\S+\.pyi?):(\d+):\d+$|(\S+\.pyi?):(\d+):\d+: ([A-Z]+\d+ .*))/,
        ([, file, line, ownFile = "", ownLine = "", message]) => {
          sawFinding = true;
          findings.add(file ?? ownFile, line ?? ownLine, message?.replace("[*] ", "") ?? heading);
        },
      ],
      [
        /^Found (\d+) errors?(?: \(\d+ fixed, (\d+) remaining\))?\.$/,
        ([, all, remaining]) => {
          found = Number(remaining ?? all);
          if (sawFinding || remaining) findings.finish(found);
        },
      ],
      [
        /^(?:\[\*\] \d+ fixable with |No fixes available \(\d+ hidden fix)/,
        () => found !== undefined && !sawFinding && findings.finish(found),
      ],
      [/^All checks passed!$/, () => void runs.finish({ errors: 0 })],
    ];
  },
};
