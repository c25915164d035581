import { numberOf, type Format } from "../format";

/** SymPy's bin/test and bin/doctest. */
export const sympy: Format = {
  runner: "sympy",
  kind: "tests",
  rules(runs) {
    // Long totals are wrapped onto a second line.
    let counts: string | undefined;
    let test: string | undefined;

    function readTotals(text: string): void {
      counts = text;
      if (!/ seconds\b/.test(text)) return;
      const failed = numberOf(text, "failed", "exceptions");
      runs.finish({ passed: numberOf(text, "passed"), failed, skipped: numberOf(text, "skipped") });
      counts = undefined;
    }

    return [
      [/^=+ test process starts =+$/, () => runs.start()],
      [
        /^(?:_* )?([\w/.-]+\.py)::?(test\w*)(?: _*)?$/,
        ([line, file, name]) => {
          if (!runs.open && !line.startsWith("_")) return false;
          runs.fail(`${file}:${(test = name)}`);
          return true;
        },
      ],
      [
        /^ +File "([^"]+)", line (\d+), in (\w+)$/,
        ([, file, line, name]) => name === test && runs.locate(`${file}:${line}`),
      ],
      [/^=* ?tests finished: (\d+ passed,.*)$/, ([, text = ""]) => readTotals(text)],
      [
        /^=* ?((?:\d+ [a-z ]+, )*(?:in )?(?:[\d.]+ )?seconds)(?: =*)?$/,
        ([, text]) => !!counts && readTotals(`${counts} ${text}`),
      ],
      [/^DO \*NOT\* COMMIT!$/, () => void (runs.latest().outcome = "failed")],
    ];
  },
};
