import type { ChatEvent } from "../transcript/events";
import type { Facts } from "../transcript/facts";
import { attachmentsOf } from "../transcript/messages";
import type { FileChange } from "../transcript/readings";
import { traitsOf } from "../transcript/tool-traits";
import type { Decision } from "../transcript/view";

type Copy = NonNullable<Facts["seen"]>;

export interface Files {
  fold(event: ChatEvent): void;
  /** Each file as the model last knew it, the most recent last. */
  seen: ReadonlyMap<string, Copy>;
  /** The files that the file tools changed in this task, each with the time of its last edit. */
  edited: ReadonlyMap<string, number>;
}

export function foldFiles(): Files {
  const seen = new Map<string, Copy>();
  const edited = new Map<string, number>();
  /** The reply or message at which the model last had each file in one piece. */
  const wholeAt = new Map<string, number>();
  let reply = 0;

  /** A file may only be written whole from a copy that is still in view. */
  function forgetUnseen(decisions: Decision[]): void {
    for (const [path, seq] of wholeAt) {
      if (decisions.some((decision) => decision.seq === seq && decision.shown === "whole")) continue;
      const known = seen.get(path);
      if (known) seen.set(path, { ...known, partial: true });
      wholeAt.delete(path);
    }
  }

  function see(copy: Copy, seq: number, replacesEarlier: boolean): void {
    if (!copy.partial && replacesEarlier) wholeAt.set(copy.path, seq);
    seen.delete(copy.path);
    seen.set(copy.path, copy);
  }

  return {
    seen,
    edited,
    fold(event) {
      if (event.type === "user") edited.clear();
      if (event.type === "rewind") seen.clear();
      if (event.type === "reply") reply = event.seq;
      if (event.type === "epoch" && event.view) forgetUnseen(event.view.decisions);
      for (const { seen: copy } of attachmentsOf(event)) if (copy) see(copy, event.seq, true);
      if (event.type !== "tool_result") return;
      const { wrote, seen: copy } = event.facts;
      if (wrote) edited.set(wrote.path, event.at);
      if (!copy) return;
      // An edit or a further page builds on the earlier copy, and does not replace it.
      const hadWhole = wholeAt.has(copy.path) && seen.get(copy.path)?.partial === false;
      see(copy, reply, !hadWhole || traitsOf(event.tool).file === "replaces");
    },
  };
}

export interface Change extends FileChange {
  byAgent: boolean;
}

/** The changes to files that are not ignored, whoever made them, that an event brings to light. */
export function changesIn(event: ChatEvent): Change[] {
  if (event.type === "tool_result" && event.facts.wrote && !event.facts.wrote.ignored)
    return [{ path: event.facts.wrote.path, at: event.at, byAgent: true }];
  if (event.type !== "observation" || event.reading.kind !== "files") return [];
  return event.reading.changes.map((change) => ({
    ...change,
    byAgent: !!change.byCommand && !change.outputOf,
  }));
}
