import type { LineValues } from "../block/lines";
import type { Room } from "../block/render";
import type { Tally } from "../facts/counters";
import { firstOf } from "./lists";

export function counterLine(tally: Tally, room: Room): LineValues["counter"] | undefined {
  const { rule, counts, atLimit, recent, inexact, unlabelled } = tally;
  const { name, by, limit, question } = rule;
  if (counts.size + inexact + unlabelled.size === 0 && limit === undefined) return undefined;
  const isKeyed = by !== undefined || question !== undefined;
  const full = firstOf(atLimit, room.vital, atLimit.size)?.shown ?? [];
  const keys = isKeyed ? [...full, ...recent.filter((key) => !atLimit.has(key)).slice(0, room.items)] : [""];
  const unlisted = { count: counts.size - keys.length, atLimit: atLimit.size - full.length };
  return {
    name,
    by,
    scope: rule.scope === "task" ? "task" : undefined,
    counts: keys.map((key) => ({ key: isKeyed ? key : undefined, count: counts.get(key) ?? 0, limit })),
    limitEach: isKeyed && counts.size === 0 ? limit : undefined,
    unlisted: unlisted.count > 0 ? unlisted : undefined,
    inexact: inexact || undefined,
    source: question === undefined ? undefined : "model-labelled",
    unlabelled: unlabelled.size || undefined,
  };
}
