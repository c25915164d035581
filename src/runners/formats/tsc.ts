import type { Format } from "../format";
import { increase } from "../run";

export const tsc: Format = {
  runner: "tsc",
  kind: "errors",
  rules: (runs) => [
    [
      /^(?:(\S+)(?:\((\d+),\d+\):|:(\d+):\d+ -) )?error (TS\d+: .*)/,
      ([, file, line, prettyLine, message]) => {
        increase(runs.current(), "errors");
        if (file) runs.fail(`${file}: ${message}`, `${file}:${line ?? prettyLine}`);
      },
    ],
    [
      /^Found (\d+) errors? in (?:\d+ files\.|the same file, starting at: .+|\S+:\d+)$/,
      ([, errors]) => void runs.finish({ errors: Number(errors) }),
    ],
  ],
};
