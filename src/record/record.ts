import { homedir } from "node:os";
import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { sum } from "../text/counts";
import { isWithin, throughLinks } from "../workspace/workspace";
import { createComparer, type Difference, type Findings } from "./compare";
import { type Entry, look, stateOf } from "./entries";
import { type Note, openJournal } from "./journal";
import { createLister } from "./listing";
import { followRepositories, type GitNews } from "./repositories";
import { type Neighbours, neighboursOf } from "./store/neighbours";
import type { Store } from "./store/store";
import { createPace, entryAt, type Folder, include, inside, type Pace, type Tree } from "./tree";

/** What differs from the scan before. */
export interface Scan extends Pick<Findings, "differences" | "hasRewrites"> {
  git: GitNews;
  madeFolders: Set<string>;
  /** With the mode that each had. */
  lostFolders: Map<string, number>;
}

/** What the workspace holds, by content, with a copy of each file in the store. Its calls must not overlap. */
export interface WorkspaceRecord {
  /** The last note of this chat's own record, if that was found. If not, the first scan reports no differences. */
  note?: Note & { aliveAt: number };
  /** Compares every file. Rejects if the workspace is too large to record. */
  scan(): Promise<Scan>;
  scanFile(file: string): Scan;
  /** Makes a file count, from the next scan on, though git ignores it or it lies outside. */
  watch(file: string, reason: "written" | "watched"): void;
  /** Lets go of a path that was watched in case a file would appear there. */
  unwatchIfMissing(file: string): void;
  setOutput(file: string, entry: Entry, isOutput: boolean): void;
  /** Puts the entries on the disk, to be found after Tally is killed. */
  save(note: Note): Promise<void>;
  /** The same, and safe from a power cut, with every copy. Returns false if a new scan must make some copies again. */
  secure(note: Note): Promise<boolean>;
  touch(): void;
  neighbours: Neighbours;
  /** Settles once no copy is being written. */
  close(): Promise<void>;
  count(): number;
}

export interface RecordOptions {
  roots: string[];
  transcript: string;
  store: Store;
  /** Tally's own files, which may lie in the workspace. */
  isOwn: (file: string) => boolean;
  /** Ends the record for good. */
  signal: AbortSignal;
}

/** Trying again will not help. */
export class TooLarge extends Error {}

const MOST_FILES = 500_000;
const PAUSES_BETWEEN_COUNTS = 32;
const ROOM_BYTES = 1024 ** 3;
/** Little in a home folder is the work at hand. */
const HOME_ROOM_BYTES = 32 * 1024 ** 2;
/** A sweep keeps every version that the stored record names, the overruled ones too, until it is written anew. */
const MOST_APPENDED_BYTES = 256 * 1024 ** 2;
const NO_NEWS: GitNews = { wasTouched: false, moved: new Set() };

