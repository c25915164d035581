import * as vscode from "vscode";
import { SetupError } from "../../models/endpoint";
import { DEFAULT_SKILL_SETTINGS, type SkillSettings } from "../../skills/settings";

/** Apart from the other settings, whose schemas are too slow to load at activation. Only the user's own values count. */
export function readSkillSettings(): SkillSettings {
  return { folders: readList("folders"), disabled: readList("disabled") };
}

function readList(name: keyof SkillSettings): string[] {
  const given = vscode.workspace.getConfiguration("tally.skills").inspect(name)?.globalValue;
  const value = given ?? DEFAULT_SKILL_SETTINGS[name];
  if (Array.isArray(value) && value.every((each) => typeof each === "string")) return value;
  throw new SetupError(
    vscode.l10n.t("The setting tally.skills.{0} is not valid: expected a list of strings.", name),
  );
}
