import type { ChatEvent } from "../transcript/events";
import { checkKey, type CheckRun } from "../transcript/facts";
import { type Change, changesIn } from "./files";
import { type Age, ageOf, type Readings, type TaskState } from "./task";

export interface CheckRecord {
  key: string;
  /** The last run, whatever its exit code could show. */
  last: CheckRun & { turn: number };
  /** The last run with a result of its own. */
  known?: CheckRun & { turn: number };
  /** The runs up to `known` with no change between them. */
  streak: { runs: CheckRun[]; passed: number };
  /** The files that changed after `known` began. */
  changed: Map<string, Change>;
  /** The chat was rewound after `known` began. */
  rewound?: boolean;
  /** The last task in which it ran or was still up to date. */
  task: number;
}

export type Standing = "passed" | "stale" | "flaky" | "failed" | "unknown";

export interface Checks {
  fold(event: ChatEvent): void;
  /** The most recently run last. */
  records: ReadonlyMap<string, CheckRecord>;
  /** Whether the agent has changed a file in this task, by a tool or a command. */
  agentEdited(): boolean;
}

const MAX_CHECKS = 100;
export const MAX_CHANGED = 100;

export function standingOf({ known, last, streak, changed, rewound }: CheckRecord): Standing {
  if (!known) return "unknown";
  if (streak.passed > 0 && streak.passed < streak.runs.length) return "flaky";
  if (known.result !== "passed") return "failed";
  if (changed.size > 0 || rewound) return "stale";
  // A later command line failed, and this check may have been the cause.
  return last.result === "hidden" && last.exit !== 0 ? "unknown" : "passed";
}

/** The age of the last file scan. One from before the run ended says nothing about what came after it. */
export function scanAgeOf({ known }: CheckRecord, readings: Readings): Age {
  return ageOf(readings, "files", known?.endedAt);
}

export function foldChecks(task: TaskState): Checks {
  const records = new Map<string, CheckRecord>();
  // A background run is logged when it ends, after the changes that were made while it ran.
  let recent: Change[] = [];
  let installedAt = 0;
  let rewoundAt = 0;
  let agentEdited = false;

  function keepRunsFrom(record: CheckRecord, time: number): void {
    if ((record.streak.runs[0]?.startedAt ?? Infinity) >= time) return;
    const runs = record.streak.runs.filter(({ startedAt }) => startedAt >= time);
    record.streak = { runs, passed: runs.filter(({ result }) => result === "passed").length };
  }

  function apply(record: CheckRecord, change: Change): void {
    if (!record.known || change.outputOf?.includes(record.key)) return;
    if (change.at <= record.known.startedAt) keepRunsFrom(record, change.at);
    else if (record.changed.size < MAX_CHANGED || record.changed.has(change.path))
      record.changed.set(change.path, change);
  }

  function addRun(run: CheckRun): void {
    const key = checkKey(run);
    const last = { ...run, turn: task.turn };
    const record = records.get(key) ?? {
      key,
      last,
      streak: { runs: [], passed: 0 },
      changed: new Map<string, Change>(),
      task: 0,
    };
    records.delete(key);
    records.set(key, Object.assign(record, { last, task: task.number }));
    if (records.size > MAX_CHECKS) records.delete(records.keys().next().value ?? "");
    // Of two runs that overlap, the one that began later saw the newer files.
    if (run.result === "hidden" || run.startedAt < (record.known?.startedAt ?? 0)) return;
    const earlier = [...record.changed.values()];
    record.known = last;
    record.changed = new Map();
    record.rewound = run.startedAt < rewoundAt;
    record.streak.runs.push(run);
    if (run.result === "passed") record.streak.passed++;
    keepRunsFrom(record, Math.min(Math.max(installedAt, rewoundAt), run.startedAt));
    for (const change of [...earlier, ...recent]) apply(record, change);
  }

  return {
    records,
    agentEdited: () => agentEdited,
    fold(event) {
      if (event.type === "user") {
        agentEdited = false;
        for (const record of records.values())
          if (record.changed.size === 0 && !record.rewound) record.task = task.number;
      }
      if (event.type === "rewind") {
        rewoundAt = event.at;
        for (const record of records.values()) record.rewound = true;
      }
      if (event.type === "tool_result") {
        if (event.facts.installed) installedAt = event.at;
        event.facts.checks?.forEach(addRun);
      }
      if (event.type === "observation" && event.reading.kind === "job_end")
        event.reading.checks.forEach(addRun);
      const changes = changesIn(event);
      if (changes.length === 0) return;
      recent = [...recent, ...changes].slice(-2 * MAX_CHANGED);
      agentEdited ||= changes.some(({ byAgent }) => byAgent);
      for (const record of records.values()) for (const change of changes) apply(record, change);
    },
  };
}
