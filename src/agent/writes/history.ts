import type { ChatEvent, EventOf } from "../../transcript/events";
import { callsOf, unwrapped } from "../../transcript/messages";
import { type CallName, nameCall } from "../../transcript/tool-traits";

export interface Write extends EventOf<"snapshot"> {
  /** The edits that the file held just before. A list for each of thousands of writes would fill the memory. */
  editsBefore(): number[];
}

/** What Tally has done to files, on every branch of the chat: a rewind does not make a write unhappen. */
export interface History {
  /** Edits and restores, by `seq`. */
  writes: Map<number, Write>;
  /** By file, the edits that have not been taken back, the oldest first. */
  standing: Map<string, number[]>;
  kept: Set<number>;
  /** By id. A call that ran a verify command is known by that. */
  calls: Map<string, CallName>;
  /** Edits that were made when Tally kept no snapshots. */
  unrecorded: { seq: number; path: string }[];
}

export function historyOf(events: readonly ChatEvent[]): History {
  const history: History = {
    writes: new Map(),
    standing: new Map(),
    kept: new Set(),
    calls: new Map(),
    unrecorded: [],
  };
  const { writes, standing, kept, calls, unrecorded } = history;
  const unanswered = new Map<string, Write>();

  for (const given of events) {
    if (given.type === "relayed" && given.call) calls.set(given.call.id, nameCall(given.call));
    const event = unwrapped(given);
    if (event.type === "reply") {
      for (const call of callsOf(event)) calls.set(call.id, nameCall(call));
    } else if (event.type === "tool_start") {
      if (event.verify) calls.set(event.callId, { subject: event.verify });
    } else if (event.type === "proof_start") {
      calls.set(event.callId, { subject: event.command });
    } else if (event.type === "snapshot") {
      const edits = standing.get(event.file) ?? [];
      const { length } = edits;
      const write = { ...event, editsBefore: () => edits.slice(0, length) };
      writes.set(write.seq, write);
      if (write.callId === undefined && !write.keeps) continue;
      if (write.callId !== undefined && !write.observed) unanswered.set(write.callId, write);
      for (const edit of write.keeps ?? []) kept.add(edit);
      edits.push(write.seq);
      standing.set(write.file, edits);
    } else if (event.type === "tool_result") {
      const edit = unanswered.get(event.callId);
      unanswered.delete(event.callId);
      const { wrote } = event.facts;
      if (wrote && !edit) unrecorded.push({ seq: event.seq, path: wrote.path });
      // An interrupted edit may have been made. Taking back one that was not changes nothing.
      if (edit && !wrote && event.failure !== "interrupted") {
        standing.set(edit.file, edit.editsBefore());
        writes.delete(edit.seq);
      }
    } else if (event.type === "review" || event.type === "rewind") {
      for (const { file, edits = [], hunkOf, seq } of writesOf(history, event.writes))
        standing.set(file, hunkOf === undefined ? [...edits] : [...edits, seq]);
      if (event.type === "review") for (const edit of event.edits ?? []) kept.add(edit);
    }
  }
  return history;
}

export function writesOf({ writes }: History, seqs: readonly number[] = []): Write[] {
  return seqs.flatMap((seq) => writes.get(seq) ?? []);
}

/** Each call once, the oldest first. */
export function callsBehind(history: History, edits: Write[]): CallName[] {
  const calls = edits.flatMap(({ callId, keeps }) =>
    keeps ? callsBehind(history, writesOf(history, keeps)) : (history.calls.get(callId ?? "") ?? []),
  );
  return [...new Map(calls.map((call) => [call.tool ?? call.subject, call])).values()];
}

/** The edits to this file that have been neither kept nor taken back. */
export function unreviewed(history: History, file: string): Write[] {
  return writesOf(history, history.standing.get(file)).filter(({ seq }) => !history.kept.has(seq));
}

/** The edits that the file holds once `writes`, the oldest first, are taken back. */
export function standingWithout({ standing }: History, file: string, writes: Write[]): number[] {
  const edits = new Set(standing.get(file));
  for (const write of writes.toReversed()) {
    edits.delete(write.seq);
    if (!write.edits) continue;
    const [before, after] = [new Set(write.editsBefore()), new Set(write.edits)];
    for (const edit of after) if (!before.has(edit)) edits.delete(edit);
    for (const edit of before) if (!after.has(edit)) edits.add(edit);
  }
  return [...edits].sort((a, b) => a - b);
}

export function isRestoreWrite(event: ChatEvent): event is EventOf<"snapshot"> {
  return event.type === "snapshot" && event.callId === undefined && !event.keeps;
}

/** Adds the other end of each move. Taking back only one would lose the file, or double it. */
export function withMoves(history: History, given: readonly string[]): string[] {
  const files = new Set(given);
  const edits = [...history.standing.keys()].flatMap((file) => unreviewed(history, file));
  const moves = edits.flatMap(({ file, movedFrom }) => (movedFrom ? [[movedFrom, file]] : []));
  // A file may have been moved several times.
  for (const ends of [...moves, ...moves.toReversed()])
    if (ends.some((end) => files.has(end))) ends.forEach((end) => files.add(end));
  return [...files];
}
