import { resolve, sep } from "node:path";
import { openRecord, type Scan, TooLarge, type WorkspaceRecord } from "../../record/record";
import { claim } from "../../record/store/claims";
import { storeFor } from "../../record/store/shared";
import { bytesOfNotes, sweepIfDue } from "../../record/store/sweep";
import { COMPANIONS, folderBeside } from "../../transcript/companions";
import type { NewEvent } from "../../transcript/events";
import type { TranscriptLog } from "../../transcript/log";
import type { FileChange } from "../../transcript/readings";
import { tallyHome } from "../../workspace/home";
import { throughLinks, type Workspace } from "../../workspace/workspace";
import type { ChatState } from "../state";
import { attribute, type Change, type Circumstances, withoutOutputs } from "./authorship";
import { dropDoubtfulBytecode } from "./bytecode";
import { asFileChange, contentAfter, filesEvent, newContentId, snapshotEvent } from "./change-events";
import { isRestoreWrite } from "./history";
import { isLog } from "./work";

/** The parts of a session that scanning needs. */
export interface ScanSession {
  host: {
    workspace: Workspace;
    onWarning?(message: string): void;
    onActivity?(activity?: "recording"): void;
  };
  log: TranscriptLog;
  state: ChatState;
}

/** A chat's record of its workspace, and what it has found that is not logged yet. The calls must not overlap. */
export interface Scans {
  /** Takes the first record, unless there is one of these roots. Nothing if there can be none, which is then logged. */
  open(): Promise<WorkspaceRecord | undefined>;
  /** Scans every file, or only one, and says whose the changes are. They count once they are announced. */
  scan(
    around: Pick<Circumstances, "running" | "jobs">,
    only?: string,
  ): Promise<{ changes: Change[]; hasRewrites: boolean }>;
  /** Makes these changes part of the content. */
  announce(changes: Pick<Change, "file" | "before" | "after">[], assumed?: FileChange[]): void;
  /** Logs what was found. The caller may write to the transcript. */
  log(): void;
  hasUnlogged(): boolean;
  close(): Promise<void>;
  /** Stores the record. `callId` is a call that may be writing. */
  save(callId: string | undefined): Promise<void>;
  /** The same before a call, with every copy on the disk. Returns false if it takes another scan. */
  secure(callId: string): Promise<boolean>;
  /** The id of the content, when the last whole scan began, how long it took and how many files it saw. */
  last(): { content: string; startedAt: number; tookMs: number; count: number } | undefined;
}

