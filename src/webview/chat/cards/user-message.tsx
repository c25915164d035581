import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { formatDuration } from "../../../text/time";
import { Icon } from "../../parts/icon";
import { tell } from "../composer-post";
import { Chips } from "../composer/chips";
import type { UserRow } from "../user-row";
import { PinButton } from "./pin";
import { RewindButton } from "./undo-note";
import "./user-message.css";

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
              aria-label={t("Edit and run again")}
              title={busy ? t("Stop the task to edit") : t("Edit and run again")}
              disabled={busy}
              onClick={() => tell({ type: "editMessage", seq })}
            >
              <Icon name="edit" />
            </button>
            <RewindButton seq={seq} busy={busy} />
          </>
        )}
      </span>
      {isSteer && <div class="user-note">{t("Sent during the task")}</div>}
      {row.pinned && <div class="pin-state muted">{t("Pinned for this chat")}</div>}
      {row.timeBudgetMs && <div class="muted">{t("Time budget: {0}", formatDuration(row.timeBudgetMs))}</div>}
    </div>
  );
}
