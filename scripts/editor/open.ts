import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { writeVsix } from "../extension";
import type { RunningProcess } from "../system/processes";
import { folderUrl, startCodeServer } from "./code-server";
import { canUseDesktop, downloadDesktop, findInstalledDesktop, startDesktop } from "./desktop";
import type { Profile } from "./profile";

export interface OpenEditor extends RunningProcess {
  followsSettingsFile: boolean;
}

/** Opens `folder` with the built extension in the best editor to be had, and says where it is. */
export async function openEditor(profile: Profile, folder: string, trusted: boolean): Promise<OpenEditor> {
  const desktop = canUseDesktop() && ((await findInstalledDesktop(profile)) ?? (await downloadDesktop()));
  if (desktop) {
    console.log(
      `Opening ${desktop.name} with a profile of its own. Close its window or press Ctrl+C to end.`,
    );
    const args = [...(trusted ? ["--disable-workspace-trust"] : []), folder];
    return { ...startDesktop(desktop, profile, args, process.env), followsSettingsFile: true };
  }

  const vsix = join(profile.folder, "tally.vsix");
  await writeVsix(vsix);
  console.log("Starting code-server, which is VS Code in a browser.");
  const password = randomBytes(12).toString("hex");
  const server = await startCodeServer({
    profile,
    vsix,
    password,
    env: process.env,
    trustEveryFolder: trusted,
  });
  console.log(`\n  Open:     ${folderUrl(server, folder)}\n  Password: ${password}\n`);
  console.log(
    "Click the Tally icon in the activity bar, and the chat opens on the right. Press Ctrl+C here to end.",
  );
  return { ...server, followsSettingsFile: false };
}
