import * as path from "node:path";
import * as vscode from "vscode";
import { tCount } from "../../text/l10n";
import { visible } from "../../text/quote";
import type { Change } from "../../undo/changes";
import type { LineCounts } from "../../undo/merge";
import { describeCall, describeConcerns } from "../../undo/preview";
import { plainLabel } from "../plain-text";

export interface ChangeItem extends vscode.TreeItem {
  file: string;
  /** Of the agent's change. */
  counts: LineCounts;
}

const MAX_CALLS_SHOWN = 5;

export function itemOf(change: Change, uri: vscode.Uri, command: vscode.Command): ChangeItem {
  const { file, path: name, revert, calls } = change;
  const plan = "blocked" in revert ? undefined : revert;
  const counts = { added: plan?.counts.removed ?? 0, removed: plan?.counts.added ?? 0 };
  const kind = kindOf(change);
  const warning =
    "blocked" in revert
      ? vscode.l10n.t("Cannot be reverted: {0}.", revert.blocked)
      : revert.concerns.length > 0 && vscode.l10n.t("Reverting asks first: {0}.", describeConcerns(revert));
  const folder = path.dirname(name);
  const lines = tCount(
    counts.added,
    "{0} line added, {1} removed",
    "{0} lines added, {1} removed",
    counts.removed,
  );
  const summary = plan && [kind, lines].filter(Boolean).join(", ");
  const causes = calls
    .slice(-MAX_CALLS_SHOWN)
    .map((call) => vscode.l10n.t("by {0}", describeCall(call, 200)));
  const last = calls.at(-1);
  const amounts = !plan?.target
    ? `+${counts.added}`
    : plan.current
      ? `+${counts.added} −${counts.removed}`
      : `−${counts.removed}`;
  const details = [name, summary, ...causes, warning].flatMap((text) => (text ? visible(text) : []));
  return {
    id: file,
    file,
    counts,
    label: plainLabel(path.basename(file)),
    description: [
      plan &&
        [!change.movedFrom && counts.added + counts.removed > 0 && amounts, kind && plainLabel(kind)]
          .filter(Boolean)
          .join(" "),
      folder !== "." && plainLabel(folder),
      last && plainLabel(describeCall(last)),
    ]
      .filter(Boolean)
      .join(" · "),
    tooltip: details.join("\n"),
    accessibilityInformation: { label: details.join(", ") },
    resourceUri: uri,
    iconPath: warning
      ? new vscode.ThemeIcon("warning", new vscode.ThemeColor("list.warningForeground"))
      : vscode.ThemeIcon.File,
    contextValue: "change",
    command,
  };
}

/** Nothing for a file whose lines alone have changed. */
function kindOf({ revert, movedFrom }: Change): string | undefined {
  if ("blocked" in revert) return undefined;
  if (!revert.target) return movedFrom ? vscode.l10n.t("moved from {0}", movedFrom) : vscode.l10n.t("new");
  if (!revert.current) return vscode.l10n.t("removed");
  return revert.mode === undefined ? undefined : vscode.l10n.t("mode changed");
}
