import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const PROJECT_ROOT = resolve(__dirname, "..", "..");

/** Editors and models are large, so every clone of one user shares them. */
export function cacheFolder(): string {
  const { TALLY_CACHE_DIR, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (TALLY_CACHE_DIR) return resolve(TALLY_CACHE_DIR);
  if (process.platform === "win32" && LOCALAPPDATA) return join(LOCALAPPDATA, "tally-dev");
  if (process.platform === "darwin") return join(homedir(), "Library", "Caches", "tally-dev");
  return join(XDG_CACHE_HOME || join(homedir(), ".cache"), "tally-dev");
}

export function makeScratchFolder(purpose: string): string {
  return realpathSync(mkdtempSync(join(tmpdir(), `tally-${purpose}-`)));
}

export function removeFolder(folder: string): void {
  // A process that has just been ended can still be closing files in there.
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
