import { covers, isSameCheck, mayBeNarrowed, testsIn } from "../checks/cover";
import type { ChatEvent } from "../transcript/events";
import { checkKey, type CheckRun, doubtOf } from "../transcript/facts";
import { MOST_CHANGES_NAMED, type ReadingOf } from "../transcript/readings";
import { type Age, ageOf, type Readings, type TaskState } from "./task";

/** The latest runs of a check that had one content and the same conditions. */
interface Result {
  /** The newest. */
  run: CheckRun & { turn: number };
  runs: number;
  passed: number;
  /** What else must be the same for a pass and a failure to disagree. Missing if the run is like no other. */
  conditions?: string;
  /** How many calls had done work that no scan sees. */
  work: number;
}

export interface CheckRecord {
  key: string;
  /** The last run, whatever its exit code could show. */
  last: Result["run"];
  /** The result on the present content, or else the one that held last. */
  known?: Result;
  byContent: Map<string, Result>;
  /** How the workspace compares with the content that `known` ran on. */
  content: "same" | "other" | "unknown";
  /** The files that differ from that content, each with the version that it had there. */
  changed: Map<string, string | undefined>;
  hasUnnamed: boolean;
  /** The chat was rewound after `known` began. */
  rewound?: boolean;
  /** The last task in which it ran or was still up to date. */
  task: number;
  /** The key of a later run that has taken its place. */
  coveredBy?: string;
}

export type Standing = "passed" | "stale" | "flaky" | "failed" | "empty" | "unknown";

export interface Checks {
  fold(event: ChatEvent): void;
  /** The most recently run last. */
  records: ReadonlyMap<string, CheckRecord>;
  /** Those that no later run covers, in the same order. */
  current(): CheckRecord[];
  /** The files that scans have seen go, and not come back. */
  removed: ReadonlySet<string>;
  /** The record that says how this check stands now, which may be that of a run that covers it. */
  speakingFor(key: string): CheckRecord | undefined;
  /** The run that makes it pointless to run this check again, if there is one. */
  freshPass(key: string): CheckRun | undefined;
  failingTests(): string[];
}

const MAX_CHECKS = 100;
const READINGS_KEPT = 200;

export function isOutdated({ content, rewound }: CheckRecord): boolean {
  return content === "other" || !!rewound;
}

export function standingOf(record: CheckRecord): Standing {
  const { known, last, content } = record;
  if (!known) return "unknown";
  if (known.passed > 0 && known.passed < known.runs) return "flaky";
  if (known.run.result !== "passed") return known.run.result === "empty" ? "empty" : "failed";
  if (isOutdated(record)) return "stale";
  // It has since died on this content, or may have been why its line failed.
  const doubt = doubtOf(last);
  const isInDoubt = (doubt === "failed" || doubt === "no summary") && last.content === known.run.content;
  return isInDoubt || content === "unknown" ? "unknown" : "passed";
}

/** The age of the last scan. One from before the run ended says nothing about what came after it. */
export function scanAgeOf({ known, content }: CheckRecord, readings: Readings): Age {
  return content === "unknown" ? undefined : ageOf(readings, "files", known?.run.endedAt);
}

function apply(record: CheckRecord, { content, problem, changes, unnamed }: ReadingOf<"files">): void {
  const earlier = record.byContent.get(content ?? "");
  if (earlier) {
    Object.assign(record, { known: earlier, content: "same", changed: new Map(), hasUnnamed: false });
    return;
  }
  if (problem === undefined) record.content = "other";
  else if (record.content === "same") record.content = "unknown";
  const { changed } = record;
  for (const { path, before, after } of changes) {
    if (changed.has(path)) {
      if (changed.get(path) === after) changed.delete(path);
    } else if (changed.size < MOST_CHANGES_NAMED) changed.set(path, before);
    else record.hasUnnamed = true;
  }
  // A reading with no changes begins a record that could not be compared with the one before.
  if (unnamed || changes.length === 0) record.hasUnnamed = true;
}

