import { sep } from "node:path";
import type { ChatFacts } from "../../facts/facts";
import { shortHash } from "../../text/hash";
import { folderBeside } from "../../transcript/companions";
import type { FileChange, ReadingOf } from "../../transcript/readings";
import type { CommandSpan } from "../../workspace/processes/jobs";
import {
  compareSnapshots,
  type Difference,
  FILE_CLOCK_LAG_MS,
  type Snapshot,
  takeSnapshot,
} from "../../workspace/scan";
import { displayPath, type Workspace } from "../../workspace/workspace";
import type { Probe } from "./observer";

const MAX_LOGGED = 200;

export interface FilesProbeInput {
  workspace: Workspace;
  facts: ChatFacts;
  spans: CommandSpan[];
  transcript: string;
  lastLogged: () => ReadingOf<"files"> | undefined;
}

/** Finds the changes to files that are not ignored, with their times, by comparing scans. */
export function filesProbe({ workspace, facts, spans, transcript, lastLogged }: FilesProbeInput): Probe {
  let previous: { snapshot: Snapshot; startedAt: number; roots: string } | undefined;
  /** Files that a check created. Writing them again, in any check, changes nothing that was checked. */
  const products = new Set<string>();
  const ownFolders = [folderBeside(transcript, "snapshots"), folderBeside(transcript, "outputs")];
  const isOwnRecord = (file: string): boolean =>
    [transcript, `${transcript}.lock`, `${transcript}.torn`].includes(file) ||
    ownFolders.some((folder) => file.startsWith(folder + sep));

  function explain({ file, at, created }: Difference): FileChange[] {
    const path = displayPath(workspace, file);
    // The latest span wins, so a command that runs beside a background check answers for its own changes.
    const span = spans.findLast(
      ({ startedAt, endedAt = Infinity, checks }) =>
        at > startedAt - (checks.length > 0 ? 0 : FILE_CLOCK_LAG_MS) && at <= endedAt + 1,
    );
    const savedByUser = Math.abs((workspace.editor?.savedAt(file) ?? 0) - at) < 1000;
    if (!span || savedByUser) return [{ path, at }];
    if (span.checks.length === 0 || span.others === "after") return [{ path, at, byCommand: true }];
    if (span.others === "before") return [{ path, at: span.startedAt, byCommand: true }];
    // A file that the model has worked with is source, whoever rewrites it.
    const isSource = facts.files.seen.has(path);
    if (products.has(file) || (created && !isSource)) {
      products.add(file);
      return [];
    }
    return [isSource ? { path, at } : { path, at, byCommand: true, outputOf: span.checks }];
  }

  /** With no earlier scan to compare, file times and the list of names still tell what happened. */
  function sinceLogged(snapshot: Snapshot, now: number): FileChange[] {
    const logged = lastLogged();
    if (!logged) return [];
    const changed = [...snapshot].filter(
      ([, { changedAt }]) => changedAt > logged.scannedAt - FILE_CLOCK_LAG_MS,
    );
    const changes = changed.flatMap(([file, { changedAt }]) =>
      explain({ file, at: Math.min(Math.floor(changedAt), now), created: false }),
    );
    const newer = changed.filter(([, { changedAt }]) => changedAt > logged.scannedAt).length;
    const isUnexplained =
      newer === 0
        ? listingOf(snapshot) !== logged.listing
        : snapshot.size < logged.count || snapshot.size - changed.length > logged.count;
    return isUnexplained ? [...changes, { path: "", at: now }] : changes;
  }

  return {
    name: "files",
    staysTrue: () => facts.checks.records.size === 0,
    async read(signal) {
      const startedAt = Date.now();
      const roots = workspace.roots.join("\n");
      const snapshot = await takeSnapshot(workspace.roots, isOwnRecord, signal);
      const now = Date.now();
      const earlier = previous?.roots === roots ? previous : undefined;
      // File systems with coarse or skewed clocks can only be wrong within the time between two scans.
      const changes = earlier
        ? (await compareSnapshots(earlier.snapshot, snapshot)).flatMap((difference) =>
            explain({ ...difference, at: Math.min(Math.max(difference.at, earlier.startedAt), now) }),
          )
        : sinceLogged(snapshot, now);
      const isNews =
        !earlier ||
        changes.length > 0 ||
        spans.some(({ checks }) => checks.length > 0) ||
        snapshot.size !== earlier.snapshot.size;
      previous = { snapshot, startedAt, roots };
      spans.splice(0, spans.length, ...spans.filter(({ endedAt = Infinity }) => endedAt >= startedAt));
      changes.sort((a, b) => Number(!!a.outputOf) - Number(!!b.outputOf) || b.at - a.at);
      return isNews
        ? {
            kind: "files",
            scannedAt: startedAt,
            count: snapshot.size,
            listing: listingOf(snapshot),
            changes: changes.slice(0, MAX_LOGGED),
          }
        : undefined;
    },
  };
}

function listingOf(snapshot: Snapshot): string {
  return shortHash([...snapshot.keys()].sort().join("\0"));
}
