import { isDeepStrictEqual } from "node:util";
import type { Chat } from "../agent/chat";
import { InputError } from "../agent/input-error";
import {
  type History,
  historyOf,
  standingWithout,
  unreviewed,
  withMoves,
  type Write,
  writesOf,
} from "../agent/writes/history";
import { isMcpTool } from "../mcp/names";
import { restoreTags } from "../text/tags";
import { activeBranch } from "../transcript/branch";
import type { ChatEvent } from "../transcript/events";
import { callsOf, isFromUser, unwrapped } from "../transcript/messages";
import type { LeftFile } from "../transcript/undo";
import { displayPath } from "../workspace/workspace";
import { type FilePlan, planFile } from "./file-plan";

export type RestoreRequest =
  /** To a user's message, or to an earlier rewind, which undoes that. */
  | { kind: "rewind"; to: number }
  /** Absolute paths. */
  | { kind: "revert"; files: string[] }
  /** The files, but not the chat, go back to before the user's message `from`. */
  | { kind: "revert_task"; from: number }
  | { kind: "undo_revert"; review: number };

/** All that a restore would do. Making one changes nothing. */
export interface RestorePlan {
  request: RestoreRequest;
  /** Set if it takes back an earlier restore. */
  kind?: "undo" | "redo";
  /** The last event that a task or another restore would have added. */
  basis: number;
  files: FilePlan[];
  /** The files that cannot be restored, whatever the user allows. */
  blocked: LeftFile[];
  /** How many of the user's messages leave the chat, and how many come back. */
  messages: { leaving: number; returning: number };
  /** Those that may have done more than is taken back. */
  commands: string[];
}

export async function planRestore(chat: Chat, request: RestoreRequest): Promise<RestorePlan> {
  const { events, workspace } = chat;
  if (!workspace.trusted)
    throw new InputError("Nothing is restored in Restricted Mode. Trust the folder first.");
  await chat.recoverChanges();
  const history = historyOf(events);
  const branch = activeBranch(events);
  const nextBranch = request.kind === "rewind" ? activeBranch(events, request.to) : branch;
  const leaving = difference(branch, nextBranch);
  const plan: RestorePlan = {
    request,
    kind: kindOf(events, request),
    basis: events.findLastIndex(({ type }) => ["task_end", "review", "rewind"].includes(type)),
    files: [],
    blocked: [],
    messages: {
      leaving: leaving.filter(isFromUser).length,
      returning: difference(nextBranch, branch).filter(isFromUser).length,
    },
    commands: commandsIn(
      request.kind === "revert_task" ? branch.filter(({ seq }) => seq > request.from) : leaving,
    ),
  };

  const groups = byFile(writesToTakeBack(history, branch, request));
  const { files, blocked } = await planFiles(chat, history, groups);
  plan.files = files;
  plan.blocked = [...blocked].map(([file, why]) => ({ path: displayPath(workspace, file), why }));
  const gone = new Set(leaving.map(({ seq }) => seq));
  for (const path of new Set(history.unrecorded.flatMap(({ seq, path }) => (gone.has(seq) ? [path] : []))))
    plan.blocked.push({ path, why: "it was edited by a version of Tally that kept no snapshots" });
  return plan;
}

/** A file that cannot be restored as things stand gets a second try, as if the others had been. */
async function planFiles(
  chat: Chat,
  history: History,
  groups: Map<string, [Write, ...Write[]]>,
): Promise<{ files: FilePlan[]; blocked: Map<string, string> }> {
  const files: FilePlan[] = [];
  const blocked = new Map<string, string>();
  for (const [file, writes] of groups)
    await planFile(chat, history, writes).then(
      (planned) => files.push(planned),
      (error: Error) => blocked.set(file, error.message),
    );
  const going = new Set(files.flatMap(({ file, current, target }) => (current && !target ? file : [])));
  for (const [file, writes] of going.size > 0 ? groups : []) {
    const planned =
      blocked.has(file) && (await planFile(chat, history, writes, going).catch(() => undefined));
    if (planned && blocked.delete(file)) files.push(planned);
  }
  // Removing a file that was moved is safe only if it comes back where it was.
  const staying = new Set([
    ...blocked.keys(),
    ...files.flatMap(({ file, concerns }) => (concerns.length > 0 ? file : [])),
  ]);
  for (const { file, current, target, concerns } of files) {
    if (target || !groups.get(file)?.some(({ movedFrom = "" }) => staying.has(movedFrom))) continue;
    staying.add(file);
    if (current) concerns.push("source");
  }
  return { files, blocked };
}

