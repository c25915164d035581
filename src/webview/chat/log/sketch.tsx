import type { VNode } from "preact";
import { startOf } from "../../../text/clip";
import { t } from "../../../text/l10n";
import type { Row } from "../rows";
import type { RowWindow } from "./row-window";

const MAX_LENGTH = 150;

/**
 * One line for each row that the view races past. The lines have no keys, so each frame writes into the same
 * elements: building and dropping a screenful of whole rows takes most of a frame, and its garbage stalls later ones.
 */
export function Sketch({ rows, places }: { rows: Row[]; places: RowWindow["sketched"] }): VNode {
  return (
    <div class="sketch" aria-hidden="true">
      {places.map(({ position, top, height }) => (
        <div
          class={rows[position]?.kind === "user" ? "clip own" : "clip muted"}
          style={{ top: `${top}px`, height: `${height}px` }}
        >
          {startOf(lineOf(rows[position]), MAX_LENGTH)}
        </div>
      ))}
    </div>
  );
}

function lineOf(row: Row | undefined): string {
  switch (row?.kind) {
    case "turn":
      return row.text || t("Turn {0}", row.turn);
    case "call":
      return `${row.tool} ${row.subject}`;
    case "user":
    case "note":
    case "compaction":
      return row.text;
    default:
      return "";
  }
}
