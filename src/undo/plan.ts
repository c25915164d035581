import { isDeepStrictEqual } from "node:util";
import type { Chat } from "../agent/chat";
import { InputError } from "../agent/input-error";
import {
  type History,
  historyOf,
  standingWithout,
  unreviewed,
  type Write,
  writesOf,
} from "../agent/writes/history";
import { isMcpTool } from "../mcp/names";
import { restoreTags } from "../text/tags";
import { activeBranch } from "../transcript/branch";
import type { ChatEvent } from "../transcript/events";
import { callsOf, isFromUser } from "../transcript/messages";
import type { LeftFile } from "../transcript/undo";
import { displayPath } from "../workspace/workspace";
import { type FilePlan, planFile } from "./file-plan";

export type RestoreRequest =
  /** To a user's message, or to an earlier rewind, which undoes that. */
  | { kind: "rewind"; to: number }
  /** Absolute paths. */
  | { kind: "revert"; files: string[] }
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
  /** Those that ran in the part that leaves. */
  commands: string[];
}

export async function planRestore(chat: Chat, request: RestoreRequest): Promise<RestorePlan> {
  const { events, workspace } = chat;
  if (!workspace.trusted)
    throw new InputError("Nothing is restored in Restricted Mode. Trust the folder first.");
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
    commands: commandsIn(leaving),
  };

  for (const [file, writes] of byFile(writesToTakeBack(history, branch, request))) {
    await planFile(chat, history, writes).then(
      (planned) => plan.files.push(planned),
      (error: Error) => plan.blocked.push({ path: displayPath(workspace, file), why: error.message }),
    );
  }
  const gone = new Set(leaving.map(({ seq }) => seq));
  for (const path of new Set(history.unrecorded.flatMap(({ seq, path }) => (gone.has(seq) ? [path] : []))))
    plan.blocked.push({ path, why: "it was edited by a version of Tally that kept no snapshots" });
  return plan;
}

function kindOf(events: readonly ChatEvent[], request: RestoreRequest): RestorePlan["kind"] {
  if (request.kind === "revert") return undefined;
  const point = events[request.kind === "rewind" ? request.to : request.review];
  if (point?.type !== "rewind" && point?.type !== "review") return undefined;
  return point.kind === "undo" ? "redo" : "undo";
}

function writesToTakeBack(history: History, branch: ChatEvent[], request: RestoreRequest): Write[] {
  if (request.kind === "revert") return request.files.flatMap((file) => unreviewed(history, file));
  const point = branch.find(({ seq }) => seq === (request.kind === "rewind" ? request.to : request.review));
  if (request.kind === "undo_revert") {
    if (point?.type !== "review") throw new InputError("That revert is not part of this chat.");
    return writesOf(history, point.writes).filter((write) => isInForce(history, write));
  }
  if (point?.type !== "user" && point?.type !== "rewind")
    throw new InputError("That message is not part of this chat.");
  // A revert since then is the user's own decision, and stays like any other change of theirs.
  const edits = [...history.standing.values()].flat().filter((edit) => edit > point.seq);
  const restores = writesOf(history, point.type === "rewind" ? point.writes : []);
  return [...restores.filter((write) => isInForce(history, write)), ...writesOf(history, edits)];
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
  const calls = events.flatMap((event) => (event.type === "reply" ? callsOf(event) : []));
  const commands = new Map(calls.map(({ id, name, input }) => [id, isMcpTool(name) ? name : input.command]));
  const started = events.map((event) =>
    event.type === "tool_start" && event.effect === "run"
      ? (event.verify ?? commands.get(event.callId))
      : undefined,
  );
  return [...new Set(started.filter((command) => typeof command === "string").map(restoreTags))];
}
