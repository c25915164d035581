import { createFindings } from "../findings";
import type { Format } from "../format";

export const mypy: Format = {
  runner: "mypy",
  kind: "errors",
  rules(runs) {
    const findings = createFindings(runs);
    return [
      [
        /^(\S+\.pyi?):(\d+)(?::\d+)?: error: (.+)$/,
        ([, file = "", line = "", message = ""]) => findings.add(file, line, message),
      ],
      [
        /^Found (\d+) errors? in \d+ files? \((?:checked \d+ source files?|errors prevented further checking)\)$/,
        ([, errors]) => findings.finish(Number(errors)),
      ],
      [/^Success: no issues found in \d+ source files?$/, () => findings.finish(0)],
    ];
  },
};
