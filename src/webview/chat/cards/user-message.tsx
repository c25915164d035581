import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { t } from "../../../text/l10n";
import { formatDuration } from "../../../text/time";
import { IconButton } from "../../parts/icon";
import { Chips } from "../composer/chips";
import { post } from "../host";
import { InRecording } from "../recording";
import type { UserRow } from "../user-row";
import { PinButton } from "./pin";
import "./user-message.css";

export function UserMessage({ row, busy }: { row: UserRow; busy: boolean }): VNode {
  const { seq, isSteer } = row;
  if (useContext(InRecording)) return <div class="user">{row.text}</div>;
  return (
    <div class="user">
      {row.text}
      <Chips chips={row.chips ?? []} />
      <span class="user-actions">
        {row.text && <PinButton seq={seq} pinned={row.pinned} />}
        {!isSteer && (
          <>
            <IconButton
              icon="edit"
              label={t("Edit and run again")}
              title={busy ? t("Stop the task to edit") : t("Edit and run again")}
              disabled={busy}
              onClick={() => post({ type: "editMessage", seq })}
            />
            <IconButton
              icon="discard"
              label={t("Rewind to here")}
              title={busy ? t("Stop the task to rewind") : t("Rewind to before this message…")}
              disabled={busy}
              onClick={() => post({ type: "rewind", to: seq })}
            />
          </>
        )}
      </span>
      {isSteer && <div class="user-note">{t("Sent during the task")}</div>}
      {row.plansFirst && <div class="user-note">{t("Sent in plan mode")}</div>}
      {row.pinned && <div class="pin-state muted">{t("Pinned for this chat")}</div>}
      {row.timeBudgetMs && <div class="muted">{t("Time budget: {0}", formatDuration(row.timeBudgetMs))}</div>}
    </div>
  );
}
