import { asRenamed } from "../proof/comparison";
import { isDependencies } from "../proof/file-kinds";
import type { ChatEvent, EventOf } from "../transcript/events";
import type { CheckRun } from "../transcript/facts";
import type { Receipt, Renaming } from "../transcript/proof";
import type { ReadingOf } from "../transcript/readings";

/** A file that the agent has written. */
export interface WorkFile extends Pick<
  EventOf<"snapshot">,
  "file" | "path" | "before" | "mode" | "folder" | "link"
> {
  /** Its version as a `files` reading names it: when the work began, and now. */
  was?: string;
  is?: string;
}

export type Proof = EventOf<"proof"> & { content?: string };

/** All that the agent has done since its work was last proven. It may span several tasks. */
export interface Work {
  fold(event: ChatEvent): void;
  startedAt: number;
  /** The files that differ from what they were. */
  changed(): WorkFile[];
  /** The runs on the content that it began with. */
  oldRuns(): CheckRun[];
  /** Tally's own runs, each with the content that the workspace had then. */
  proofs: Proof[];
  hasNewPackages: boolean;
  /** A command may have changed files while there was no record of them. */
  isUnrecorded: boolean;
  receipt?: Receipt;
}

const VERSION_DIGITS = 16;
const RUNS_KEPT = 100;

export function foldWork(): Work {
  const files = new Map<string, WorkFile>();
  const differing = new Map<string, WorkFile>();
  const kept = new Set<string>();
  /** By path and version: what was left unproven, and the content that it was made on. A rewind may bring it back. */
  const unproven = new Map<string, { file: WorkFile; startContent?: string }>();
  let isReopened = false;
  let renamed: Renaming[] = [];
  let runs: CheckRun[] = [];
  let latest: ReadingOf<"files"> | undefined;
  let startContent: string | undefined;
  let isStartFixed = false;
  /** An edit is logged before it is made, and may yet fail. */
  let intended: EventOf<"snapshot"> | undefined;

  const versionOf = (hash: string | undefined, mode = 0): string | undefined =>
    hash && hash.slice(0, VERSION_DIGITS) + (mode & 0o100 ? "x" : "");

  function setVersion(path: string, version: string | undefined): void {
    const known = files.get(path);
    if (!known) return;
    known.is = version;
    if (version === known.was) differing.delete(path);
    else differing.set(path, known);
  }

  function addSnapshot(event: EventOf<"snapshot">): void {
    const { file, path, before, after, mode, modeAfter = mode, folder, link, callId, doubt } = event;
    if (event.keeps || event.output) return;
    const was = versionOf(before, mode);
    const isAgents = callId !== undefined && doubt !== "saved" && doubt !== "chat";
    if (isAgents && !files.has(path))
      files.set(path, { file, path, before, mode, folder, link, was, is: was });
    const earlier = callId === undefined && unproven.get(`${path} ${versionOf(after, modeAfter)}`);
    if (earlier) {
      files.set(path, { ...earlier.file });
      [startContent, isReopened] = [earlier.startContent, true];
    }
    if (callId !== undefined && !event.observed) intended = event;
    else setVersion(path, versionOf(after, modeAfter));
  }

  function addReading(reading: ReadingOf<"files">): void {
    latest = reading;
    for (const { path, after } of reading.changes) setVersion(path, after);
    if (reading.changes.some(({ path, assumed }) => assumed || isDependencies(path))) {
      work.hasNewPackages = true;
      // An install only prepares for the work, unless a check had passed without it.
      isStartFixed ||= work.oldRuns().some(({ result }) => result === "passed");
    }
    if (differing.size === 0 && !isStartFixed) startContent = reading.content;
  }

  function addRuns(added: CheckRun[] = []): void {
    if (added.length === 0) return;
    const all = [...runs, ...added];
    runs = all
      .filter((run, index) => index >= all.length - RUNS_KEPT || run.content === startContent)
      .slice(-2 * RUNS_KEPT);
  }

  /** Tests that were weakened stay on the receipts until the user keeps those changes. */
  function isProven({ verdict, weakened }: Receipt): boolean {
    if (verdict !== "review") return verdict !== "failing" && verdict !== "unverified";
    return kept.size > 0 && weakened.every(({ path }) => kept.has(path) || !differing.has(path));
  }

  function addReceipt(receipt: Receipt | undefined): void {
    [work.receipt, isReopened] = [receipt, false];
    for (const file of differing.values()) {
      if (receipt && !isProven(receipt))
        unproven.set(`${file.path} ${file.is}`, { file: { ...file }, startContent });
      else unproven.delete(`${file.path} ${file.is}`);
    }
  }

  function startAfresh(startedAt: number): void {
    for (const each of [files, differing, kept]) each.clear();
    [startContent, isStartFixed] = [latest?.content, false];
    Object.assign(work, { startedAt, proofs: [], hasNewPackages: false, isUnrecorded: false });
  }

  const work: Work = {
    ...{ startedAt: 0, proofs: [], hasNewPackages: false, isUnrecorded: false },
    changed: () => [...differing.values()],
    oldRuns: () =>
      asRenamed(
        runs.filter(({ content, mixed }) => content !== undefined && content === startContent && !mixed),
        renamed,
      ),
    fold(event) {
      if (
        event.type === "user" &&
        (differing.size === 0 || !work.receipt || (isProven(work.receipt) && !isReopened))
      )
        startAfresh(event.at);
      if (event.type === "task_end" || event.type === "receipt") addReceipt(event.receipt);
      if (event.type === "review" && event.action === "keep") for (const path of event.paths) kept.add(path);
      if (event.type === "snapshot") addSnapshot(event);
      if (event.type === "tool_result") {
        const { wrote, checks, didWork } = event.facts;
        if (wrote && intended?.callId === event.callId)
          setVersion(intended.path, versionOf(intended.after, intended.mode));
        work.isUnrecorded ||= !!didWork && latest?.problem !== undefined;
        addRuns(checks);
      }
      if (event.type === "proof") {
        work.proofs.push({ ...event, content: latest?.content });
        if (event.on === "final") addRuns(event.checks);
        if (event.on === "old") addRuns(event.checks.map((run) => ({ ...run, content: startContent })));
      }
      if (event.type !== "observation") return;
      if (event.reading.kind === "tests") renamed = event.reading.renamed;
      if (event.reading.kind === "files") addReading(event.reading);
      if (event.reading.kind === "job_end") addRuns(event.reading.checks);
    },
  };
  return work;
}
