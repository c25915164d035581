import { realpath, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { rootOf, type Workspace } from "./workspace";

/** The file that `given` names, from the first root that has it. Nothing outside the roots is found. */
export async function fileInRoots(workspace: Workspace, given: string): Promise<string | undefined> {
  for (const root of workspace.roots) {
    const file = resolve(root, given);
    // Checked before the disk is asked: on Windows, merely looking at a network path signs in to its server.
    if (!rootOf(workspace, file)) continue;
    const real = await realpath(file).catch(() => undefined);
    if (real && rootOf(workspace, real) && (await stat(real).catch(() => undefined))?.isFile()) return file;
  }
  return undefined;
}
