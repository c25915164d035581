import type { Row } from "./rows";

type Key = Pick<KeyboardEvent, "key" | "altKey" | "shiftKey">;

/** The position that a key leads to from the row at `from`, if it is one that moves. */
export function moveFor({ key, altKey, shiftKey }: Key, from: number, rows: Row[]): number | undefined {
  if (shiftKey) return undefined;
  const last = rows.length - 1;
  const isStop = (row: Row): boolean => !altKey || row.kind === "user";
  switch (key) {
    case "Home":
      return 0;
    case "End":
      return last;
    case "ArrowUp":
      return Math.max(
        rows.findLastIndex((row, position) => position < from && isStop(row)),
        0,
      );
    case "ArrowDown": {
      const next = rows.findIndex((row, position) => position > from && isStop(row));
      return next === -1 ? last : next;
    }
    default:
      return undefined;
  }
}

/** A text field, and a box that scrolls by itself, have their own use for the arrows. */
export function ownsArrows(target: Element): boolean {
  return (
    target.matches("input, textarea, select") ||
    (target.matches(".output") && target.scrollHeight > target.clientHeight)
  );
}
