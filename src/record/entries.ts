import { closeSync, constants, lstatSync, openSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { isMissing } from "../workspace/files";

/** What a path holds. */
export interface FileState {
  /** The SHA-256 of its content. With no copy, a hash of its size and times stands in for that. */
  version: string;
  /** Its type and permissions, as `stat` gives them. */
  mode: number;
  isCopied: boolean;
}

/**
 * Why a path is in the record.
 * - `listed`: it is in a workspace folder, and git does not ignore it.
 * - `tracked`: git tracks it, wherever it is.
 * - `written`, `watched`: it is neither, but the agent edited it, or else read or named it.
 * - `packages`: it is a folder of installed packages, which is one entry.
 * - `hidden`: it was listed and is now ignored, so it is about to leave the record.
 */
export type Reason = "listed" | "tracked" | "written" | "watched" | "packages" | "hidden";

/** One flat object a file, as there may be half a million. */
export interface Entry {
  reason: Reason;
  /** Missing while there is no such file. */
  version: string | undefined;
  mode: number;
  isCopied: boolean;
  size: number;
  /** With the size and the mode, these tell that a file need not be read again. */
  changedAt: number;
  modifiedAt: number;
  inode: number;
  /** It was read so soon after a write that another write could have the same times. */
  isUnsettled: boolean;
  /** A check made it, so it is no part of what checks run on. */
  isOutput: boolean;
  /** It has not been looked at yet, and may have been there all along: it was `ignored`, or had no reason to count. */
  unseen: "ignored" | "unwatched" | undefined;
}

export function newEntry(reason: Reason, unseen?: Entry["unseen"]): Entry {
  return {
    reason,
    version: undefined,
    mode: 0,
    isCopied: false,
    size: 0,
    changedAt: 0,
    modifiedAt: 0,
    inode: 0,
    isUnsettled: false,
    isOutput: false,
    unseen,
  };
}

export function stateOf({ version, mode, isCopied }: Entry): FileState | undefined {
  return version === undefined ? undefined : { version, mode, isCopied };
}

export function hasSameStamp(entry: Entry, stats: Stats): boolean {
  return (
    entry.changedAt === stats.ctimeMs &&
    entry.modifiedAt === stats.mtimeMs &&
    entry.size === stats.size &&
    entry.inode === stats.ino &&
    entry.mode === stats.mode
  );
}

/** How far a file's time may lie before the moment at which it was written. */
export const FILE_CLOCK_LAG_MS = 20;
/** Some file systems count in steps of two seconds. */
const COARSE_LAG_MS = 2000;

export function isSettled({ ctimeMs }: Stats, now: number): boolean {
  return Math.abs(now - ctimeMs) > (ctimeMs % 1000 === 0 ? COARSE_LAG_MS : FILE_CLOCK_LAG_MS);
}

const UNLESS_MISSING = { throwIfNoEntry: false } as const;

/** A path that is there but cannot be looked at must not pass for one that was removed. */
export function look(file: string): Stats | "barred" | undefined {
  try {
    return lstatSync(file, UNLESS_MISSING);
  } catch (error) {
    return isMissing(error) ? undefined : "barred";
  }
}

/** Differs once any of the paths has changed. While a further change could go unseen, it differs every time. */
export function stampOfAll(files: string[]): string {
  const now = Date.now();
  const stamps = files.map(look).map((stats) => {
    if (typeof stats !== "object") return stats;
    return isSettled(stats, now) ? `${stats.ctimeMs} ${stats.size} ${stats.ino}` : Math.random();
  });
  return stamps.join();
}

/** A link's content is this and then its target, so that it is stored, compared and restored as any other content. */
const LINK_MARK = Buffer.from("\0symbolic link\0");

export function linkContent(file: string): Buffer {
  return Buffer.concat([LINK_MARK, readlinkSync(file, "buffer")]);
}

/** Nothing for the content of an ordinary file. */
export function linkTarget(content: Buffer | undefined): Buffer | undefined {
  const isLink = content?.subarray(0, LINK_MARK.length).equals(LINK_MARK);
  return isLink ? content?.subarray(LINK_MARK.length) : undefined;
}

export function isLinkMode(mode: number): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFLNK;
}

export function contentOf(file: string, stats: Stats): Buffer {
  if (stats.isSymbolicLink()) return linkContent(file);
  // It may have become a link or a pipe since it was looked at.
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
