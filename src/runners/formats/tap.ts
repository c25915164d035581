import { stackFrameRule, type Format } from "../format";
import { increase, type Run } from "../run";
import type { FailedTest } from "../summary";

/** Plain TAP, and the totals that node:test, tape and mocha add to it. */
export const tap: Format = {
  runner: "tap",
  kind: "tests",
  rules(runs) {
    let planned: number | undefined;
    let points = 0;
    let failure: FailedTest | undefined;

    function finish(): void {
      const { passed = 0, failed = 0, skipped = 0 } = runs.current();
      runs.finish({ passed, failed, skipped });
    }

    function reset(): void {
      planned = failure = undefined;
      points = 0;
    }

    function total(label: string, value: number): Run {
      reset();
      // Points with no start or plan are the end of this same run, cut off by `tail`.
      if (runs.open) runs.finish({ passed: undefined, skipped: undefined });
      return runs.total(
        label,
        label === "pass" ? "passed" : /fail|canc/.test(label) ? "failed" : "skipped",
        value,
      );
    }

    return [
      [
        /^TAP version 1\d$/,
        () => {
          reset();
          runs.open = undefined;
          runs.start();
        },
      ],
      [
        /^( *)(not )?ok (\d+)(?: (?:- )?(.*))?$/,
        ([, indent, not, number, text = ""]) => {
          const directive = text.search(/(?:^| )# (?:skip|todo)/i);
          const name = text.replace(/ # time=\S+$/, "").replace(/\\([#\\])/g, "$1") || `test ${number}`;
          const count = directive >= 0 ? "skipped" : not ? "failed" : "passed";
          if (count === "passed") runs.pass(name);
          if (count === "failed") failure = runs.fail(name);
          if (indent) return count === "failed";
          if (planned !== undefined) runs.start();
          increase(runs.current(), count);
          if (++points === planned) {
            finish();
            reset();
          }
          return true;
        },
      ],
      [
        /^1\.\.(\d+)( # .*)?$/,
        ([, number, reason]) => {
          const count = Number(number);
          if (count === points && (runs.open || reason)) finish();
          const comesFirst = points === 0 && count > 0;
          reset();
          if (comesFirst) planned = count;
        },
      ],
      [/^Bail out!/, () => !!runs.open && void increase(runs.current(), "errors")],
      // Node doubles the backslashes of a Windows path.
      [/^ +location: '(.+:\d+):\d+'$/, ([, place = ""]) => runs.locate(place.replaceAll("\\\\", "\\"))],
      [/^ +at: [^(]*\((.+:\d+):\d+\)$/, ([, place = ""]) => runs.locate(place)],
      [/^# +at (\S+) line (\d+)\.$/, ([, file, line]) => runs.locate(`${file}:${line}`)],
      stackFrameRule((place) => runs.locate(place)),
      [
        // A group fails with its tests, which are listed already.
        /^ +failureType: 'subtestsFailed'$/,
        () => {
          const run = runs.latest();
          if (run.failures.length > 1) run.failures = run.failures.filter((listed) => listed !== failure);
        },
      ],
      [/^# (pass|fail) +(\d+)$/, ([, label = "", value]) => void total(label, Number(value))],
      [
        /^# (cancelled|skip|skipped|todo) +(\d+)$/,
        ([, label = "", value]) => {
          if (!runs.last && (label !== "cancelled" || value === "0")) return false;
          const run = total(label, Number(value));
          if (label === "cancelled") run.runner = "node:test";
          return true;
        },
      ],
    ];
  },
};
