import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { type Entry, newEntry, type Reason } from "./entries";
import { keyOf, RECORD_ENDING } from "./store/claims";
import { chatsIn } from "./store/store";
import { folderIn, type Pace, type Tree } from "./tree";

// A chat's record on the disk, as lines of JSON: the version, then the entries of one folder or a note on each line. A
// later line overrules an earlier one. It lets a reopened chat name what changed meanwhile, lets a new chat skip the
// files that another has read, and tells a sweep which copies the record needs.

/** What the record's owner keeps with it. */
export interface Note {
  /** Stands for the content that the entries have. */
  content: string;
  /** The call that is running. */
  callId?: string;
}

export interface Journal {
  /** Fills the tree. Returns the last note and when it was last known to hold, unless the record is another chat's. */
  load(tree: Tree): Promise<(Note & { aliveAt: number }) | undefined>;
  /** Replaces the file. */
  write(tree: Tree, note: Note, pace: Pace): Promise<void>;
  /** Returns false if the file is gone, and so has to be written whole. An entry that is missing has left the record. */
  append(updates: Map<string, Entry | undefined>, note: Note, isFlushed: boolean): boolean;
  /** Renews the time at which the last note was known to hold. */
  touch(): void;
}

type Row = [name: string, ...([] | StoredEntry)];
type StoredEntry = [Reason, string | null, number, number, number, number, number, boolean, boolean];
type Line = { version: number } | { note: Note } | { folder: string; rows: Row[] };

const VERSION = 1;
const RECORDS_KEPT = 10;

function rowOf(name: string, entry: Entry | undefined): Row {
  if (!entry) return [name];
  const { reason, version = null, mode, size, modifiedAt, inode, isCopied, isOutput } = entry;
  const changedAt = entry.isUnsettled ? 0 : entry.changedAt;
  return [name, reason, version, mode, size, changedAt, modifiedAt, inode, isCopied, isOutput];
}

function entryOf([reason, version, mode, size, changedAt, modifiedAt, inode, ...flags]: StoredEntry): Entry {
  const [isCopied, isOutput] = flags;
  const stamp = { mode, size, changedAt, modifiedAt, inode };
  return Object.assign(newEntry(reason), stamp, { version: version ?? undefined, isCopied, isOutput });
}

// The line end comes first, to end a line that a crash cut short.
const textOf = (line: Line): string => `\n${JSON.stringify(line)}`;

export function openJournal(store: string, roots: string[], transcript: string): Journal {
  const folder = chatsIn(store);
  const workspace = keyOf(...roots);
  const file = join(folder, `${workspace}-${keyOf(transcript)}${RECORD_ENDING}`);

  /** The newest first. */
  function recordsOfWorkspace(): string[] {
    const timeOf = (each: string): number => fs.statSync(each, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return fs
      .readdirSync(folder)
      .filter((name) => name.startsWith(workspace) && name.endsWith(RECORD_ENDING))
      .map((name) => join(folder, name))
      .sort((a, b) => timeOf(b) - timeOf(a));
  }

  return {
    async load(tree) {
      const records = recordsOfWorkspace();
      const isOwn = records.includes(file);
      const source = isOwn ? file : records[0];
      if (!source) return undefined;
      const aliveAt = fs.statSync(source).mtimeMs;
      let note: Note | undefined;
      for await (const text of createInterface({ input: fs.createReadStream(source) })) {
        const line = parse(text);
        if (line && "version" in line && line.version !== VERSION) break;
        if (line && "note" in line) note = line.note;
        if (!line || !("rows" in line)) continue;
        const { entries } = folderIn(tree, line.folder);
        for (const [name, ...stored] of line.rows) {
          if (stored.length === 0) entries.delete(name);
          // What another chat read or wrote is nothing to this one.
          else if (isOwn) entries.set(name, entryOf(stored));
          else if (stored[0] !== "watched") entries.set(name, asFound(entryOf(stored)));
        }
      }
      return isOwn && note ? { ...note, aliveAt } : undefined;
    },

    async write(tree, note, pace) {
      const unfinished = `${file}.${process.pid}`;
      const descriptor = fs.openSync(unfinished, "w", 0o600);
      try {
        fs.writeFileSync(descriptor, JSON.stringify({ version: VERSION }));
        for (const [path, { entries }] of tree) {
          if (pace.isDue()) await pace.pause();
          const rows = [...entries].flatMap(([name, entry]) => (entry.unseen ? [] : [rowOf(name, entry)]));
          if (rows.length > 0) fs.writeFileSync(descriptor, textOf({ folder: path, rows }));
        }
        fs.writeFileSync(descriptor, textOf({ note }));
        fs.fdatasyncSync(descriptor);
      } catch (error) {
        fs.rmSync(unfinished, { force: true });
        throw error;
      } finally {
        fs.closeSync(descriptor);
      }
      fs.renameSync(unfinished, file);
      for (const old of recordsOfWorkspace().slice(RECORDS_KEPT)) fs.rmSync(old, { force: true });
    },

    append(updates, note, flush) {
      if (!fs.existsSync(file)) return false;
      const lines = [...updates].map(([path, entry]) =>
        textOf({ folder: dirname(path), rows: [rowOf(basename(path), entry)] }),
      );
      fs.appendFileSync(file, lines.join("") + textOf({ note }), { flush });
      return true;
    },

    touch: () => fs.utimes(file, new Date(), new Date(), () => undefined),
  };
}

/** Git and the ignore rules say anew why the file counts. */
function asFound(entry: Entry): Entry {
  if (entry.reason !== "packages") entry.reason = "listed";
  return entry;
}

function parse(text: string): Line | undefined {
  try {
    return JSON.parse(text) as Line;
  } catch {
    return undefined;
  }
}
