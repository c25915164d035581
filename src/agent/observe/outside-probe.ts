import { readFileSync, statSync } from "node:fs";
import * as path from "node:path";
import { setImmediate as yieldToEvents } from "node:timers/promises";
import type { ChatFacts } from "../../facts/facts";
import { shortHash } from "../../text/hash";
import { readContent } from "../../workspace/content";
import { MAX_FILE_BYTES } from "../../workspace/files";
import type { Workspace } from "../../workspace/workspace";
import type { Probe } from "./observer";

const MAX_WATCHED = 1000;
/** A file that changed this shortly before it was hashed could change again within one tick of its clock. */
const SETTLED_MS = 50;
/** A blocking `stat` costs a fifth of the other kind. On a slow disk, timers and Stop still get a turn this often. */
const SLICE_MS = 10;

/** Finds the files whose content is neither what the model saw nor what it made of that, on disk or through unsaved typing. */
export function outsideProbe(workspace: Workspace, facts: ChatFacts): Probe {
  const hashes = new Map<string, { ino: number; size: number; ctimeMs: number; hash: string }>();

  function hashOnDisk(file: string): string | undefined {
    try {
      const stats = statSync(file);
      const { ino, size, ctimeMs } = stats;
      if (!stats.isFile() || size > MAX_FILE_BYTES) return undefined;
      const known = hashes.get(file);
      if (known?.ino === ino && known.size === size && known.ctimeMs === ctimeMs) return known.hash;
      const isSettled = Date.now() - ctimeMs > SETTLED_MS;
      const hash = shortHash(readFileSync(file));
      if (isSettled) hashes.set(file, { ino, size, ctimeMs, hash });
      return hash;
    } catch {
      return undefined;
    }
  }

  return {
    name: "outside",
    staysTrue: () => false,
    async read() {
      const [root] = workspace.roots;
      const unsaved = workspace.editor?.unsaved() ?? [];
      const paths: string[] = [];
      let sliceEnd = Date.now() + SLICE_MS;
      for (const seen of [...facts.files.seen.values()].slice(-MAX_WATCHED)) {
        if (Date.now() > sliceEnd) sliceEnd = await yieldToEvents().then(() => Date.now() + SLICE_MS);
        const file = path.resolve(root, seen.path);
        const hash = unsaved.includes(file)
          ? await readContent(workspace, file).then(
              (bytes) => shortHash(bytes ?? ""),
              () => undefined,
            )
          : hashOnDisk(file);
        if (![seen.hash, facts.files.ownVersions.get(seen.path)].includes(hash ?? "")) paths.push(seen.path);
      }
      return { kind: "outside", paths };
    },
  };
}