/** What "undo" means with no more said: the last restore if nothing has happened since, or else the last task. */
export function undoRequest(events: readonly ChatEvent[]): RestoreRequest | undefined {
  const branch = activeBranch(events);
  const last = branch.findLast(
    (event) =>
      event.type === "user" ||
      event.type === "resume" ||
      // A restore that was cut short is finished, not taken back.
      ((event.type === "rewind" || (event.type === "review" && !event.interrupted)) &&
        event.paths?.length &&
        event.writes),
  );
  if (last?.type === "review") return { kind: "undo_revert", review: last.seq };
  if (last?.type === "rewind") return { kind: "rewind", to: last.seq };
  const task = branch.findLast(({ type }) => type === "user");
  return task && { kind: "revert_task", from: task.seq };
}

function kindOf(events: readonly ChatEvent[], request: RestoreRequest): RestorePlan["kind"] {
  if (request.kind === "revert" || request.kind === "revert_task") return undefined;
  const point = events[request.kind === "rewind" ? request.to : request.review];
  if (point?.type !== "rewind" && point?.type !== "review") return undefined;
  return point.kind === "undo" ? "redo" : "undo";
}

function writesToTakeBack(history: History, branch: ChatEvent[], request: RestoreRequest): Write[] {
  if (request.kind === "revert")
    return withMoves(history, request.files).flatMap((file) => unreviewed(history, file));
  if (request.kind === "revert_task") return editsAfter(history, request.from);
  const point = branch.find(({ seq }) => seq === (request.kind === "rewind" ? request.to : request.review));
  if (request.kind === "undo_revert") {
    if (point?.type !== "review") throw new InputError("That revert is not part of this chat.");
    return writesOf(history, point.writes).filter((write) => isInForce(history, write));
  }
  if (point?.type !== "user" && point?.type !== "rewind")
    throw new InputError("That message is not part of this chat.");
  const restores = writesOf(history, point.type === "rewind" ? point.writes : []);
  return [...restores.filter((write) => isInForce(history, write)), ...editsAfter(history, point.seq)];
}

/** A revert since then is the user's own decision, and stays like any other change of theirs. */
function editsAfter(history: History, seq: number): Write[] {
  return writesOf(history, [...history.standing.values()].flat()).filter(
    (edit) => (edit.hunkOf ?? edit.seq) > seq,
  );
}

/** Taking a restore back a second time could put the same lines in twice. */
function isInForce(history: History, restore: Write): boolean {
  const { file } = restore;
  return !isDeepStrictEqual(standingWithout(history, file, [restore]), history.standing.get(file) ?? []);
}

function byFile(writes: Write[]): Map<string, [Write, ...Write[]]> {
  const groups = new Map<string, [Write, ...Write[]]>();
  for (const write of writes) {
    const group = groups.get(write.file);
    if (group) group.push(write);
    else groups.set(write.file, [write]);
  }
  return groups;
}

function difference(events: ChatEvent[], others: ChatEvent[]): ChatEvent[] {
  const excluded = new Set(others);
  return events.filter((event) => !excluded.has(event));
}

function commandsIn(events: ChatEvent[]): string[] {
  const calls = events.flatMap((event) =>
    event.type === "reply" ? callsOf(event) : (event.type === "relayed" && event.call) || [],
  );
  const commands = new Map(calls.map(({ id, name, input }) => [id, isMcpTool(name) ? name : input.command]));
  const started = events
    .map(unwrapped)
    .map((event) =>
      event.type === "tool_start" && event.effect === "run" && !event.onlyReads
        ? (event.verify ?? commands.get(event.callId))
        : undefined,
    );
  return [...new Set(started.filter((command) => typeof command === "string").map(restoreTags))];
}
