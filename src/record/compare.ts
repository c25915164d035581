import type { Stats } from "node:fs";
import { dirname } from "node:path";
import { sha256 } from "../text/hash";
import { isMissing, MAX_FILE_BYTES } from "../workspace/files";
import {
  contentOf,
  type Entry,
  FILE_CLOCK_LAG_MS,
  type FileState,
  hasSameStamp,
  isSettled,
  look,
  stateOf,
} from "./entries";
import { packagesStamp, packagesVersion } from "./packages";
import type { Store } from "./store/store";

export interface Difference {
  file: string;
  entry: Entry;
  before?: FileState;
  after?: FileState;
  /** It has only come into the record or left it, so one side is not known. Nothing can be undone by it. */
  isOneSided?: boolean;
  /** It is new here, but older than the last scan: it was moved here from some other place. */
  isMovedIn?: boolean;
}

/** What one scan gathers. */
export interface Findings {
  /** When the scan before it began. The first has none, and reports nothing. */
  since?: number;
  differences: Difference[];
  /** Whether a file or a folder was written, though it may hold what it held before. */
  hasRewrites: boolean;
  /** The entries whose stored form is out of date. */
  onUpdate(file: string, entry: Entry): void;
}

export interface Comparer {
  /** Brings the entry up to date, with a copy of the file's content. `isGone` is for a folder that is known to be. */
  compare(file: string, entry: Entry, findings: Findings, isGone?: boolean): void;
  /** Counts the copies of entries that were loaded. */
  count: (entry: Entry) => void;
}

/** Files over this size get only the first half of the room, so that data and media cannot crowd out the sources. */
const LARGE_BYTES = 1024 * 1024;
const UNREADABLE = sha256("unreadable");

/** `room` is how many bytes of the workspace may be copied. */
export function createComparer(store: Store, room: number): Comparer {
  const packageStamps = new WeakMap<Entry, string>();
  let copiedBytes = 0;

  function read(file: string, entry: Entry, stats: Stats): void {
    const fits = copiedBytes + stats.size <= (stats.size > LARGE_BYTES ? room / 2 : room);
    entry.isUnsettled = !isSettled(stats, Date.now());
    entry.changedAt = stats.ctimeMs;
    entry.modifiedAt = stats.mtimeMs;
    entry.inode = stats.ino;
    entry.size = stats.size;
    entry.mode = stats.mode;
    try {
      if (stats.size <= MAX_FILE_BYTES && (fits || entry.reason === "written")) {
        entry.version = store.add(contentOf(file, stats));
        entry.isCopied = true;
        copiedBytes += stats.size;
        return;
      }
    } catch (error) {
      entry.isUnsettled = true;
      if (isMissing(error)) return;
    }
    entry.version = sha256(`${stats.size} ${stats.mtimeMs} ${stats.ctimeMs} ${stats.ino}`);
  }

  function comparePackages(file: string, entry: Entry, findings: Findings): void {
    const stamp = packagesStamp(file);
    if (packageStamps.get(entry) === stamp) return;
    packageStamps.set(entry, stamp);
    const before = stateOf(entry);
    entry.version = packagesVersion(file);
    if (entry.version === before?.version) return;
    findings.onUpdate(file, entry);
    if (findings.since !== undefined)
      findings.differences.push({ file, entry, before, after: stateOf(entry), isOneSided: true });
  }

  function compare(file: string, entry: Entry, findings: Findings, isGone = false): void {
    if (entry.reason === "packages") return comparePackages(file, entry, findings);
    const found = isGone ? undefined : look(file);
    const stats = typeof found === "object" && (found.isFile() || found.isSymbolicLink()) ? found : undefined;
    const isUntouched = stats && entry.version !== undefined && hasSameStamp(entry, stats);
    if (isUntouched && !entry.isUnsettled) return;
    const { unseen } = entry;
    entry.unseen = undefined;
    if (!stats && entry.version === (found === "barred" ? UNREADABLE : undefined)) return;

    const before = stateOf(entry);
    if (entry.isCopied) copiedBytes -= entry.size;
    entry.isCopied = false;
    entry.version = found === "barred" ? UNREADABLE : undefined;
    if (stats) read(file, entry, stats);
    else entry.changedAt = 0;
    findings.onUpdate(file, entry);

    const { since } = findings;
    if (since === undefined) return;
    const after = stateOf(entry);
    if (before?.version === after?.version && before?.mode === after?.mode) {
      findings.hasRewrites ||= !isUntouched;
      return;
    }
    if (unseen === "unwatched" && entry.changedAt < since) return;
    const isMovedIn = !before && !!stats?.birthtimeMs && stats.birthtimeMs < since - FILE_CLOCK_LAG_MS;
    findings.differences.push({ file, entry, before, after, isOneSided: !!unseen, isMovedIn });
  }

  return { compare, count: ({ isCopied, size }) => void (copiedBytes += isCopied ? size : 0) };
}

/** When it was made, or later. A removal has the time of the nearest folder that is left. */
export function timeOf({ file }: Pick<Difference, "file">): number {
  const stats = look(file);
  if (typeof stats === "object") return stats.ctimeMs + FILE_CLOCK_LAG_MS;
  return dirname(file) === file ? Infinity : timeOf({ file: dirname(file) });
}
