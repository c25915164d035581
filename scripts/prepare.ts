import { lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";
import manifest from "../package.json";
import { buildExtension } from "./extension";
import { PROJECT_ROOT } from "./system/paths";

/** npm runs this before it packs a clone, which includes installing from a git URL. */
export async function main(): Promise<number> {
  await buildExtension();
  undoLinkToTemporaryClone();
  return 0;
}

/**
 * To prepare a git URL, npm runs `npm install` in a temporary clone. Before npm 12 that inherits `--global`, so it
 * links the clone in where the package is about to be unpacked, and the command vanishes with the clone.
 */
function undoLinkToTemporaryClone(): void {
  const { npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: isInnerInstall } = process.env;
  if (!prefix || isInnerInstall || !basename(PROJECT_ROOT).startsWith("git-clone")) return;
  const installed = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", manifest.name);
  if (!lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  if (realpathSync(installed) !== PROJECT_ROOT) return;
  unlinkSync(installed);
  mkdirSync(installed);
}
