import type { VNode } from "preact";
import { plural } from "../../text/plural";
import { visible } from "../../text/visible";
import type { EventOf } from "../../transcript/events";
import { editor } from "../parts/host";
import { Icon } from "../parts/icon";
import type { FromRewind } from "./rewind-protocol";
import "./rewind.css";

type UndoEvent = EventOf<"rewind" | "review">;

const sending = (message: FromRewind) => (): void => editor.postMessage(message);

export function RewindButton({ seq, busy }: { seq: number; busy: boolean }): VNode {
  return (
    <button
      class="quiet"
      aria-label="Rewind to here"
      title={busy ? "Stop the task to rewind" : "Rewind to before this message…"}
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
            {event.kind === "undo" ? "Redo" : "Undo"}
          </button>
        )}
        {isRewind && !event.kind && (
          <button
            class="link"
            title="Put the rewound message in the box"
            onClick={sending({ type: "reuseMessage", seq: event.to })}
          >
            Reuse message
          </button>
        )}
      </div>
      {event.left?.map(({ path, why }) => (
        <div class="undo-left">
          <Icon name="warning" tone="warning" />
          <span>{visible(`${path} was not restored: ${why.replace(/\.$/, "")}.`)}</span>
        </div>
      ))}
    </div>
  );
}

function summaryOf(event: UndoEvent): string {
  const [first = "no file", ...more] = event.paths ?? [];
  const files = more.length > 0 ? plural(more.length + 1, "file") : visible(first);
  if (event.type === "rewind") {
    const what = event.kind ? { undo: "Undid the rewind", redo: "Rewound again" }[event.kind] : "Rewound";
    return event.paths?.length ? `${what}, restoring ${files}.` : `${what}.`;
  }
  if (event.interrupted) return `Tally was interrupted after restoring ${files}.`;
  return event.kind !== "undo" ? `Reverted ${files}.` : `Undid the revert of ${files}.`;
}
