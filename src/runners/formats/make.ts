import type { Format } from "../format";

/** A target that shares its name with a folder and is not .PHONY runs nothing, and make still succeeds. */
export const make: Format = {
  runner: "make",
  kind: "tests",
  holdsOutput: true,
  rules: (runs) => [
    [
      /^g?make: (?:Nothing to be done for [`'‘]([\w:-]+)['’]|[`'‘]([\w:-]+)['’] is up to date)\.$/,
      ([, idle, current]) =>
        /(?:^|[-_:])(?:(?:unit)?tests?|checks?|specs?)(?:$|[-_:])/.test(idle ?? current ?? "") &&
        void runs.finish({ outcome: "empty" }),
    ],
  ],
};
