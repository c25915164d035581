import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const PROJECT_ROOT = resolve(__dirname, "..", "..");

const scratchFolders: string[] = [];

/** Editors and models are large, so every clone of one user shares them. */
export function cacheFolder(): string {
  const { TALLY_CACHE_DIR, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (TALLY_CACHE_DIR) return resolve(TALLY_CACHE_DIR);
  if (process.platform === "win32" && LOCALAPPDATA) return join(LOCALAPPDATA, "tally-dev");
  if (process.platform === "darwin") return join(homedir(), "Library", "Caches", "tally-dev");
  return join(XDG_CACHE_HOME || join(homedir(), ".cache"), "tally-dev");
}

/** A new folder that is removed when this process exits, at the latest. */
export function makeScratchFolder(purpose: string): string {
  // An editor keeps a socket in its profile, and macOS's own temporary folder takes half of such a path's limit.
  const parent = process.platform === "darwin" ? "/tmp" : tmpdir();
  // Only the native one spells out Windows' short names, as other programs do.
  const folder = realpathSync.native(mkdtempSync(join(parent, `tally-${purpose}-`)));
  if (scratchFolders.length === 0) process.on("exit", () => scratchFolders.forEach(removeFolder));
  scratchFolders.push(folder);
  return folder;
}

export function removeFolder(folder: string): void {
  // A process that has just been ended can still be closing files in there.
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

/** Where the user typed the command. npm itself moves to the project's root. */
export function startingFolder(): string {
  return process.env.INIT_CWD || process.cwd();
}
