import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

export type Settings = Record<string, unknown>;

/** An editor's settings and extensions, kept apart from the user's own. */
export interface Profile {
  folder: string;
  userDataDir: string;
  extensionsDir: string;
  settingsFile: string;
}

const QUIET_EDITOR: Settings = {
  // The web default saves dirty buffers by itself, unlike the desktop.
  "files.autoSave": "off",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "telemetry.telemetryLevel": "off",
  "typescript.disableAutomaticTypeAcquisition": true,
  "chat.disableAIFeatures": true,
  "json.schemaDownload.enable": false,
  "npm.fetchOnlinePackageInfo": false,
  "extensions.autoCheckUpdates": false,
  "remote.autoForwardPorts": false,
};

export function createProfile(folder: string, settings: Settings = {}): Profile {
  const userDataDir = join(folder, "data");
  const profile = {
    folder,
    userDataDir,
    extensionsDir: join(folder, "extensions"),
    settingsFile: join(userDataDir, "User", "settings.json"),
  };
  mkdirSync(profile.extensionsDir, { recursive: true });
  mkdirSync(dirname(profile.settingsFile), { recursive: true });
  writeSettings(profile, { ...QUIET_EDITOR, ...settings });
  return profile;
}

/** Installs the unpacked extension in `folder`. The editor finds it only when it first starts on the profile. */
export function addExtension(profile: Profile, folder: string): void {
  cpSync(folder, join(profile.extensionsDir, basename(folder)), { recursive: true });
}

export function readSettings(profile: Profile): Settings {
  return JSON.parse(readFileSync(profile.settingsFile, "utf8")) as Settings;
}

/** Desktop VS Code follows the file; code-server reads it only when its page loads. */
export function updateSettings(profile: Profile, changes: Settings): void {
  writeSettings(profile, { ...readSettings(profile), ...changes });
}

export function profileArguments(profile: Profile): string[] {
  return ["--user-data-dir", profile.userDataDir, "--extensions-dir", profile.extensionsDir];
}

function writeSettings(profile: Profile, settings: Settings): void {
  writeFileSync(profile.settingsFile, JSON.stringify(settings, null, 2) + "\n");
}
