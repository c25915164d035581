import { mayBeNarrowed, takesIn } from "../checks/cover";
import { type CheckRecord, scanAgeOf, standingOf } from "../facts/checks";
import type { ChatFacts } from "../facts/facts";
import { compare, type Comparison, hasFailed, testsLost } from "../proof/comparison";
import type { CheckRun } from "../transcript/facts";
import type { ProjectCheck, Weakening } from "../transcript/proof";

// Where the work stands with the project's checks, for the receipt and for the runs that Tally makes.

export interface Requirement {
  check: ProjectCheck;
  part: ProjectCheck["parts"][number];
  /** The newest record that stands for it: one on the present content if there is any. */
  record?: CheckRecord;
  /** Its result on the present content. */
  run?: CheckRun;
}

export interface Failure extends Comparison {
  record: CheckRecord;
  run: CheckRun;
}

/** Whether it has a result on the content that the workspace has now. */
export function isCurrent(record: CheckRecord, { readings }: ChatFacts): boolean {
  const age = scanAgeOf(record, readings);
  return (
    !!record.known &&
    record.content === "same" &&
    !record.rewound &&
    !!age &&
    standingOf(record) !== "unknown"
  );
}

export function requirements(facts: ChatFacts): Requirement[] {
  const records = [...facts.checks.records.values()];
  return (facts.readings.project?.checks ?? []).flatMap((check) => {
    const isNamed = check.parts.length === 0;
    return (isNamed ? [{ command: check.name ?? check.command ?? "", cwd: "." }] : check.parts).map(
      (part) => {
        const fitting = records.filter(({ known, last }) => {
          const run = known?.run ?? last;
          return (
            !mayBeNarrowed(run) &&
            (isNamed ? run.name !== undefined && run.name === check.name : takesIn(run, part))
          );
        });
        const current = fitting.findLast((each) => isCurrent(each, facts));
        return { check, part, record: current ?? fitting.at(-1), run: current?.known?.run };
      },
    );
  });
}

/** The checks that have run in this work, and that no later run covers. */
export function workChecks({ checks, work }: ChatFacts): CheckRecord[] {
  return checks.current().filter(({ last }) => last.startedAt >= work.startedAt);
}

/** The checks that fail on the present content. */
export function failures(facts: ChatFacts): Failure[] {
  const required =
    facts.work.changed().length > 0 ? requirements(facts).flatMap(({ record }) => record ?? []) : [];
  return [...new Set([...workChecks(facts), ...required])].flatMap((record) => {
    const run = record.known?.run;
    const fails =
      run &&
      hasFailed(run) &&
      standingOf(record) === "failed" &&
      record.content === "same" &&
      !record.rewound;
    return fails ? { record, run, ...compare(run, facts.work.oldRuns(), facts.readings.tests?.added) } : [];
  });
}

/** What the diff shows, or else that a required check now runs fewer tests. */
export function weakenings(facts: ChatFacts): Weakening[] {
  if (facts.work.changed().length === 0) return [];
  const seen = facts.readings.tests?.weakened ?? [];
  if (seen.length > 0) return seen;
  return requirements(facts).flatMap(({ record, part }) => {
    const what =
      record?.known && record.content === "same" && testsLost(record.known.run, facts.work.oldRuns());
    return what ? { path: part.command, what } : [];
  });
}
