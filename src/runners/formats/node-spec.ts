import type { Format } from "../format";

/** The spec reporter of node:test. Its times have many decimals, which tells its tick marks from others. */
export const nodeSpec: Format = {
  runner: "node:test",
  kind: "tests",
  rules(runs) {
    let place: string | undefined;
    return [
      [
        /^ *([✔✖]) (.+) \(\d+\.\d{3,}ms\)$/,
        ([, mark, name = ""]) => {
          if (mark === "✔") return runs.pass(name) || runs.start();
          runs.fail(name, place, place ? runs.latest() : runs.current());
          place = undefined;
          return true;
        },
      ],
      [/^ℹ pass (\d+)$/, ([, value]) => void runs.total("pass", "passed", Number(value))],
      [/^ℹ fail (\d+)$/, ([, value]) => void runs.total("fail", "failed", Number(value))],
      [/^ℹ cancelled ([1-9]\d*)$/, ([, value]) => void runs.total("cancelled", "failed", Number(value))],
      [
        /^ℹ (skipped|todo) (\d+)$/,
        ([, label = "", value]) => !!runs.last && void runs.total(label, "skipped", Number(value)),
      ],
      // The list that follows has places, and leaves out the groups that failed with their tests.
      [/^✖ failing tests:$/, () => void (runs.latest().failures = [])],
      [/^test at (.+:\d+):\d+$/, ([, at]) => void (place = at)],
    ];
  },
};
