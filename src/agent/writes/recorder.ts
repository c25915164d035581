import { type RanOn, type Span, stoppedBeforeRunning, type Work } from "../../tools/tool";
import { within } from "../../tools/within";
import type { ReadingOf } from "../../transcript/readings";
import { type Change, couldBeNewOutput, newSourcesIn, withoutOutputs, type Writer } from "./authorship";
import { newContentId } from "./change-events";
import { createScans, type ScanSession } from "./scans";
import { filesNamed, onlyChecksCreate } from "./work";

/** Scans the workspace before and after each call that may write, so that every change has an author or none. */
export interface Recorder {
  /** Waits for the first record. The span must be ended, or detached and released. */
  begin(callId: string, work: Work, signal: AbortSignal): Promise<Span>;
  /** Runs an edit of one file, which keeps its own snapshot. */
  edit(file: string, write: () => Promise<void>, signal: AbortSignal): Promise<void>;
  /** Watches the files that a command which only reads names. It costs no wait. */
  mention(work: Work): void;
  /** Takes a new reading, and waits `waitMs` for it. Returns when the last one began, if this one is not done. */
  refresh(waitMs: number, signal?: AbortSignal): Promise<ReadingOf<"clock">["late"]>;
  /** The same for a turn, which waits only for a scan that is too quick to notice. */
  beforeTurn(waitMs: number, signal: AbortSignal): Promise<ReadingOf<"clock">["late"]>;
  beforeCall(): void;
  /** Whether a check or a job makes it worth looking for changes. */
  isWanted(): boolean;
  /** Logs what was found in the background. The caller may write to the transcript. */
  log(): void;
  hasUnlogged(): boolean;
  /** Waits for the scans that are under way, and gives `logRest` a last chance to log what they found. */
  close(logRest: () => void): Promise<void>;
}

interface Job extends Writer {
  /** The content that it began on, and what has changed since. */
  content?: string;
  changes: Change[];
  hasRewrites?: boolean;
}

/** A scan of this many takes about 10 ms. */
const QUICK_FILES = 2500;
/** A model that has not answered by then leaves time for a scan. */
const IDLE_MS = 1000;
const LEAST_REST_MS = 3000;
/** Scans in the background take at most a tenth of one core. */
const REST_FACTOR = 10;
const HEARTBEAT_MS = 200;
const PATIENCE_MS = 500;
const ASSUMED_PATH = "installed packages";

/** As in `git stash; npm test; git stash pop` with no scan between them, where the files are the same before and after, but not for the check. */
function mayHaveSwapped({ found }: Work, hasRewrites = false): boolean {
  return (found?.writers.length ?? 0) > 1 && hasRewrites;
}

