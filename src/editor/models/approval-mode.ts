import { APPROVAL_MODES, type ApprovalMode } from "../../permissions/decide";
import { t } from "../../text/l10n";
import { configuredApproval, saveSettings } from "../settings";
import { marked, pickFrom } from "./quick-pick";

export const MODE_NAMES: Record<ApprovalMode, string> = {
  "read-only": t("read-only"),
  ask: t("ask"),
  edits: t("edits"),
  auto: t("auto"),
  all: t("all"),
};

const MEANINGS: Record<ApprovalMode, string> = {
  "read-only": t("No file is written. Commands ask, unless they only read."),
  ask: t("Edits ask. Commands ask, unless they only read."),
  edits: t("Ordinary edits in the workspace go ahead. Commands ask, unless they only read."),
  auto: t("Edits go ahead, and so do commands, inside a sandbox. What undo cannot bring back asks."),
  all: t("Edits and commands go ahead, and a command can do whatever you can."),
};

export async function pickApprovalMode(): Promise<void> {
  const inUse = configuredApproval();
  const picked = await pickFrom(
    { title: t("Approval mode"), placeholder: t("It applies at once, in every window") },
    APPROVAL_MODES.map((mode) => ({
      mode,
      ...marked(MODE_NAMES[mode], mode === inUse),
      detail: `$(blank) ${MEANINGS[mode]}`,
    })),
  );
  if (picked) await saveSettings({ approvalMode: picked.mode });
}

export function useAutoMode(): Promise<void> {
  return saveSettings({ approvalMode: "auto" });
}
