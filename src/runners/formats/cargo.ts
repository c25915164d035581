import type { Format } from "../format";
import { increase } from "../run";

export const cargo: Format = {
  runner: "cargo",
  kind: "tests",
  holdsOutput: true,
  rules(runs) {
    let binary: string | undefined;
    let isRunning = false;
    // The line of a doc test is left out of its name, since it changes as the file is edited.
    const nameOf = (text: string): string =>
      text.replace(/ - should panic$/, "").replace(/ \(line \d+\)$/, "");
    return [
      [
        /^ +(Running \S.* \(\S*deps[\\/][\w.-]+\)|Doc-tests \w+)$/,
        ([, name]) => {
          binary = name;
          isRunning = true;
        },
      ],
      [
        /^running \d+ tests?$/,
        () => {
          // A script of anyone's could print this line too.
          if (!isRunning && !runs.last) return false;
          // Cargo goes on to the next binary if a test ends the process with status 0.
          if (runs.open?.startedAt !== undefined) runs.finishAnother({ outcome: "unfinished" });
          return runs.start();
        },
      ],
      [/^test (\S.*) \.\.\. ok$/, ([, name = ""]) => runs.pass(nameOf(name))],
      [
        /^test (\S.*) \.\.\. FAILED$/,
        ([, name = ""]) => {
          const doc = /^(\S+) - .*\(line (\d+)\)$/.exec(name);
          runs.fail(nameOf(name), doc ? `${doc[1]}:${doc[2]}` : undefined);
        },
      ],
      [/^---- (\S.*) stdout ----$/, ([, name = ""]) => !!runs.open && void runs.fail(nameOf(name))],
      [
        /^thread '([^']+)'(?: \(\d+\))? panicked at (\S+:\d+):\d+:$/,
        ([, name, place = ""]) => {
          const isListed = runs.open?.failures.some((failure) => failure.name === name);
          return !!name && !!isListed && void runs.fail(name, place);
        },
      ],
      [
        /^test result: (?:ok|FAILED)\. (\d+) passed; (\d+) failed; (\d+) ignored;/,
        ([, passed, failed, skipped]) => {
          const totals = { passed: Number(passed), failed: Number(failed), skipped: Number(skipped) };
          if (binary) runs.finish(totals, binary);
          else runs.finishAnother(totals);
          binary = undefined;
        },
      ],
      [/^error: (?:doc)?test failed, to rerun pass /, () => void (runs.latest().outcome = "failed")],
      [
        /^error: could not compile `[^`]+` \((?:test "|[^)]* test\))/,
        () => increase(runs.current(), "errors"),
      ],
    ];
  },
};