export function foldChecks(task: TaskState): Checks {
  const records = new Map<string, CheckRecord>();
  // A run is logged when it ends, after the changes that were made while it ran.
  const recent: ReadingOf<"files">[] = [];
  const removed = new Set<string>();
  let rewoundAt = 0;
  /** Counts the calls that may have changed what no scan sees. A line that prepares its own checks may be repeated. */
  const work = { count: 0, signature: "" };
  const current = (): CheckRecord[] => [...records.values()].filter((record) => !coverOf(record));

  function coverOf({ coveredBy, known, content }: CheckRecord): CheckRecord | undefined {
    const next = coveredBy === undefined ? undefined : records.get(coveredBy);
    const cover = next && (coverOf(next) ?? next);
    // After `git stash pop`, a result on this content says more than a later one on the stashed content.
    return known && content === "same" && cover?.content !== "same" ? undefined : cover;
  }

  function speakingFor(key: string): CheckRecord | undefined {
    const own = records.get(key);
    const cover = own && coverOf(own);
    if (!own || !cover) return own;
    // A wider run may fail for reasons that are not this check's.
    const isBeside = own.known?.run.result === "passed" && !isSameCheck(own.last, cover.last);
    return isBeside && standingOf(cover) !== "passed" ? own : cover;
  }

  function addRun(run: CheckRun, preparedBy = ""): void {
    const key = checkKey(run);
    const last = { ...run, turn: task.turn };
    const record: CheckRecord = records.get(key) ?? {
      ...{ key, last, task: 0, byContent: new Map() },
      ...{ content: "same", changed: new Map(), hasUnnamed: false },
    };
    records.delete(key);
    records.set(key, Object.assign(record, { last, task: task.number, coveredBy: undefined }));
    if (records.size > MAX_CHECKS) records.delete(records.keys().next().value ?? "");
    // Of two runs that overlap, the one that began later saw the newer files.
    if (run.result === "hidden" || run.startedAt < (record.known?.run.startedAt ?? 0)) return;

    record.rewound = run.startedAt < rewoundAt;
    const own = run.mixed || record.rewound ? undefined : run.content;
    const isVerdict = run.result === "passed" || run.result === "failed";
    const conditions = isVerdict ? [work.count, preparedBy, run.setup, testsIn(run)].join() : undefined;
    const before = record.byContent.get(own ?? "");
    const { runs = 0, passed = 0 } = conditions && before?.conditions === conditions ? before : {};
    record.known = {
      run: last,
      runs: runs + 1,
      passed: passed + Number(run.result === "passed"),
      conditions,
      work: work.count,
    };
    for (const other of current()) {
      const earlier = { ...(other.known?.run ?? other.last), startedAt: other.last.startedAt };
      if (other !== record && covers(run, earlier)) other.coveredBy = key;
    }
    if (own) record.byContent.set(own, record.known);
    const start = run.content ? recent.findLastIndex(({ content }) => content === run.content) : -1;
    const isUnrecorded = recent.at(-1)?.problem !== undefined;
    record.content = isUnrecorded ? "unknown" : run.mixed || start === -1 ? "other" : "same";
    record.changed = new Map();
    record.hasUnnamed = start === -1;
    if (start !== -1) for (const reading of recent.slice(start + 1)) apply(record, reading);
  }

  return {
    ...{ records, current, removed, speakingFor },
    freshPass(key) {
      const record = speakingFor(key);
      const known = record && standingOf(record) === "passed" ? record.known : undefined;
      return known?.work === work.count && !mayBeNarrowed(known.run) ? known.run : undefined;
    },
    failingTests: () => [
      ...new Set(current().flatMap(({ known }) => known?.run.failing?.map(({ name }) => name) ?? [])),
    ],
    fold(event) {
      if (event.type === "user")
        for (const record of records.values()) if (!isOutdated(record)) record.task = task.number;
      if (event.type === "rewind") {
        rewoundAt = event.at;
        for (const record of records.values()) Object.assign(record, { rewound: true, byContent: new Map() });
      }
      if (event.type === "tool_result") {
        const { checks = [], didWork, signature } = event.facts;
        if (didWork && (signature !== work.signature || checks.length === 0))
          Object.assign(work, { count: work.count + 1, signature });
        for (const run of checks) addRun(run, didWork ? signature : "");
      }
      if (event.type === "proof" && event.on === "final") for (const run of event.checks) addRun(run);
      if (event.type !== "observation") return;
      const { reading } = event;
      if (reading.kind === "job_end") for (const run of reading.checks) addRun(run);
      if (reading.kind !== "files") return;
      for (const { path, after } of reading.changes) removed[after === undefined ? "add" : "delete"](path);
      if (recent.push(reading) > READINGS_KEPT) recent.shift();
      for (const record of records.values()) if (record.known) apply(record, reading);
    },
  };
}
