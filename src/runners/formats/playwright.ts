import type { Format } from "../format";
import { increase, type Run, type Totals } from "../run";

/** A test's name leaves out its line and column, which change as the file is edited. */
function parse(text: string): { name: string; place?: string } {
  const [title = ""] = text.split(" ─");
  const parts = title.split(" › ");
  const at = parts.find((part) => /:\d+:\d+$/.test(part));
  const name = parts.map((part) => (part === at ? part.replace(/:\d+:\d+$/, "") : part)).join(" › ");
  return { name, place: at?.replace(/:\d+$/, "") };
}

export const playwright: Format = {
  runner: "playwright",
  kind: "tests",
  rules(runs) {
    let heading = "";
    let totals: Totals = {};
    let run: Run | undefined;
    let hasLoadError = false;

    function settle(): Run {
      run ??= runs.finish({});
      return Object.assign(run, totals);
    }

    return [
      [
        /^Running \d+ tests? using \d+ workers?/,
        () => {
          heading = "";
          hasLoadError = false;
          runs.start();
        },
      ],
      [
        /^ +(?:✓|ok) +\d+ (\S.*) \([\d.]+m?s\)$/,
        ([, text = ""]) => runs.pass(parse(text.replace(/ \(retry #\d+\)$/, "")).name),
      ],
      [
        /^ {2}(\d+) (failed|interrupted|flaky|skipped|did not run|passed)( \([\d.]+(?:ms|s|m|h)\))?$/,
        ([, value, label = "", time]) => {
          if (heading === "" || heading === "passed") {
            totals = { passed: 0, failed: 0, skipped: 0 };
            run = undefined;
          }
          const count = /fail|interr/.test(label)
            ? "failed"
            : /pass|flaky/.test(label)
              ? "passed"
              : "skipped";
          increase(totals, count, Number(value));
          // With no start seen, "2 failed" could be prose, unless a time or the list of tests bears it out.
          if (time || runs.open || run) settle();
          heading = label;
        },
      ],
      [
        /^ {4}((?:\[[^\]]+\] › )?\S+:\d+:\d+ › .+)$/,
        ([, text = ""]) => {
          if (heading !== "failed" && heading !== "interrupted") return false;
          const { name, place } = parse(text);
          runs.fail(name, place, settle());
          return true;
        },
      ],
      // A file that cannot load is shown with its place, and then has no tests to be found.
      [/^ {3}at \S+\.[cm]?[jt]sx?:\d+$/, () => !runs.open && !hasLoadError && (hasLoadError = true)],
      [
        /^Error: No tests found\.?$/,
        () => {
          runs.finish({ passed: 0, errors: hasLoadError ? 1 : undefined });
          hasLoadError = false;
        },
      ],
    ];
  },
};
