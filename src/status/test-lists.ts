import { mayRun } from "../checks/cover";
import type { ChatFacts } from "../facts/facts";
import { cannotLoad, counterpartOf, failingTests, isTitled, ranToItsEnd } from "../proof/comparison";
import { belongsToTests, isProse } from "../proof/file-kinds";
import type { Receipt } from "../transcript/proof";
import { type Failure, requirements } from "./standing";

/** The tests that a receipt names. */
export function testsOf(facts: ChatFacts, failed: Failure[]): Receipt["tests"] {
  const { work, readings } = facts;
  const namesOf = (kind: "broken" | "added" | "already" | "unknown"): string[] => [
    ...new Set(failed.flatMap((failure) => failure[kind])),
  ];
  const [broken, alreadyFailing] = [namesOf("broken"), namesOf("already")];
  const failing = [...new Set([...namesOf("added"), ...namesOf("unknown")])].filter(
    (name) => !broken.includes(name) && !alreadyFailing.includes(name),
  );
  const failingNow = [...broken, ...alreadyFailing, ...failing];
  const changed = work.changed().map(({ path }) => path);
  const current = requirements(facts).flatMap(({ run }) => run ?? []);

  const { added = [], weakened = [] } = (changed.length > 0 && readings.tests) || {};
  const fresh = [...new Set(added.map(({ name }) => name))].filter(
    (title) => !failingNow.some((name) => isTitled(name, title)),
  );
  const [trial] =
    work.proofs
      .findLast(
        ({ on, content, gap }) => on === "old with new tests" && !gap && content === readings.files?.content,
      )
      ?.checks.slice(-1) ?? [];
  const failingWithout = trial ? failingTests(trial) : [];
  const proving = fresh.filter((title) => failingWithout.some((name) => isTitled(name, title)));
  const hasOnlyTests = changed.every((path) => belongsToTests(path) || isProse(path));
  const runsWithout = hasOnlyTests ? current : trial ? [trial] : [];
  function standingOf(title: string): "notProving" | "notLoading" | "untried" {
    const run = runsWithout.find((each) =>
      added.some(({ name, path }) => name === title && mayRun(each, path)),
    );
    return !run ? "untried" : ranToItsEnd(run) ? "notProving" : cannotLoad(run) ? "notLoading" : "untried";
  }
  const rest = (standing: string): string[] =>
    fresh.filter((title) => !proving.includes(title) && standingOf(title) === standing);

  // A test that was removed or loosened is not fixed.
  const notFixed = [...fresh, ...weakened.flatMap(({ tests = [] }) => tests)];
  const before = current.filter(ranToItsEnd).flatMap((run) => [
    ...work
      .oldRuns()
      .filter((old) => counterpartOf(old, [run]))
      .flatMap(failingTests),
    ...failingWithout,
  ]);
  const fixed = [...new Set(before)].filter(
    (name) => !failingNow.includes(name) && !notFixed.some((title) => isTitled(name, title)),
  );
  return {
    broken,
    alreadyFailing,
    fixed,
    proving,
    notProving: rest("notProving"),
    failing,
    notLoading: rest("notLoading"),
    untried: rest("untried"),
  };
}