export async function openRecord(options: RecordOptions): Promise<WorkspaceRecord> {
  const { roots, transcript, store, isOwn, signal } = options;
  if (roots.some((root) => dirname(root) === root)) throw new TooLarge("it is a whole disk");
  const tree: Tree = new Map();
  const lister = createLister(tree, roots, isOwn);
  const follow = followRepositories(tree, isOwn, signal);
  const holdsHome = roots.some((root) => isWithin(root, throughLinks(homedir())));
  const comparer = createComparer(store, holdsHome ? HOME_ROOM_BYTES : ROOM_BYTES);
  const journal = openJournal(store.folder, roots, transcript);
  const updates = new Map<string, Entry | undefined>();
  let written: Note | undefined;
  let needsFlush = false;
  let appendedBytes = 0;

  let storeStamp = await store.sync();
  const note = await journal.load(tree);
  let since = note?.aliveAt;
  let isFirst = true;
  for (const { entries } of tree.values()) entries.forEach(comparer.count);
  forgetLostCopies();

  const count = (): number => sum(tree.values(), ({ entries }) => entries.size);

  function newPace(): Pace {
    let pauses = 0;
    return createPace(async () => {
      await store.hasRoom();
      signal.throwIfAborted();
      if (++pauses % PAUSES_BETWEEN_COUNTS === 0 && count() > MOST_FILES)
        throw new TooLarge(`it has over ${MOST_FILES} files`);
    });
  }

  /** Returns whether there were any. Their files are read again by the next scan. */
  function forgetLostCopies(): boolean {
    let isAnyLost = false;
    for (const { entries } of tree.values())
      for (const entry of entries.values())
        if (entry.isCopied && !store.has(entry.version ?? "")) isAnyLost = entry.isUnsettled = true;
    return isAnyLost;
  }

  function onUpdate(file: string, entry: Entry | undefined): void {
    if (written) updates.set(file, entry);
  }
  const newFindings = (): Findings => ({ since, differences: [], hasRewrites: false, onUpdate });

  function drop(file: string): void {
    tree.get(dirname(file))?.entries.delete(basename(file));
    onUpdate(file, undefined);
  }

  function compareEntry(file: string, entry: Entry, findings: Findings, isGone = false): void {
    comparer.compare(file, entry, findings, isGone);
    // An output is remembered, so that it is still one when a check makes it again.
    const isOver = entry.reason === "listed" && entry.version === undefined && !entry.isOutput;
    if (!isOver && entry.reason !== "hidden") return;
    drop(file);
    if (entry.version !== undefined && since !== undefined) findings.differences.push(leaving(file, entry));
  }

  /** Returns whether the folder is gone, or its path now leads somewhere else. */
  function leaveOut(path: string, folder: Folder, lostFolders: Scan["lostFolders"]): boolean {
    const stats = look(path);
    const isGone = stats !== "barred" && (!stats?.isDirectory() || throughLinks(path) !== path);
    if (isGone && folder.listing) lostFolders.set(path, folder.listing.mode & 0o777);
    folder.listing = undefined;
    if (typeof stats === "object" && !isGone)
      for (const entry of folder.entries.values()) if (entry.reason === "listed") entry.reason = "hidden";
    return isGone;
  }

  async function scan(): Promise<Scan> {
    const startedAt = Date.now();
    const pace = newPace();
    // A tracked file needs no test against the ignore rules, which is most of the cost of a first walk.
    const early = isFirst ? await follow(lister.enclosing(), pace) : NO_NEWS;
    const { reached, made, hasChanged } = await lister.walk(pace);
    const git = await follow(lister.repositories, pace);
    const findings = newFindings();
    findings.hasRewrites = hasChanged;
    const lostFolders: Scan["lostFolders"] = new Map();
    for (const [path, folder] of tree) {
      const isGone = !reached.has(folder) && leaveOut(path, folder, lostFolders);
      for (const [name, entry] of folder.entries) {
        if (pace.isDue()) await pace.pause();
        compareEntry(inside(path, name), entry, findings, isGone);
      }
      if (!folder.listing && folder.entries.size === 0) tree.delete(path);
    }
    const madeFolders = isFirst ? new Set<string>() : made;
    [since, isFirst] = [startedAt, false];
    return { ...findings, git: { ...git, problem: git.problem ?? early.problem }, madeFolders, lostFolders };
  }

  async function write(next: Note, flush: boolean): Promise<void> {
    needsFlush ||= updates.size > 0;
    const isNews = updates.size > 0 || !isDeepStrictEqual(next, written) || (flush && needsFlush);
    appendedBytes += sum(updates.values(), (entry) => (entry?.isCopied ? entry.size : 0));
    const isLong = flush && appendedBytes > MOST_APPENDED_BYTES;
    if (!written || isLong || (isNews && !journal.append(updates, next, flush && needsFlush))) {
      await journal.write(tree, next, newPace());
      appendedBytes = 0;
    }
    updates.clear();
    written = next;
    if (flush) needsFlush = false;
  }

  return {
    note,
    scan,
    count,

    save(next) {
      // The files themselves still hold this content. A failure shows in the stamp, before anything overwrites them.
      store.flush().catch(() => undefined);
      return write(next, false);
    },
    close: () => store.flush().catch(() => undefined),
    neighbours: neighboursOf(store.folder, roots, transcript),
    touch: () => journal.touch(),

    scanFile(file) {
      const findings = newFindings();
      const entry = entryAt(tree, file);
      if (entry) compareEntry(file, entry, findings);
      return { ...findings, git: NO_NEWS, madeFolders: new Set(), lostFolders: new Map() };
    },

    watch(file, reason) {
      const entry = isOwn(file) ? undefined : include(tree, file, reason, "unwatched");
      if (entry?.reason === "written") onUpdate(file, entry);
    },

    unwatchIfMissing(file) {
      const entry = entryAt(tree, file);
      if (entry?.reason === "watched" && entry.version === undefined) drop(file);
    },

    setOutput(file, entry, isOutput) {
      entry.isOutput = isOutput;
      onUpdate(file, entryAt(tree, file));
    },

    async secure(next) {
      // This makes the store's folders again, if someone has deleted them.
      await store.sync();
      await Promise.all([store.flush(), write(next, true)]);
      const stamp = await store.sync();
      const isSwept = stamp !== storeStamp;
      storeStamp = stamp;
      return !(isSwept && forgetLostCopies());
    },
  };
}

function leaving(file: string, entry: Entry): Difference {
  return { file, entry, before: stateOf(entry), isOneSided: true };
}
