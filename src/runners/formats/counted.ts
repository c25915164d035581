import { numberOf, type Format } from "../format";
import { addFailure } from "../run";
import { COUNTS, type Summary } from "../summary";

/** Tally's own lines, which stand for a report file, or for more of a runner's lines than are worth logging. */
export function countedLines(summary: Summary): string[] {
  const counts = COUNTS.flatMap((count) =>
    summary[count] === undefined ? [] : `${summary[count]} ${count}`,
  );
  return [
    [`(counted) ${summary.runner} ${summary.kind}: ${summary.outcome}`, ...counts].join(", "),
    ...summary.failures.map(({ name, place }) => `(failing) ${name}${place ? `\t${place}` : ""}`),
    ...(summary.unloaded ?? []).map((name) => `(unloaded) ${name}`),
  ];
}

export const counted: Format = {
  runner: "counted",
  kind: "tests",
  holdsOutput: true,
  rules: (runs) => [
    [
      /^\(counted\) (\S+) (tests|errors): (passed|failed|empty|unfinished)(, .*)?$/,
      ([, runner, kind, outcome, counts = ""]) => {
        const run = Object.assign(runs.finishAnother({}), { runner, kind, outcome });
        for (const count of COUNTS) if (counts.includes(count)) run[count] = numberOf(counts, count);
      },
    ],
    [
      /^\(failing\)(?: ([^\t]*)(?:\t(.+))?)?$/,
      ([, name = "", place]) => {
        // Each is added on its own, as tests of different packages can share a name.
        runs.last?.failures.push(addFailure({ failures: [] }, name, place));
      },
    ],
    [
      /^\(unloaded\)(?: (.*))?$/,
      ([, name = ""]) => {
        if (runs.last) (runs.last.unloaded ??= []).push(name);
      },
    ],
  ],
};