/** `onNews` is called when a file or a repository has changed, or may have. */
export function createRecorder(session: ScanSession, onNews: () => void): Recorder {
  const { host, state } = session;
  const closing = new AbortController();
  const scans = createScans(session, closing.signal, onNews);
  const jobs = new Set<Job>();
  const mentioned: Work[] = [];
  let queue: Promise<unknown> = Promise.resolve();
  /** Settles when the call that is running has had its last scan. No other scan may fall within a call. */
  let callOver: Promise<void> = Promise.resolve();
  let refreshing: Promise<true> | undefined;
  let idleTimer: NodeJS.Timeout | undefined;
  let isJustScanned = false;

  function serially<Result>(action: () => Promise<Result>): Promise<Result> {
    const result = queue.then(() => callOver).then(action);
    queue = result.catch(() => undefined);
    return result;
  }

  const lastJob = (): string | undefined => [...jobs].at(-1)?.callId;

  function announce(changes: Change[]): void {
    scans.announce(changes);
    for (const job of jobs) if (job.content) for (const change of changes) job.changes.push(change);
  }

  /** Finds what changed while no call ran. Returns the paths that are watched from now on. */
  async function catchUp(): Promise<string[]> {
    const record = await scans.open();
    const named = mentioned.splice(0).flatMap((work) => filesNamed(work, host.workspace));
    for (const file of named) record?.watch(file, "watched");
    const { changes, hasRewrites } = await scans.scan({ jobs: [...jobs] });
    announce(withoutOutputs(changes));
    for (const job of jobs) job.hasRewrites ||= hasRewrites;
    return named;
  }

  async function unwatchMissing(files: string[]): Promise<void> {
    const record = await scans.open();
    for (const file of files) record?.unwatchIfMissing(file);
  }

  function scanInBackground(): Promise<true> {
    return (refreshing ??= serially(async () => {
      if (scans.last()) await unwatchMissing(await catchUp());
      else await scans.open();
      await scans.save(lastJob());
      return true as const;
    }).finally(() => (refreshing = undefined)));
  }

  async function waitForFirstRecord(signal: AbortSignal): Promise<void> {
    const ready = scans.last() ? undefined : scanInBackground();
    if (ready && !(await within(ready, PATIENCE_MS, signal))) {
      host.onActivity?.("recording");
      await within(ready, Infinity, signal);
      host.onActivity?.();
    }
    if (signal.aborted) throw stoppedBeforeRunning();
  }

  async function endStretch(running: Writer): Promise<RanOn> {
    const content = scans.last()?.content;
    const { changes, hasRewrites } = await scans.scan({ running, jobs: [...jobs] });
    const counted = withoutOutputs(changes);
    announce(counted);
    // What pip or apt installs may land where no scan looks.
    const assumes = running.work.found?.installs === "anywhere";
    if (assumes) scans.announce([], [{ path: ASSUMED_PATH, after: newContentId(), assumed: true }]);
    scans.log();
    const mixed = counted.length > 0 || assumes || mayHaveSwapped(running.work, hasRewrites);
    return { content: scans.last() && content, mixed: mixed || undefined };
  }

  async function endCall(running: Writer, named: string[]): Promise<RanOn> {
    const ranOn = await endStretch(running);
    await unwatchMissing(named);
    await scans.save(lastJob());
    isJustScanned = true;
    return ranOn;
  }

  /** Until a job ends by itself, a new file may as well be the user's. */
  async function endJob(job: Job, exit: number | undefined): Promise<RanOn> {
    const record = await scans.open();
    await unwatchMissing(await catchUp());
    const { content, changes, callId, work } = job;
    job.content = undefined;
    const byOthers = new Set(changes.flatMap((change) => (change.callId === callId ? [] : change.file)));
    const isNewSource = newSourcesIn(changes);
    const created =
      exit !== undefined && onlyChecksCreate(work)
        ? changes.filter((change) => couldBeNewOutput(change) && !isNewSource(change.file))
        : [];
    const outputs = new Map(
      created.flatMap(({ file, entry }) => (byOthers.has(file) ? [] : [[file, entry]])),
    );
    for (const [file, entry] of outputs) record?.setOutput(file, entry, true);
    const takenBack = changes.filter(({ file }) => outputs.has(file)).reverse();
    scans.announce(takenBack.map(({ file, before, after }) => ({ file, before: after, after: before })));
    return {
      content,
      mixed: changes.length > takenBack.length || mayHaveSwapped(work, job.hasRewrites) || undefined,
    };
  }

  function spanOf(writer: Writer, named: string[], showLife: () => void): Span {
    const job: Job = { ...writer, content: scans.last()?.content, changes: [] };
    const having = (found = writer.work.found): Writer => ({ ...writer, work: { ...writer.work, found } });
    const heartbeat = setInterval(showLife, HEARTBEAT_MS).unref();
    let leave = (): void => undefined;
    callOver = new Promise((resolve) => (leave = resolve));
    void callOver.then(() => clearInterval(heartbeat));
    return {
      async step(ran) {
        const ranOn = await endStretch(having(ran));
        // The next commands may write over what these wrote.
        await scans.secure(writer.callId);
        return ranOn;
      },
      async end(ran, exit) {
        if (jobs.has(job) && ran?.checks.length)
          return serially(() => endJob(Object.assign(job, having(ran)), exit));
        job.content = undefined;
        return jobs.has(job) ? {} : endCall(having(ran), named).finally(leave);
      },
      detach() {
        jobs.add(job);
        leave();
        return () =>
          void serially(async () => {
            await unwatchMissing([...named, ...(await catchUp())]);
            jobs.delete(job);
            await scans.save(lastJob());
          });
      },
    };
  }

  const isWanted = (): boolean => state.facts.checks.records.size > 0 || jobs.size > 0;
  const isSlow = (): boolean => (scans.last()?.count ?? 0) > QUICK_FILES;
  const lateness = (): ReadingOf<"clock">["late"] => [{ probe: "files", readAt: scans.last()?.startedAt }];

  function scanWhenIdle(afterMs: number): void {
    clearTimeout(idleTimer);
    idleTimer = setTimeout(() => {
      if (!state.facts.task.running || !host.workspace.trusted) return;
      const last = scans.last();
      const restMs = Math.max(LEAST_REST_MS, REST_FACTOR * (last?.tookMs ?? 0));
      const isDue = !last || (isWanted() && isSlow() && Date.now() - last.startedAt > restMs);
      if (isDue) void scanInBackground();
      if (last) scanWhenIdle(LEAST_REST_MS);
    }, afterMs).unref();
  }

  const refresh: Recorder["refresh"] = async (waitMs, signal) => {
    // One that is under way may have passed a file before it changed.
    const scanned = Promise.resolve(refreshing).then(scanInBackground);
    return (await within(scanned, waitMs, signal)) ? [] : lateness();
  };

  return {
    refresh,
    isWanted,
    hasUnlogged: () => scans.hasUnlogged(),
    mention: (work) => void mentioned.push(work),

    log() {
      if (!scans.hasUnlogged()) return;
      scans.log();
      // The record on the disk moves on only once its findings are logged.
      void serially(() => scans.save(lastJob()));
    },

    beforeCall() {
      isJustScanned = false;
      clearTimeout(idleTimer);
    },

    async beforeTurn(waitMs, signal) {
      const isCurrent = isJustScanned || !isWanted();
      isJustScanned = false;
      const late = isCurrent ? [] : isSlow() ? lateness() : await refresh(waitMs, signal);
      scanWhenIdle(IDLE_MS);
      return late;
    },

    async begin(callId, work, signal) {
      await waitForFirstRecord(signal);
      return serially(async () => {
        mentioned.push(work);
        const named: string[] = [];
        do {
          named.push(...(await catchUp()));
          scans.log();
        } while (!(await scans.secure(callId)));
        const record = await scans.open();
        const hadCompany = record?.neighbours.sign();
        return spanOf({ callId, work, hadCompany }, named, () => {
          record?.touch();
          record?.neighbours.sign();
        });
      });
    },

    async edit(file, write, signal) {
      await waitForFirstRecord(signal);
      return serially(async () => {
        const record = await scans.open();
        record?.watch(file, "written");
        record?.neighbours.sign();
        announce(withoutOutputs((await scans.scan({ jobs: [...jobs] }, file)).changes));
        scans.log();
        try {
          await write();
        } finally {
          announce((await scans.scan({ jobs: [] }, file)).changes);
          scans.log();
          await scans.save(lastJob());
        }
      });
    },

    async close(logRest) {
      clearTimeout(idleTimer);
      // A first record may take minutes, and nothing depends on it yet.
      if (!scans.last()) closing.abort();
      await queue;
      logRest();
      await queue;
      await scans.close();
      closing.abort();
    },
  };
}
