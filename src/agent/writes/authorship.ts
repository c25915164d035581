import { type Difference, timeOf } from "../../record/compare";
import type { Scan } from "../../record/record";
import type { Work } from "../../tools/tool";
import type { Doubt } from "../../transcript/undo";
import { hasChecks, hasRewritingCheck, namedByWriters, onlyChecksCreate } from "./work";

/** A call of the agent's that may be writing. */
export interface Writer {
  callId: string;
  work: Work;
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
}

export interface Change extends Difference {
  /** The call that made it, or may have. Missing for a change that is not the agent's. */
  callId?: string;
  doubt?: Doubt;
  /** It is a check's output, and so leaves every result as fresh as it was. */
  isOutput: boolean;
  /** An earlier command of the line made it, so the line's checks ran on it. */
  precedesChecks?: boolean;
  /** For a new file: the path that had its content, and no longer exists. */
  movedFrom?: string;
}

type Verdict = Omit<Change, keyof Difference>;

/** Says whose each difference is. */
export function attribute({ differences, git }: Scan, around: Circumstances): Change[] {
  const removed = new Map<string | undefined, string[]>();
  for (const { file, before, after, isOneSided } of differences)
    if (!after && !isOneSided)
      removed.set(before?.version, [...(removed.get(before?.version) ?? []).slice(-9), file]);
  const earlier = new Set(differences.map(({ before }) => before?.version));
  const judge = around.running ? duringCall(around.running, around) : betweenCalls(around);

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

/** An ignored file that the agent has only read, such as a build's, counts as an output wherever a check writes it. */
function isKnownOutput({ entry }: Difference): boolean {
  return entry.reason === "watched" || (entry.isOutput && entry.reason === "listed");
}

export function couldBeNewOutput({ entry, before, isOneSided, isMovedIn }: Difference): boolean {
  return !before && !isOneSided && !isMovedIn && entry.reason === "listed";
}

function duringCall({ callId, work }: Writer, around: Circumstances): (each: Difference) => Verdict {
  const isNamed = namedByWriters(work);
  const { others, installs } = work.found ?? {};
  const [checks, rewrites, checksCreate] = [hasChecks(work), hasRewritingCheck(work), onlyChecksCreate(work)];
  const onlyChecks = checks && !others && !rewrites;
  return (difference) => {
    const { file, entry } = difference;
    if (around.wasSaved(file))
      return onlyChecks ? { isOutput: false } : { callId, doubt: "saved", isOutput: false };
    const isMeant = isNamed(file) || (!!installs && entry.reason === "packages");
    const isOutput =
      (checksCreate && couldBeNewOutput(difference)) ||
      (checks && isKnownOutput(difference) && (checksCreate || !isMeant));
    return {
      callId,
      isOutput,
      // Tests seldom rewrite sources, and people do go on working while they run.
      doubt: onlyChecks && !isOutput ? "check" : undefined,
      precedesChecks: others === "before" && !rewrites && isMeant,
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
