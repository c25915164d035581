import { randomBytes } from "node:crypto";
import { dirname } from "node:path";
import { type FileState, isLinkMode } from "../../record/entries";
import type { Scan } from "../../record/record";
import { sha256 } from "../../text/hash";
import type { NewEvent } from "../../transcript/events";
import { type FileChange, MOST_CHANGES_NAMED } from "../../transcript/readings";
import { displayPath, type Workspace } from "../../workspace/workspace";
import type { Change } from "./authorship";

const ID_DIGITS = 16;
const USUAL_FOLDER_MODE = 0o755;

/** For content that nothing earlier can be compared with. */
export function newContentId(): string {
  return randomBytes(ID_DIGITS / 2).toString("hex");
}

/** Each version of a file flips the same bits when it comes and when it goes, so the same content has the same id. */
export function contentAfter(content: string, changes: FileChange[]): string {
  let id = BigInt(`0x${content}`);
  for (const { path, before, after } of changes)
    for (const version of [before, after])
      if (version) id ^= BigInt(`0x${sha256(`${path}\0${version}`).slice(0, ID_DIGITS)}`);
  return id.toString(16).padStart(ID_DIGITS, "0");
}

/** As checks see it. Of the mode only the right to run counts, as git puts back no more than that. */
export function asFileChange(
  workspace: Workspace,
  { file, before, after }: Pick<Change, "file" | "before" | "after">,
): FileChange {
  const versionOf = (state?: FileState): string | undefined =>
    state && state.version.slice(0, ID_DIGITS) + (state.mode & 0o100 ? "x" : "");
  return { path: displayPath(workspace, file), before: versionOf(before), after: versionOf(after) };
}

export function filesEvent(content: string, changes: FileChange[]): NewEvent {
  const named = changes.slice(0, MOST_CHANGES_NAMED);
  const unnamed = changes.length - named.length || undefined;
  return { type: "observation", reading: { kind: "files", content, changes: named, unnamed } };
}

/** Puts on record, for undo, a change that a call made or may have made. */
export function snapshotEvent(workspace: Workspace, change: Change, scan: Scan): NewEvent {
  const { file, before, after, callId, doubt, isOutput, movedFrom } = change;
  const modeOf = (state?: FileState): number | undefined =>
    state && !isLinkMode(state.mode) ? state.mode & 0o777 : undefined;
  let folder: string | undefined;
  for (let each = dirname(file); !before && scan.madeFolders.has(each); each = dirname(each)) folder = each;
  const lostFolders: [string, number][] = [];
  for (
    let each = dirname(file), mode;
    (mode = scan.lostFolders.get(each)) !== undefined;
    each = dirname(each)
  )
    if (mode !== USUAL_FOLDER_MODE) lostFolders.push([each, mode]);
  return {
    type: "snapshot",
    ...{ file, path: displayPath(workspace, file), before: before?.version, after: after?.version },
    ...{ callId, observed: true, doubt, movedFrom, folder, mode: modeOf(before), modeAfter: modeOf(after) },
    output: isOutput || undefined,
    link: [before, after].some((state) => state && isLinkMode(state.mode)) || undefined,
    uncopied: [before, after].some((state) => state && !state.isCopied) || undefined,
    lostFolders: lostFolders.length > 0 ? lostFolders : undefined,
  };
}
