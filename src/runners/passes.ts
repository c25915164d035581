import { testName } from "./run";

const MAX_NAMES = 200_000;

/** The names of the tests that passed, by runner, since several runners read the same tick marks. */
export interface Passes {
  add(runner: string, name: string): void;
  has(runner: string, name: string): boolean;
  /** False too if there were more than can be kept: a missing name then proves nothing. */
  areNamedBy(runner: string): boolean;
}

export function createPasses(): Passes {
  const byRunner = new Map<string, Set<number>>();
  return {
    add(runner, name) {
      const hashes = byRunner.get(runner) ?? new Set();
      if (hashes.size < MAX_NAMES) byRunner.set(runner, hashes.add(hashOf(testName(name))));
    },
    has(runner, name) {
      // Jest names a failure with its groups, and a pass without them.
      const title = runner === "jest" ? (name.split(" › ").at(-1) ?? name) : name;
      return byRunner.get(runner)?.has(hashOf(title)) ?? false;
    },
    areNamedBy: (runner) => (byRunner.get(runner)?.size ?? MAX_NAMES) < MAX_NAMES,
  };
}

/** FNV-1a. A name itself would keep alive the whole piece of output that it was cut from. */
function hashOf(name: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < name.length; index++)
    hash = Math.imul(hash ^ name.charCodeAt(index), 0x01000193);
  return hash;
}
