import * as path from "node:path";
import * as vscode from "vscode";
import { clip, oneLine } from "../../text/clip";
import { tCount } from "../../text/l10n";
import { visible } from "../../text/quote";
import { restoreTags } from "../../text/tags";
import type { CallName } from "../../transcript/tool-traits";
import type { Change } from "../../undo/changes";
import type { LineCounts } from "../../undo/merge";
import { describeConcerns } from "../../undo/preview";
import { plainLabel } from "../plain-text";

export interface ChangeItem extends vscode.TreeItem {
  file: string;
  /** Of the agent's change. */
  counts: LineCounts;
  /** The file that it was moved from, for which this item stands too. */
  standsFor?: string;
  isRemoved: boolean;
}

const MAX_CALLS_SHOWN = 5;
const MAX_COMMAND_SHOWN = 100;

function nameOf({ tool, subject = "" }: CallName): string {
  return tool ?? clip(oneLine(restoreTags(subject)), MAX_COMMAND_SHOWN);
}

export function itemOf(change: Change, uri: vscode.Uri, command: vscode.Command): ChangeItem {
  const { file, path: name, revert, calls, movedFrom } = change;
  const plan = "blocked" in revert ? undefined : revert;
  // The plan counts the lines of the revert, which removes what the agent added.
  const { removed: added = 0, added: removed = 0 } = (!movedFrom && plan?.counts) || {};
  const counts = { added, removed };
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
  const summary = plan && [kind, !movedFrom && lines].filter(Boolean).join(", ");
  const causes = calls.slice(-MAX_CALLS_SHOWN).map((call) => vscode.l10n.t("by {0}", nameOf(call)));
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
    standsFor: movedFrom?.file,
    isRemoved: !!plan && !plan.current,
    label: plainLabel(path.basename(file)),
    description: [
      plan &&
        [counts.added + counts.removed > 0 && amounts, kind && plainLabel(kind)].filter(Boolean).join(" "),
      folder !== "." && plainLabel(folder),
      last && plainLabel(nameOf(last)),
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
  if (!revert.target)
    return movedFrom ? vscode.l10n.t("moved from {0}", movedFrom.path) : vscode.l10n.t("new");
  if (!revert.current) return vscode.l10n.t("removed");
  return revert.mode === undefined ? undefined : vscode.l10n.t("mode changed");
}
