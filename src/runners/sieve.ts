import { countedLines } from "./formats/counted";
import { createLines } from "./lines";
import { createPasses } from "./passes";
import { createReader } from "./reader";

/** Beyond either, the runner's own lines are folded into counted ones. */
const MAX_OWN_LINES = 20;
const MAX_OWN_LENGTH = 4000;

export interface Sieve {
  /** Takes decoded text without colour codes, cut anywhere. */
  add(text: string): void;
  end(): Sifted;
}

export interface Sifted {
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
  let namedPass = false;
  const reader = createReader((runner, name) => {
    passes.add(runner, name);
    namedPass = true;
  });
  const lines = createLines((line) => {
    namedPass = false;
    const isNeeded = reader.read(line);
    if (isNeeded && own.length <= MAX_OWN_LINES) own.push(line);
    return isNeeded || namedPass;
  });

  return {
    add: (text) => lines.add(text),
    end() {
      lines.end();
      const summary = reader.summary();
      if (!summary) return { lines: [], hasPassed: () => false, namesPasses: false };
      const speakers = reader.speakers();
      const areFew = own.length <= MAX_OWN_LINES && own.join("").length <= MAX_OWN_LENGTH;
      return {
        lines: areFew ? own : countedLines(summary),
        // Two tests can share a name, and the one that fails is then the one that is asked about.
        hasPassed: (name) =>
          !summary.failures.some((failure) => failure.name === name) &&
          speakers.some((runner) => passes.has(runner, name)),
        namesPasses: speakers.some((runner) => passes.areNamedBy(runner)),
      };
    },
  };
}
