import { numberOf, type Format } from "../format";
import { MAX_FAILURES } from "../summary";

/** The message follows " - ", which can also be part of a parameter in brackets. */
function withoutMessage(text: string): string {
  const dash = text.indexOf(" - ");
  const bracket = text.indexOf("[");
  if (dash < 0) return text;
  if (bracket < 0 || dash < bracket) return text.slice(0, dash);
  const end = text.indexOf("] - ");
  return end < 0 ? text : text.slice(0, end + 1);
}

export const pytest: Format = {
  runner: "pytest",
  kind: "tests",
  rules(runs) {
    // Tracebacks come first, under headings such as "TestTax.test_rounds". The full names follow them.
    const places = new Map<string, string | undefined>();
    let heading: string | undefined;

    function result(verdict: string | undefined, name: string): boolean {
      if (verdict === "PASSED") return runs.pass(name);
      runs.fail(name, places.get(name.slice(name.indexOf("::") + 2).replaceAll("::", ".")));
      return true;
    }

    return [
      [/^=+ test session starts =+$/, () => runs.start()],
      [
        /^(?:(\S+\.py) )?([.sxXFE]+) +\[ *(\d+)%\]$/,
        ([, file, marks = "", percent]) => {
          if (file) runs.reach(file);
          // With -qq nothing follows the last mark of a run that passes.
          const isOver = !file && percent === "100" && /^[sx]*\.[.sx]*$/.test(marks);
          if (isOver) runs.current().outcome = "passed";
          return runs.start() || isOver;
        },
      ],
      [
        /^_+ (?:ERROR at \w+ of )?([A-Za-z][^\s[]*(?:\[.*\])?) _+$/,
        ([, name = ""]) => {
          heading = places.size < MAX_FAILURES ? name : undefined;
          if (heading) places.set(heading, undefined);
        },
      ],
      [
        /^(\S+\.py:\d+):(?: in \S+| \w+)?$/,
        ([, place]) => !!heading && !places.get(heading) && void places.set(heading, place),
      ],
      [
        /^([^\s:]+\.py::\S.*) (PASSED|FAILED|ERROR)(?: +\[ *\d+%\])?$/,
        ([, name = "", verdict]) => [runs.start(), result(verdict, name)].includes(true),
      ],
      [
        /^(?:\[gw\d+\] )?(?:\[ *\d+%\] )?(PASSED|FAILED|ERROR) ([^\s:]+\.py::\S.*)$/,
        ([, verdict, text = ""]) => result(verdict, withoutMessage(text)),
      ],
      [/^ERROR ([^\s:]+\.py)(?: - .*)?$/, ([, file = ""]) => runs.failToLoad(file)],
      [
        /^(?:=+ )?(no tests ran|\d+ (?:failed|passed|skipped|deselected|xfailed|xpassed|warnings?|errors?)(?:, \d+ [a-z]+(?: [a-z]+)?)*) in \d+\.\d+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$/,
        ([, counts = ""]) => {
          runs.finish({
            outcome: undefined,
            passed: numberOf(counts, "passed", "xpassed", "xfailed"),
            failed: numberOf(counts, "failed"),
            skipped: numberOf(counts, "skipped"),
            errors: numberOf(counts, "error", "errors") || undefined,
          });
          places.clear();
          heading = undefined;
        },
      ],
      // --collect-only lists the tests and runs none.
      [
        /^(?:=+ )?(?:no|[\d/]+) tests? collected.* in \d+\.\d+s/,
        ([line]) => void runs.finish({ passed: 0, errors: numberOf(line, "error", "errors") || undefined }),
      ],
      [/^ImportError while loading conftest '/, () => void runs.finish({ errors: 1 })],
    ];
  },
};
