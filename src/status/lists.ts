import type { List } from "../block/lines";
import type { Room } from "../block/render";

/** At least one entry, and nothing for an empty list. `total` spares a long collection from being copied. */
export function firstOf<Item>(
  items: Iterable<Item>,
  room: number,
  total = [...items].length,
): List<Item> | undefined {
  const shown: Item[] = [];
  for (const item of items) if (shown.push(item) >= room) break;
  return total > 0 ? { shown, total } : undefined;
}

export function names(all: string[], { items }: Room): List<string> | undefined {
  return firstOf(all, Math.min(items, 5), all.length);
}
