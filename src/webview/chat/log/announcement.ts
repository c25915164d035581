import { receiptAsText } from "../../../block/receipt-text";
import { t } from "../../../text/l10n";
import { parseBlocks } from "../../parts/markdown-blocks";
import type { Row } from "../rows";

/**
 * What a screen reader is told of the task that ended at `index`. As in the editor's own views, whole texts are
 * given only while the editor is in screen reader mode.
 */
export function announcement(rows: Row[], index: number, isScreenReaderMode: boolean): string {
  const end = rows[index];
  if (end?.kind !== "end") return "";
  const isDone = end.reason === "done";
  const headline = isDone ? t("Tally has replied.") : t("The task ended early.");
  if (!isScreenReaderMode) return headline;
  const turn = rows.slice(0, index).findLast((row) => row.kind === "turn");
  const receipt = end.receipt && receiptAsText(end.receipt);
  return [headline, isDone ? withoutMarkup(turn?.text ?? "") : end.message, receipt]
    .filter(Boolean)
    .join("\n");
}

function withoutMarkup(markdown: string): string {
  return parseBlocks(markdown)
    .flat()
    .map(({ children, content }) =>
      children
        ? children.map((part) => (part.tag === "br" ? " " : part.content)).join("")
        : content.trimEnd(),
    )
    .filter(Boolean)
    .join("\n");
}
