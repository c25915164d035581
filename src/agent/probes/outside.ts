import { readFile, stat } from "node:fs/promises";
import * as path from "node:path";
import type { Status } from "../../status/status";
import { shortHash } from "../../text/hash";
import { readContent } from "../../workspace/content";
import { MAX_FILE_BYTES } from "../../workspace/files";
import type { Workspace } from "../../workspace/workspace";
import type { Probe } from "./probe";

const MAX_WATCHED = 1000;
/** A file that changed this shortly before it was hashed could change again within one tick of its clock. */
const SETTLED_MS = 50;

/** Finds the files whose content is no longer what the model saw, on disk or through unsaved typing. */
export function outsideProbe(workspace: Workspace, status: Status): Probe {
  const hashes = new Map<string, { stamp: string; hash: string }>();

  async function currentHash(file: string, unsaved: string[]): Promise<string | undefined> {
    if (unsaved.includes(file)) return shortHash((await readContent(workspace, file)) ?? "");
    const stats = await stat(file);
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) return undefined;
    const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    const known = hashes.get(file);
    if (known?.stamp === stamp) return known.hash;
    const isSettled = Date.now() - stats.ctimeMs > SETTLED_MS;
    const hash = shortHash(await readFile(file));
    if (isSettled) hashes.set(file, { stamp, hash });
    return hash;
  }

  return {
    name: "outside",
    staysTrue: () => false,
    async read() {
      const watched = [...status.outside.seen.values()].slice(-MAX_WATCHED);
      const unsaved = workspace.editor?.unsaved() ?? [];
      const now = await Promise.all(
        watched.map((seen) =>
          currentHash(path.resolve(workspace.roots[0], seen.path), unsaved).catch(() => undefined),
        ),
      );
      return {
        kind: "outside",
        paths: watched.filter(({ hash }, index) => hash !== (now[index] ?? "")).map((seen) => seen.path),
      };
    },
  };
}
