import { readable } from "../../text/quote";
import type { EventOf } from "../../transcript/events";
import type { LeftFile } from "../../transcript/undo";

type Restore = EventOf<"rewind" | "review">;

export interface UndoRow {
  kind: "undo";
  event: Restore;
  /** For a revert: the files in which it can still be taken back. */
  undoable: string[];
  /** The files that it could not restore, and that have not been restored or kept since. */
  left: LeftFile[];
}

export function undoRow(event: Restore): UndoRow {
  const left = (event.left ?? []).map(({ path, why }) => ({ path, why: readable(why) }));
  return { kind: "undo", event, undoable: event.paths ?? [], left };
}

/** What a later restore or keep changes in the row, if anything. */
export function afterRestore(
  { event, undoable, left }: UndoRow,
  later: Restore,
): Partial<UndoRow> | undefined {
  const isUntouched = (path: string): boolean => !later.paths?.includes(path);
  // Edits that an undo brought back can also be reverted again from the Changes view.
  const takesBack =
    later.type === "review" &&
    (later.undoes === event.seq ||
      (event.kind === "undo" && later.action === "revert" && later.kind !== "undo"));
  const next = {
    undoable: takesBack ? undoable.filter(isUntouched) : undoable,
    left: left.filter(({ path }) => isUntouched(path)),
  };
  return next.undoable.length < undoable.length || next.left.length < left.length ? next : undefined;
}
