import type { Row } from "./rows";

type Key = Pick<KeyboardEvent, "key" | "altKey" | "shiftKey">;

/** The key is an input method's. Safari reports the one that confirms a word only by its key code. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

/** Enter, but not the Enter that confirms a word in an input method. */
export function isSubmit(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !isComposing(event);
}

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
