import * as path from "node:path";
import { walkFiles } from "../workspace/walk";
import { displayPath, slashed, type Workspace } from "../workspace/workspace";

/**
 * The files under `folders` that match. As in an ignore file, a glob with no slash matches at any depth, and a
 * folder's name stands for all in it. A glob may start from the folder or from the working directory.
 */
export async function* matchingFiles(
  workspace: Workspace,
  folders: string[],
  glob: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const { default: picomatch } = await import("picomatch");
  const pattern = glob ?? "**";
  const matchesFile = picomatch(pattern, { dot: true, basename: !pattern.includes("/") });
  const asFolder = pattern.replace(/\/?$/, "/").replace(/^\.\//, "");
  const matches = (name: string): boolean => matchesFile(name) || name.startsWith(asFolder);
  for (const folder of folders) {
    const prefix = folder === workspace.roots[0] ? "" : `${displayPath(workspace, folder)}/`;
    for await (const file of walkFiles(folder)) {
      signal.throwIfAborted();
      const name = slashed(file.slice(folder.length)).replace(/^\//, "");
      const names = path.isAbsolute(pattern) ? [slashed(file)] : prefix ? [name, prefix + name] : [name];
      if (names.some(matches)) yield file;
    }
  }
}
