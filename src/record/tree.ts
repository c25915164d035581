import { basename, dirname, sep } from "node:path";
import { setImmediate as yieldToEvents } from "node:timers/promises";
import type { IgnoreStack } from "../workspace/walk";
import { type Entry, newEntry, type Reason } from "./entries";

export interface Folder {
  entries: Map<string, Entry>;
  /** Missing for a folder that is not walked, and only has entries that are tracked or watched. */
  listing?: Listing;
}

/** What the last reading of a folder found. It holds for as long as the folder and the ignore rules stay the same. */
export interface Listing {
  changedAt: number;
  /** As for an entry. */
  isUnsettled: boolean;
  mode: number;
  subfolders: string[];
  outer: IgnoreStack;
  ruleFiles: string[];
  rulesStamp: string;
  stack: IgnoreStack;
}

/** The record's files, by the absolute path of their folder. */
export type Tree = Map<string, Folder>;

export function folderIn(tree: Tree, path: string): Folder {
  let folder = tree.get(path);
  if (!folder) tree.set(path, (folder = { entries: new Map() }));
  return folder;
}

export function entryAt(tree: Tree, file: string): Entry | undefined {
  return tree.get(dirname(file))?.entries.get(basename(file));
}

/** Much faster than `path.join`, which matters once for each file of each scan. */
export function inside(folder: string, name: string): string {
  return folder.endsWith(sep) ? folder + name : folder + sep + name;
}

/** A stronger reason replaces a weaker one. Only a path that is merely listed leaves the record when it is removed. */
const STRENGTH: Reason[] = ["hidden", "watched", "listed", "written", "tracked", "packages"];

export function include(tree: Tree, file: string, reason: Reason, unseen?: Entry["unseen"]): Entry {
  const { entries } = folderIn(tree, dirname(file));
  const name = basename(file);
  let entry = entries.get(name);
  // A part of a long string would keep all of that string in memory.
  if (!entry) entries.set(Buffer.from(name).toString(), (entry = newEntry(reason, unseen)));
  else if (STRENGTH.indexOf(reason) > STRENGTH.indexOf(entry.reason)) entry.reason = reason;
  return entry;
}

/** Blocking calls cost a fifth of the other kind, so a scan makes them, and lets timers and Stop have a turn. */
export interface Pace {
  isDue(): boolean;
  pause(): Promise<void>;
}

const SLICE_MS = 8;

export function createPace(onPause: () => Promise<unknown>): Pace {
  let sliceEnd = performance.now() + SLICE_MS;
  return {
    isDue: () => performance.now() > sliceEnd,
    async pause() {
      await yieldToEvents();
      await onPause();
      sliceEnd = performance.now() + SLICE_MS;
    },
  };
}
