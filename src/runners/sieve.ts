import { countedLines } from "./formats/counted";
import { createLines } from "./lines";
import { createPasses } from "./passes";
import { createReader } from "./reader";
import { type Signs, watchForSigns } from "./signs";
import { summarize } from "./summarize";

/** Beyond either, the runner's own lines are folded into counted ones. */
const MAX_OWN_LINES = 20;
const MAX_OWN_LENGTH = 4000;
/** After this many of a runner's lines, only failures and the end of its output are read. */
const MOST_FOLLOWED = 20_000;
/** These are counted a line at a time, so their number of passes is not known once lines were passed over. */
const COUNTED_BY_LINE = ["go", "tap"];

export interface Sieve {
  /** Takes decoded text without colour codes, cut anywhere. */
  add(text: string): void;
  end(): Sifted;
}

export interface Sifted extends Signs {
  /** The few lines that `summarize` needs: the runner's own, or a count of them where they are many. */
  lines: string[];
  /** Whether the output names this test, as the same runner would name its failure, as having passed. */
  hasPassed(name: string): boolean;
  /** Whether the output names passing tests at all. */
  namesPasses: boolean;
}

export function createSieve(): Sieve {
  const own: string[] = [];
  const passes = createPasses();
  const signs: Signs = {};
  const watch = watchForSigns(signs);
  let [namedPass, followed] = [false, 0];
  const reader = createReader((runner, name) => {
    passes.add(runner, name);
    namedPass = true;
  });
  const lines = createLines((line) => {
    namedPass = false;
    const isNeeded = reader.read(line);
    if (isNeeded && own.length <= MAX_OWN_LINES) own.push(line);
    watch(line);
    signs.showsProgress ||= namedPass;
    return (isNeeded || namedPass) && ++followed <= MOST_FOLLOWED;
  });

  return {
    add: (text) => lines.add(text),
    end() {
      lines.end();
      const summary = reader.summary();
      if (!summary) return { lines: [], hasPassed: () => false, namesPasses: false, ...signs };
      const isWhole = followed <= MOST_FOLLOWED;
      if (!isWhole && COUNTED_BY_LINE.includes(summary.runner)) delete summary.passed;
      const speakers = reader.speakers();
      const areFew = isWhole && own.length <= MAX_OWN_LINES && own.join("").length <= MAX_OWN_LENGTH;
      // Passes are not kept, and only they may show that a second run was no retry.
      const areEnough = areFew && summarize(own)?.failures.length === summary.failures.length;
      return {
        ...signs,
        lines: areEnough ? own : countedLines(summary),
        // Two tests can share a name, and the one that fails is then the one that is asked about.
        hasPassed: (name) =>
          !summary.failures.some((failure) => failure.name === name) &&
          speakers.some((runner) => passes.has(runner, name)),
        namesPasses: isWhole && speakers.some((runner) => passes.areNamedBy(runner)),
      };
    },
  };
}
