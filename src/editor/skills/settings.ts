import * as vscode from "vscode";
import { SetupError } from "../../models/endpoint";
import { DEFAULT_SKILL_SETTINGS, type SkillSettings } from "../../skills/settings";

/** Not read with the other settings, whose schemas are too slow to load at activation. A workspace cannot set these. */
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

let writing: Promise<void> = Promise.resolve();

export function setDisabled(name: string, isDisabled: boolean): Promise<void> {
  async function write(): Promise<void> {
    const names = [
      ...readSkillSettings().disabled.filter((each) => each !== name),
      ...(isDisabled ? [name] : []),
    ];
    await vscode.workspace
      .getConfiguration("tally")
      .update("skills.disabled", names.length > 0 ? names : undefined, vscode.ConfigurationTarget.Global);
  }
  // A second click must read the list that the first one wrote.
  return (writing = writing.then(write, write));
}
