import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { Icon } from "../../parts/icon";
import type { Draft } from "../protocol";
import type { Row } from "../rows";
import { CallCard } from "./call-card";
import { Fold } from "./fold";
import { TaskEnd } from "./task-end";
import { Turn } from "./turn";
import { UndoNote } from "./undo-note";
import { UserMessage } from "./user-message";

export interface RowProps {
  row: Row;
  /** Set for the turn that is streaming. */
  draft?: Draft;
  canGoOn: boolean;
  busy: boolean;
}

export function RowView({ row, draft, canGoOn, busy }: RowProps): VNode {
  switch (row.kind) {
    case "user":
      return <UserMessage row={row} busy={busy} />;
    case "turn":
      return <Turn row={row} draft={draft} />;
    case "call":
      return <CallCard row={row} isLive={busy} />;
    case "undo":
      return <UndoNote event={row.event} busy={busy} />;
    case "compaction":
      return <Compaction row={row} />;
    case "note":
      return <div class="note muted">{row.text}</div>;
    case "end":
      return <TaskEnd row={row} canGoOn={canGoOn} />;
  }
}

function Compaction({ row }: { row: Extract<Row, { kind: "compaction" }> }): VNode {
  const summary = (
    <>
      <Icon name="fold" />
      <span>{row.text}</span>
    </>
  );
  return (
    <Fold row={row} class="compaction" summary={summary}>
      {(details) =>
        details && (
          <pre class="output" tabIndex={0}>
            {details.text ?? t("Old results gave way to stubs, so no summary was needed.")}
          </pre>
        )
      }
    </Fold>
  );
}

/** A row that shows nothing, on which the keys must not stop. */
export function isBlank(row: Row): boolean {
  if (row.kind === "undo") return row.event.type === "review" && row.event.action === "keep";
  return row.kind === "end" && row.reason === "done" && row.open.length === 0;
}

/** What a screen reader calls the row, before it reads it. */
export function labelOf({ kind }: Row): string {
  return kind === "user"
    ? t("You")
    : kind === "turn"
      ? "Tally"
      : kind === "call"
        ? t("Tool call")
        : t("Note");
}
