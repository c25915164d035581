import type { Chat } from "../agent/chat";
import { callsBehind, type History, historyOf, unreviewed, withMoves } from "../agent/writes/history";
import type { TranscriptLog } from "../transcript/log";
import type { CallName } from "../transcript/tool-traits";
import { displayPath } from "../workspace/workspace";
import { type FilePlan, needsWrite, planFile } from "./file-plan";

export interface Change {
  file: string;
  path: string;
  /** What reverting would do, which is the agent's change read backwards, or why it cannot be done. */
  revert: FilePlan | { blocked: string };
  /** The calls that made it. */
  calls: CallName[];
  /** For a file that was moved, and is otherwise as it was. */
  movedFrom?: { file: string; path: string };
}

/** By file, the agent's edits that have been neither kept nor taken back. */
export function unreviewedEdits(history: History): Map<string, number[]> {
  const edits = [...history.standing.keys()].map((file): [string, number[]] => [
    file,
    unreviewed(history, file).map(({ seq }) => seq),
  ]);
  return new Map(edits.filter(([, seqs]) => seqs.length > 0));
}

/** Returns nothing if the file holds no edit to review, as when the user has undone it by hand. */
export async function changeOf(chat: Chat, history: History, file: string): Promise<Change | undefined> {
  const [oldest, ...later] = unreviewed(history, file);
  if (!oldest) return undefined;
  const revert = await planFile(chat, history, [oldest, ...later]).catch((error: Error) => ({
    blocked: error.message,
  }));
  if (!("blocked" in revert) && !needsWrite(revert)) return undefined;
  const edits = [oldest, ...later];
  const last = edits.at(-1)?.movedFrom;
  const movedFrom = last === undefined ? undefined : { file: last, path: displayPath(chat.workspace, last) };
  return {
    ...{ file, path: displayPath(chat.workspace, file), revert, calls: callsBehind(history, edits) },
    movedFrom,
  };
}

/** Takes the files off the list. A later revert stops at these edits, and a rewind does not. */
export function keepChanges(chat: Chat, files: readonly string[]): Promise<void> {
  return chat.amend(({ log }) => Promise.resolve(logKeep(chat, log, files)));
}

export function logKeep({ workspace }: Chat, log: TranscriptLog, files: readonly string[]): void {
  const history = historyOf(log.events);
  const chosen = new Set(withMoves(history, files));
  const kept = [...unreviewedEdits(history)].filter(([file]) => chosen.has(file));
  const paths = kept.map(([file]) => displayPath(workspace, file));
  if (kept.length > 0)
    log.append({ type: "review", action: "keep", paths, edits: kept.flatMap(([, seqs]) => seqs) });
}
