import { stackFrameRule, type Format } from "../format";

/** A test goes by its own title, without its groups, as that is all that the line of a pass gives. */
export const mocha: Format = {
  runner: "mocha",
  kind: "tests",
  rules(runs) {
    let unlisted = 0;
    let awaitsTitle = false;

    function list(title: string): void {
      runs.fail(title, undefined, runs.latest());
      awaitsTitle = false;
    }

    return [
      [/^ {2,}[✔✓√] (.+)$/, ([, title = ""]) => runs.pass(title.replace(/ \(\d+ms\)$/, ""))],
      [
        /^ *(\d+) passing \(\d+(?:ms|s|m|h)\)$/,
        ([, value]) => {
          runs.finish({ failed: 0, skipped: 0 });
          runs.total("passing", "passed", Number(value));
          unlisted = 0;
        },
      ],
      [
        /^ +(\d+) pending$/,
        ([, value]) => !!runs.last && void runs.total("pending", "skipped", Number(value)),
      ],
      [
        /^( +)(\d+) failing$/,
        ([, indent, value]) => {
          if (!runs.last && indent !== "  ") return false;
          unlisted = Number(value);
          runs.total("failing", "failed", unlisted);
          return true;
        },
      ],
      [
        /^ +\d+\) (.+)$/,
        ([, heading = ""]) => {
          if (unlisted === 0) return false;
          unlisted--;
          awaitsTitle = true;
          if (heading.endsWith(":")) list(heading.slice(0, -1));
          return true;
        },
      ],
      [/^ {7,}(\S.*):$/, ([, title = ""]) => awaitsTitle && list(title)],
      stackFrameRule((place) => runs.locate(place)),
      [/^ ?Exception during run: /, () => void runs.finish({ errors: 1 })],
      [/^Error: No test files found(?:$|: ")/, () => void runs.finish({ passed: 0 })],
    ];
  },
};
