import { createFindings } from "../findings";
import type { Format } from "../format";

export const eslint: Format = {
  runner: "eslint",
  kind: "errors",
  rules(runs) {
    const findings = createFindings(runs);
    let file: string | undefined;
    return [
      [/^(?:\/|[A-Z]:\\)[^:]+\.(?:[cm]?[jt]sx?|vue|svelte)$/, ([path]) => void (file = path)],
      [
        /^ +(\d+):\d+ +error +(\S.*)$/,
        ([, line = "", message = ""]) => !!file && findings.add(file, line, message),
      ],
      [/^✖ \d+ problems? \((\d+) errors?, \d+ warnings?\)$/, ([, errors]) => findings.finish(Number(errors))],
      // With --max-warnings, the project has made warnings a failure.
      [/^ESLint found too many warnings \(maximum: \d+\)\.$/, () => void (runs.latest().outcome = "failed")],
    ];
  },
};
