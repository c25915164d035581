import * as vscode from "vscode";
import { APPROVAL_MODES, type ApprovalMode } from "../../permissions/decide";
import { t } from "../../text/l10n";
import { plainText } from "../plain-text";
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

/** Also tells the user whether there is a sandbox here. */
export async function switchToAuto(): Promise<void> {
  await useAutoMode();
  const problem = await (await import("../../sandbox/probe")).whyNoSandbox();
  void (problem
    ? vscode.window.showWarningMessage(
        t(
          "The mode is now auto, but there is no sandbox here, so commands still ask. {0}",
          plainText(problem),
        ),
      )
    : vscode.window.showInformationMessage(t("Edits now go ahead, and commands run inside a sandbox.")));
}
