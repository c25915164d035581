import type { VNode } from "preact";
import { t, tCount } from "../../../text/l10n";
import { visible } from "../../../text/visible";
import type { EventOf } from "../../../transcript/events";
import { editor } from "../../parts/host";
import { Icon } from "../../parts/icon";
import type { FromRewind } from "../rewind-protocol";
import "./undo-note.css";

type UndoEvent = EventOf<"rewind" | "review">;

const sending = (message: FromRewind) => (): void => editor.postMessage(message);

export function RewindButton({ seq, busy }: { seq: number; busy: boolean }): VNode {
  return (
    <button
      class="quiet"
      aria-label={t("Rewind to here")}
      title={busy ? t("Stop the task to rewind") : t("Rewind to before this message…")}
      disabled={busy}
      onClick={sending({ type: "rewind", to: seq })}
    >
      <Icon name="discard" />
    </button>
  );
}

export function UndoNote({ event, busy }: { event: UndoEvent; busy: boolean }): VNode | null {
  if (event.type === "review" && event.action === "keep") return null;
  const isRewind = event.type === "rewind";
  const undo: FromRewind = isRewind
    ? { type: "rewind", to: event.seq }
    : { type: "undoRevert", review: event.seq };
  return (
    <div class="undo-note">
      <div class="undo-head">
        <span class="muted" title={event.paths?.map(visible).join("\n")}>
          {summaryOf(event)}
        </span>
        {(isRewind || event.paths.length > 0) && (
          <button class="link" disabled={busy} onClick={sending(undo)}>
            {event.kind === "undo" ? t("Redo") : t("Undo")}
          </button>
        )}
        {isRewind && !event.kind && (
          <button
            class="link"
            title={t("Put the rewound message in the box")}
            onClick={sending({ type: "reuseMessage", seq: event.to })}
          >
            {t("Reuse message")}
          </button>
        )}
      </div>
      {event.left?.map(({ path, why }) => (
        <div class="undo-left">
          <Icon name="warning" tone="warning" />
          <span>{visible(t("{0} was not restored: {1}.", path, why.replace(/\.$/, "")))}</span>
        </div>
      ))}
    </div>
  );
}

function summaryOf(event: UndoEvent): string {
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
  return event.kind !== "undo" ? t("Reverted {0}.", files) : t("Undid the revert of {0}.", files);
}
