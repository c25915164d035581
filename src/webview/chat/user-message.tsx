import type { VNode } from "preact";
import { formatDuration } from "../../text/time";
import { PinButton } from "./pin";
import { RewindButton } from "./rewind";
import "./user-message.css";
import type { UserRow } from "./user-row";

export function UserMessage({ row, busy }: { row: UserRow; busy: boolean }): VNode {
  return (
    <div class="user">
      {row.text}
      <span class="user-actions">
        <PinButton seq={row.seq} pinned={row.pinned} />
        <RewindButton seq={row.seq} busy={busy} />
      </span>
      {row.pinned && <div class="pin-state muted">Pinned for this chat</div>}
      {row.timeBudgetMs && <div class="muted">Time budget: {formatDuration(row.timeBudgetMs)}</div>}
    </div>
  );
}
