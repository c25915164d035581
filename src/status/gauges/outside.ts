import type { Facts } from "../../transcript/facts";
import { attachmentsOf } from "../../transcript/user-messages";
import type { View } from "../../transcript/view";
import { type Gauge, namesOf, probedLine } from "../gauge";

export interface OutsideGauge extends Gauge {
  /** Each file as the model last knew it, the most recent last. */
  seen: ReadonlyMap<string, NonNullable<Facts["seen"]>>;
}

export function outsideGauge(): OutsideGauge {
  const seen = new Map<string, NonNullable<Facts["seen"]>>();
  let changed: string[] = [];
  /** The reply or message at which the model last had each file in one piece. */
  const wholeAt = new Map<string, number>();
  let reply = 0;

  /** A file may only be written whole from a copy that is still in view. */
  function forgetUnseen({ decisions }: View): void {
    for (const [path, seq] of wholeAt) {
      if (decisions.some((decision) => decision.seq === seq && decision.shown === "whole")) continue;
      const known = seen.get(path);
      if (known) seen.set(path, { ...known, partial: true });
      wholeAt.delete(path);
    }
  }

  return {
    seen,
    fold(event) {
      if (event.type === "rewind") seen.clear();
      if (event.type === "reply") reply = event.seq;
      if (event.type === "epoch" && event.view) forgetUnseen(event.view);
      if (event.type === "observation" && event.reading.kind === "outside") changed = event.reading.paths;
      for (const { seen: copy } of attachmentsOf(event)) {
        if (!copy) continue;
        if (!copy.partial) wholeAt.set(copy.path, event.seq);
        seen.delete(copy.path);
        seen.set(copy.path, copy);
      }
      if (event.type !== "tool_result" || !event.facts.seen) return;
      const { path, partial } = event.facts.seen;
      // An edit or a further page builds on the earlier copy, and does not replace it.
      if (
        !partial &&
        (!wholeAt.has(path) || seen.get(path)?.partial !== false || event.tool === "write_file")
      )
        wholeAt.set(path, reply);
      seen.delete(path);
      seen.set(path, event.facts.seen);
    },
    lines: (view) =>
      probedLine("changed_outside", "outside", view, namesOf(changed, view), "read again before editing"),
  };
}
