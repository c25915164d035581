import { shortened } from "../text/hash";
import type { ChatEvent, EventOf } from "../transcript/events";
import type { Facts } from "../transcript/facts";
import { attachmentsOf } from "../transcript/messages";
import { traitsOf } from "../transcript/tool-traits";
import type { Decision } from "../transcript/view";

type Copy = NonNullable<Facts["seen"]>;

export interface Files {
  fold(event: ChatEvent): void;
  /** Each file as the model last knew it, the most recent last. */
  seen: ReadonlyMap<string, Copy>;
  /** For a file in `seen`, the hash that the agent's own calls have given it since, or "" if they removed it. */
  ownVersions: ReadonlyMap<string, string>;
  /** The files that the agent has changed in this task and not changed back. */
  edited: ReadonlyMap<string, Edited>;
}

interface Edited {
  /** Its content and mode before the first change. */
  original: Pick<EventOf<"snapshot">, "before" | "mode">;
  /** When a file tool last wrote it. */
  editedAt?: number;
}

export function foldFiles(): Files {
  const seen = new Map<string, Copy>();
  const ownVersions = new Map<string, string>();
  const edited = new Map<string, Edited>();
  /** An edit is logged before it is made, and may yet fail. */
  let intended: EventOf<"snapshot"> | undefined;
  /** The reply or message at which the model last had each file in one piece. */
  const wholeAt = new Map<string, number>();
  let reply = 0;
  /** The model has not seen what these calls wrote, so its copies are out of date as after anyone else's change. */
  const callsOfOthers = new Set<string | undefined>();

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
    if (seen.get(copy.path)?.hash !== copy.hash) ownVersions.delete(copy.path);
    seen.delete(copy.path);
    seen.set(copy.path, copy);
  }

  function addOwn(
    { path, before, after, mode, modeAfter, output, callId }: EventOf<"snapshot">,
    editedAt?: number,
  ): void {
    const short = (hash?: string): string => (hash === undefined ? "" : shortened(hash));
    if (!callsOfOthers.has(callId) && [seen.get(path)?.hash, ownVersions.get(path)].includes(short(before)))
      ownVersions.set(path, short(after));
    if (output) return;
    const { original = { before, mode }, editedAt: earlier } = edited.get(path) ?? {};
    const isBack = original.before === after && (modeAfter ?? original.mode) === original.mode;
    if (isBack) edited.delete(path);
    else edited.set(path, { original, editedAt: editedAt ?? earlier });
  }

  return {
    seen,
    ownVersions,
    edited,
    fold(event) {
      if (event.type === "user") edited.clear();
      if (event.type === "relayed") callsOfOthers.add(event.event.callId);
      if (event.type === "rewind") seen.clear();
      if (event.type === "reply") reply = event.seq;
      if (event.type === "epoch" && event.view) forgetUnseen(event.view.decisions);
      for (const { seen: copy } of attachmentsOf(event)) if (copy) see(copy, event.seq, true);
      if (event.type === "snapshot" && !event.observed) intended = event;
      if (event.type === "snapshot" && event.observed && !event.doubt) addOwn(event);
      if (event.type !== "tool_result") return;
      const { wrote, seen: copy } = event.facts;
      if (wrote && intended?.callId === event.callId) addOwn(intended, event.at);
      else if (wrote) edited.set(wrote.path, { original: { before: "unknown" }, editedAt: event.at });
      if (!copy) return;
      // An edit or a further page builds on the earlier copy, and does not replace it.
      const hadWhole = wholeAt.has(copy.path) && seen.get(copy.path)?.partial === false;
      see(copy, reply, !hadWhole || traitsOf(event.tool).file === "replaces");
    },
  };
}
