import { readdirSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { type Difference, timeOf } from "../../record/compare";
import type { Scan } from "../../record/record";
import type { Work } from "../../tools/tool";
import type { Doubt } from "../../transcript/undo";
import { hasChecks, hasRewritingCheck, namedByWriters, onlyChecksCreate } from "./work";

/** A call of the agent's that may be writing. */
export interface Writer {
  callId: string;
  work: Work;
  /** Whether another chat has written in the workspace since the call began. */
  hadCompany?(): boolean;
}

/** What was going on since the scan before. */
export interface Circumstances {
  /** The call that ran for all of that time. */
  running?: Writer;
  jobs: Writer[];
  /** The call during which Tally was killed, and the last time at which it was known to be running. */
  interrupted?: { callId: string; aliveAt: number };
  /** Whether the user saved the file in the editor in that time, or had it restored. */
  wasSaved(file: string): boolean;
  /** The files that a check may have made. One is known for its output when a check alone writes it again. */
  suspects: ReadonlySet<string>;
}

export interface Change extends Difference {
  /** The call that made it, or may have. Missing for a change that is not the agent's. */
  callId?: string;
  doubt?: Doubt;
  /** It is a check's output, and so leaves every result as fresh as it was. */
  isOutput: boolean;
  isSuspect?: boolean;
  /** For a new file: the path that had its content, and no longer exists. */
  movedFrom?: string;
}

const SOURCE = /(?<!\.d)\.([cm]?[jt]sx?|py|go|rs|java|kt|rb|cs|c|cc|cpp|h|php|swift|vue|svelte)$/;

type Verdict = Omit<Change, keyof Difference>;

/** Says whose each difference is. */
export function attribute({ differences, git }: Scan, around: Circumstances): Change[] {
  const removed = new Map<string | undefined, string[]>();
  for (const { file, before, after, isOneSided } of differences)
    if (!after && !isOneSided)
      removed.set(before?.version, [...(removed.get(before?.version) ?? []).slice(-9), file]);
  const earlier = new Set(differences.map(({ before }) => before?.version));
  const judge = around.running ? duringCall(around.running, around, differences) : betweenCalls(around);

  return differences.map((difference) => {
    const { file, entry, before, after, isOneSided, isMovedIn } = difference;
    const sources = before || isOneSided ? undefined : removed.get(after?.version);
    const change = { ...difference, ...judge(difference), movedFrom: sources?.shift() };
    // Clearing away a check's output changes nothing that was checked.
    if (!after && entry.isOutput && entry.reason !== "tracked") change.isOutput = true;
    if (isOneSided || (git.moved.has(file) && !around.running)) change.callId = undefined;
    if (git.moved.has(file)) change.doubt = "commit";
    else if (isMovedIn && !earlier.has(after?.version)) change.doubt = "moved";
    return change;
  });
}

export function withoutOutputs(changes: Change[]): Change[] {
  return changes.filter(({ isOutput }) => !isOutput);
}

function isUntracked({ entry }: Difference): boolean {
  return entry.reason === "listed" || entry.reason === "watched";
}

function isKnownOutput(difference: Difference): boolean {
  return difference.entry.isOutput && isUntracked(difference);
}

export function couldBeNewOutput(difference: Difference): boolean {
  const { before, isOneSided, isMovedIn } = difference;
  return !before && !isOneSided && !isMovedIn && isUntracked(difference);
}

/** Returns the test of whether a new file is code among older code of its kind, which people write and checks seldom do. */
export function newSourcesIn(differences: Difference[]): (file: string) => boolean {
  const added = new Set(differences.flatMap(({ file, before }) => (before ? [] : file)));
  const older = new Map<string, Set<string>>();
  function kindsIn(folder: string): Set<string> {
    try {
      return new Set(
        readdirSync(folder).flatMap((name) => (added.has(join(folder, name)) ? [] : extname(name))),
      );
    } catch {
      return new Set();
    }
  }
  return (file) => {
    if (!SOURCE.test(file)) return false;
    const folder = dirname(file);
    if (!older.has(folder)) older.set(folder, kindsIn(folder));
    return !!older.get(folder)?.has(extname(file));
  };
}

function duringCall(writer: Writer, around: Circumstances, all: Difference[]): (each: Difference) => Verdict {
  const { callId, work } = writer;
  const isNamed = namedByWriters(work);
  const { writers = [], installs } = work.found ?? {};
  const [checks, rewrites, checksCreate] = [hasChecks(work), hasRewritingCheck(work), onlyChecksCreate(work)];
  const onlyChecks = checks && writers.length === 0 && !rewrites;
  const isNewSource = newSourcesIn(all);
  const hadCompany = writer.hadCompany?.();
  return (difference) => {
    const { file, entry } = difference;
    if (around.wasSaved(file))
      return onlyChecks ? { isOutput: false } : { callId, doubt: "saved", isOutput: false };
    const isMeant = isNamed(file) || (!!installs && entry.reason === "packages");
    const isOutput =
      (checksCreate && couldBeNewOutput(difference) && !isNewSource(file)) ||
      (checks && isKnownOutput(difference) && (checksCreate || !isMeant)) ||
      (onlyChecks && isUntracked(difference) && around.suspects.has(file));
    // Nobody saw an ignored file being made, so only its being written again and again shows it for a build's.
    const mayBeChecks = checks && !isMeant && (couldBeNewOutput(difference) || entry.reason === "watched");
    return {
      callId,
      isOutput,
      isSuspect: mayBeChecks || entry.isOutput,
      // People go on working while tests run, and a new file of theirs looks just like a check's output.
      doubt: onlyChecks || isOutput ? "check" : hadCompany && !isMeant ? "chat" : undefined,
    };
  };
}

function betweenCalls(around: Circumstances): (each: Difference) => Verdict {
  const { jobs, interrupted } = around;
  const isChecking = jobs.some(({ work }) => hasChecks(work));
  return (difference) => {
    if (around.wasSaved(difference.file)) return { isOutput: false };
    if (!interrupted)
      return { callId: jobs.at(-1)?.callId, doubt: "job", isOutput: isChecking && isKnownOutput(difference) };
    const wasAlive = timeOf(difference) < interrupted.aliveAt;
    return { callId: interrupted.callId, doubt: wasAlive ? undefined : "interrupted", isOutput: false };
  };
}
