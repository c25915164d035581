import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { readable } from "../../../text/quote";
import { Banner } from "../../parts/banner";
import { Icon } from "../../parts/icon";
import type { Draft } from "../protocol";
import { withFileLinks } from "../reply/file-link";
import type { Row } from "../rows";
import { CallCard } from "./call-card";
import { Fold } from "./fold";
import { SubagentCard } from "./subagent-card";
import { PastEnd, TaskEnd } from "./task-end";
import { Turn } from "./turn";
import { UndoNote } from "./undo-note";
import { UserMessage } from "./user-message";

const RULES_FILE = ".tally/status.yaml";

export interface RowProps {
  row: Row;
  /** Set for the turn that is streaming. */
  draft?: Draft;
  /** No later task has begun, and no rewind has been made since. */
  isLatest: boolean;
  busy: boolean;
}

export function RowView({ row, draft, isLatest, busy }: RowProps): VNode {
  switch (row.kind) {
    case "user":
      return <UserMessage row={row} busy={busy} />;
    case "turn":
      return <Turn row={row} draft={draft} />;
    case "call":
      return row.subagent ? (
        <SubagentCard row={row} subagent={row.subagent} isLive={busy} />
      ) : (
        <CallCard row={row} isLive={busy} />
      );
    case "undo":
      return <UndoNote row={row} busy={busy} />;
    case "compaction":
      return <Compaction row={row} />;
    case "rules":
      return <BrokenRules row={row} />;
    case "note":
      return <div class="note muted">{row.text}</div>;
    case "end":
      return isLatest ? <TaskEnd row={row} canGoOn={!busy} /> : <PastEnd row={row} />;
  }
}

function BrokenRules({ row: { problem } }: { row: Extract<Row, { kind: "rules" }> }): VNode {
  return (
    <div class="end">
      {problem && (
        <Banner tone="warning" isSilent>
          <span>
            {withFileLinks(`${RULES_FILE}:${problem.line}`)} {readable(problem.message)}
          </span>
          <span>{t("Until this is fixed, calls that it may limit need your approval.")}</span>
        </Banner>
      )}
    </div>
  );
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
  if (row.kind === "rules") return !row.problem;
  if (row.kind === "undo") return row.event.type === "review" && row.event.action === "keep";
  return row.kind === "end" && row.reason === "done" && row.open.length === 0 && !row.receipt;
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
