import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import manifest from "../../package.json";
import { withoutVariables } from "../system/environment";
import { reasonOf } from "../system/errors";
import { cacheFolder, PROJECT_ROOT } from "../system/paths";
import { runProcess, startProcess, type RunningProcess } from "../system/processes";
import { findProgram, programFromVariable } from "../system/programs";
import { profileArguments, type Profile } from "./profile";

// The release that code-server is built on, so that the host suite meets one API in both.
const DOWNLOADED_VERSION = "1.114.0";
const MAC_COMMAND = "/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code";
// In a remote terminal or under WSL, `code` only forwards to an editor on another system.
const FORWARDING_COMMAND = /[\\/]remote-cli[\\/]|^\/mnt\/[a-z]\//;
// Set in VS Code's own terminals, where they would turn the new editor into plain Node or a client.
const PARENT_EDITOR_VARIABLE = /^(VSCODE_|ELECTRON_)/;

export interface Desktop {
  name: string;
  program: string;
  args: string[];
}

export function canUseDesktop(): boolean {
  const { TALLY_EDITOR, DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env;
  if (TALLY_EDITOR) return TALLY_EDITOR !== "code-server";
  return process.platform === "linux" ? Boolean(DISPLAY || WAYLAND_DISPLAY) : !SSH_CONNECTION;
}

/** The user's own VS Code, if it can run the extension. */
export async function findInstalledDesktop(profile: Profile): Promise<Desktop | undefined> {
  const program =
    programFromVariable("TALLY_EDITOR") ?? findProgram(["code", "code-insiders"], [MAC_COMMAND]);
  if (!program || FORWARDING_COMMAND.test(program)) return undefined;
  const rootArgs = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  const oldest = manifest.engines.vscode.replace("^", "");
  try {
    const env = withoutVariables(process.env, PARENT_EDITOR_VARIABLE);
    const output = await runProcess(program, [...rootArgs, ...profileArguments(profile), "--version"], {
      env,
    });
    const version = /^\d+\.\d+\.\d+/m.exec(output)?.[0];
    if (!version) throw new Error("it did not print its version.");
    if (version.localeCompare(oldest, "en", { numeric: true }) < 0) {
      throw new Error(`it is version ${version}, and Tally needs ${oldest} or newer.`);
    }
    return { name: `your VS Code ${version}`, program, args: [...rootArgs, "--wait"] };
  } catch (error) {
    console.log(`Not using ${program}: ${reasonOf(error)}`);
    return undefined;
  }
}

export async function downloadDesktop(): Promise<Desktop | undefined> {
  try {
    const { downloadAndUnzipVSCode } = await import("@vscode/test-electron");
    const cachePath = join(cacheFolder(), "vscode");
    const expected = await downloadAndUnzipVSCode({ version: DOWNLOADED_VERSION, cachePath });
    // test-electron expects the macOS program under its former name, Electron.
    const program = existsSync(expected) ? expected : join(dirname(expected), "Code");
    // An unpacked build lacks the setuid helper that Chromium's sandbox needs on Linux.
    const args = process.platform === "linux" ? ["--no-sandbox"] : [];
    return { name: `VS Code ${DOWNLOADED_VERSION}`, program, args: [...args, "--disable-updates"] };
  } catch (error) {
    console.log(
      `Desktop VS Code could not be downloaded (${reasonOf(error)}), so code-server takes its place.`,
    );
    return undefined;
  }
}

/** Opens a window with this clone loaded as the extension. It has exited once the window is closed. */
export function startDesktop(
  desktop: Desktop,
  profile: Profile,
  args: string[],
  env: NodeJS.ProcessEnv,
): RunningProcess {
  const allArgs = [
    ...desktop.args,
    ...profileArguments(profile),
    "--skip-welcome",
    "--skip-release-notes",
    `--extensionDevelopmentPath=${PROJECT_ROOT}`,
    ...args,
  ];
  return startProcess(desktop.program, allArgs, {
    env: withoutVariables(env, PARENT_EDITOR_VARIABLE),
    // The `code` command starts the editor outside its own process group.
    escapedPid: () => {
      const lock = join(profile.userDataDir, "code.lock");
      return existsSync(lock) ? Number(readFileSync(lock, "utf8")) : undefined;
    },
  });
}
