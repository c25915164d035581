import { APPROVAL_MODES, type ApprovalMode } from "../../permissions/decide";
import { configuredApproval, saveSettings } from "../settings";
import { marked, pickFrom } from "./quick-pick";

const MEANINGS: Record<ApprovalMode, string> = {
  "read-only": "No file is written. Commands ask, unless they only read.",
  ask: "Edits ask. Commands ask, unless they only read.",
  edits: "Ordinary edits in the workspace go ahead. Commands ask, unless they only read.",
  all: "Edits and commands go ahead, and a command can do whatever you can.",
};

/** False if the list was dismissed. */
export async function pickApprovalMode(): Promise<boolean> {
  const inUse = configuredApproval();
  const picked = await pickFrom(
    { title: "Approval mode", placeholder: "It applies at once, in every window" },
    APPROVAL_MODES.map((mode) => ({
      mode,
      ...marked(mode, mode === inUse),
      detail: `$(blank) ${MEANINGS[mode]}`,
    })),
  );
  if (picked) await saveSettings({ approvalMode: picked.mode });
  return picked !== undefined;
}
