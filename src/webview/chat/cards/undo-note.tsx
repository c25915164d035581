import type { VNode } from "preact";
import { t, tCount } from "../../../text/l10n";
import { visible } from "../../../text/quote";
import { Icon } from "../../parts/icon";
import { post } from "../host";
import type { FromChat } from "../protocol";
import type { UndoRow } from "../undo-row";
import "./undo-note.css";

export function UndoNote({ row, busy }: { row: UndoRow; busy: boolean }): VNode {
  const { event, undoable, left } = row;
  const isRewind = event.type === "rewind";
  const undo: FromChat = isRewind
    ? { type: "rewind", to: event.seq }
    : { type: "undoRevert", review: event.seq };
  return (
    <div class="undo-note">
      <div class="undo-head">
        <span class="muted" title={event.paths?.map(visible).join("\n")}>
          {summaryOf(event)}
        </span>
        {(isRewind || undoable.length > 0) && (
          <button class="link" disabled={busy} onClick={() => post(undo)}>
            {event.kind === "undo" ? t("Redo") : t("Undo")}
          </button>
        )}
        {isRewind && !event.kind && (
          <button
            class="link"
            title={t("Put the rewound message in the box")}
            onClick={() => post({ type: "reuseMessage", seq: event.to })}
          >
            {t("Reuse message")}
          </button>
        )}
      </div>
      {left.map(({ path, why }) => (
        <div class="undo-left">
          <Icon name="warning" tone="warning" />
          <span>{visible(t("{0} was not restored: {1}.", path, why.replace(/\.$/, "")))}</span>
        </div>
      ))}
    </div>
  );
}

function summaryOf(event: UndoRow["event"]): string {
  const [first = t("no file"), ...more] = event.paths ?? [];
  const files = more.length > 0 ? tCount(more.length + 1, "{0} file", "{0} files") : visible(first);
  if (event.type === "rewind") {
    const hasFiles = !!event.paths?.length;
    if (event.kind === "undo")
      return hasFiles ? t("Undid the rewind, restoring {0}.", files) : t("Undid the rewind.");
    if (event.kind === "redo")
      return hasFiles ? t("Rewound again, restoring {0}.", files) : t("Rewound again.");
    return hasFiles ? t("Rewound, restoring {0}.", files) : t("Rewound.");
  }
  if (event.interrupted) return t("Tally was interrupted after restoring {0}.", files);
  if (event.hunk) return t("Reverted a hunk of {0}.", files);
  return event.kind !== "undo" ? t("Reverted {0}.", files) : t("Undid the revert of {0}.", files);
}
