import type { Facts } from "../../transcript/facts";
import { type Gauge, namesOf, probedLine } from "../gauge";

export interface OutsideGauge extends Gauge {
  /** Each file as the model last knew it, the most recent last. */
  seen: ReadonlyMap<string, NonNullable<Facts["seen"]>>;
}

export function outsideGauge(): OutsideGauge {
  const seen = new Map<string, NonNullable<Facts["seen"]>>();
  let changed: string[] = [];
  return {
    seen,
    fold(event) {
      if (event.type === "rewind") seen.clear();
      if (event.type === "observation" && event.reading.kind === "outside") changed = event.reading.paths;
      if (event.type !== "tool_result" || !event.facts.seen) return;
      seen.delete(event.facts.seen.path);
      seen.set(event.facts.seen.path, event.facts.seen);
    },
    lines: (view) =>
      probedLine("changed_outside", "outside", view, namesOf(changed, view), "read again before editing"),
  };
}