/** `onNews` is called when a file or a repository has changed, or may have. */
export function createScans(session: ScanSession, signal: AbortSignal, onNews: () => void): Scans {
  const { host, log, state } = session;
  const { workspace } = host;
  const unlogged: NewEvent[] = [];
  const suspects = new Set<string>();
  const warned = new Set<string>();
  let current: { roots: string; record?: WorkspaceRecord } | undefined;
  let interrupted: Circumstances["interrupted"];
  let eventsSeen: number | undefined;
  let content = "";
  let announced: string | undefined;
  let whole: { startedAt: number; tookMs: number; count: number } | undefined;

  function warnOnce(message: string): void {
    if (!warned.has(message)) host.onWarning?.(message);
    warned.add(message);
  }

  function giveUp(error: Error): undefined {
    // Anything else, such as a full disk, is tried again.
    current = error instanceof TooLarge && current ? { roots: current.roots } : undefined;
    whole = undefined;
    if (signal.aborted || announced === error.message) return undefined;
    announced = error.message;
    unlogged.push({ type: "observation", reading: { kind: "files", problem: error.message, changes: [] } });
    if (workspace.trusted)
      warnOnce(
        `Tally cannot record the workspace: ${error.message}. What commands change cannot be undone, and it cannot tell whether a check is still fresh.`,
      );
    return undefined;
  }

  async function open(): Promise<WorkspaceRecord | undefined> {
    const roots = workspace.roots.join("\0");
    if (!workspace.trusted) return giveUp(new Error("the folder is in Restricted Mode"));
    if (current?.roots === roots) return current.record;
    current = { roots };
    try {
      const transcript = log.file;
      const [store, isOwn] = [storeFor(transcript), ownFilesOf(transcript)];
      await store.sync();
      await sweepIfDue(store, await bytesOfNotes(store));
      const record = (current.record = await openRecord({ ...workspace, transcript, store, isOwn, signal }));
      const { note } = record;
      content = note?.content ?? newContentId();
      interrupted = note?.callId === undefined ? undefined : { callId: note.callId, aliveAt: note.aliveAt };
    } catch (error) {
      return giveUp(error as Error);
    }
    announce(withoutOutputs((await scan({ jobs: [] })).changes));
    return current?.record;
  }

  async function scanAll(record: WorkspaceRecord): Promise<Scan> {
    const startedAt = Date.now();
    for (const path of state.facts.files.seen.keys())
      if (!isLog(path)) record.watch(resolve(workspace.roots[0], path), "watched");
    const found = await record.scan();
    whole = { startedAt, tookMs: Date.now() - startedAt, count: record.count() };
    if (found.git.problem)
      warnOnce(
        `Tally cannot ask git about the workspace (${found.git.problem.trim().split("\n")[0]}). It misses tracked files that are ignored or lie outside the workspace, and moves to another commit.`,
      );
    return found;
  }

  const scan: Scans["scan"] = async (around, only) => {
    const record = current?.record;
    const since = whole?.startedAt ?? Infinity;
    const found = record && (only ? record.scanFile(only) : await scanAll(record).catch(giveUp));
    if (!found || found.differences.length > 0 || found.git.wasTouched) onNews();
    if (!record || !found) return { changes: [], hasRewrites: false };
    await dropDoubtfulBytecode(found.differences.map(({ file }) => file));
    const restored = new Set(
      log.events.slice(eventsSeen ?? Infinity).flatMap((event) => (isRestoreWrite(event) ? event.file : [])),
    );
    if (!only) eventsSeen = log.events.length;
    const wasSaved = (file: string): boolean =>
      restored.has(file) || (workspace.editor?.savedAt(file) ?? 0) > since;
    const changes = attribute(found, { ...around, interrupted, wasSaved, suspects });
    interrupted = undefined;
    for (const { file, entry, isOutput, isSuspect } of changes) {
      if (entry.isOutput !== isOutput) record.setOutput(file, entry, isOutput);
      suspects[isSuspect && !isOutput ? "add" : "delete"](file);
    }

    const undoable = changes.filter(({ callId }) => callId !== undefined);
    for (const change of undoable) unlogged.push(snapshotEvent(workspace, change, found));
    const versions = undoable.flatMap(({ before, after }) => [before?.version, after?.version]);
    if (versions.length > 0) await keeping(() => claim(storeFor(log.file).folder, log.file, versions));
    return { changes, hasRewrites: found.hasRewrites };
  };

  const announce: Scans["announce"] = (found, assumed = []) => {
    if (!current?.record) return;
    const changes = [...found.map((change) => asFileChange(workspace, change)), ...assumed].filter(
      ({ before, after }) => before !== after,
    );
    content = contentAfter(content, changes);
    if (content !== (announced ?? state.facts.readings.files?.content))
      unlogged.push(filesEvent(content, changes));
    announced = content;
  };

  /** A full disk must not stop the command that would clear it. */
  async function keeping<Result>(action: () => Result): Promise<Awaited<Result> | undefined> {
    try {
      return await action();
    } catch (error) {
      if (!signal.aborted)
        warnOnce(
          `Tally cannot keep copies of the workspace's files (${(error as Error).message}). What commands change may not be undoable.`,
        );
      return undefined;
    }
  }

  return {
    open,
    scan,
    announce,
    last: () => whole && { content, ...whole },
    close: async () => current?.record?.close(),
    hasUnlogged: () => unlogged.length > 0,

    log() {
      for (const event of unlogged.splice(0)) log.append(event);
    },

    async save(callId) {
      // Were Tally killed now, the older record on the disk would let the next one find these changes again.
      if (unlogged.some(({ type }) => type === "snapshot")) return;
      await keeping(() => current?.record?.save({ content, callId }));
    },

    async secure(callId) {
      const record = current?.record;
      if (!record) return true;
      await keeping(() => sweepIfDue(storeFor(log.file)));
      return (await keeping(() => record.secure({ content, callId }))) ?? true;
    },
  };
}

function ownFilesOf(transcript: string): (file: string) => boolean {
  const real = throughLinks(transcript);
  const folders = [throughLinks(tallyHome()), ...COMPANIONS.map((kind) => folderBeside(real, kind))];
  const files = new Set([real, `${real}.lock`, `${real}.torn`, ...folders]);
  const prefixes = folders.map((folder) => folder + sep);
  return (file) => files.has(file) || prefixes.some((prefix) => file.startsWith(prefix));
}
