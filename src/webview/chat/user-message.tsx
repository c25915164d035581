import type { VNode } from "preact";
import { formatDuration } from "../../text/time";
import { Icon } from "../parts/icon";
import { Chips } from "./composer-chips";
import { tell } from "./composer-post";
import { PinButton } from "./pin";
import { RewindButton } from "./rewind";
import "./user-message.css";
import type { UserRow } from "./user-row";

export function UserMessage({ row, busy }: { row: UserRow; busy: boolean }): VNode {
  const { seq, isSteer } = row;
  return (
    <div class="user">
      {row.text}
      <Chips chips={row.chips ?? []} />
      <span class="user-actions">
        {row.text && <PinButton seq={seq} pinned={row.pinned} />}
        {!isSteer && (
          <>
            <button
              class="quiet"
              aria-label="Edit and run again"
              title={busy ? "Stop the task to edit" : "Edit and run again"}
              disabled={busy}
              onClick={() => tell({ type: "editMessage", seq })}
            >
              <Icon name="edit" />
            </button>
            <RewindButton seq={seq} busy={busy} />
          </>
        )}
      </span>
      {isSteer && <div class="user-note">Sent during the task</div>}
      {row.pinned && <div class="pin-state muted">Pinned for this chat</div>}
      {row.timeBudgetMs && <div class="muted">Time budget: {formatDuration(row.timeBudgetMs)}</div>}
    </div>
  );
}
