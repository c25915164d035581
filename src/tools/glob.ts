import * as path from "node:path";
import { walkFiles } from "../workspace/walk";
import { slashed } from "../workspace/workspace";

/** The files under `folders` that match. As in an ignore file, a glob with no slash matches at any depth. */
export async function* matchingFiles(
  folders: string[],
  glob: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const { default: picomatch } = await import("picomatch");
  const pattern = glob ?? "**";
  const matches = picomatch(pattern, { dot: true, basename: !pattern.includes("/") });
  for (const folder of folders) {
    for await (const file of walkFiles(folder)) {
      signal.throwIfAborted();
      if (matches(slashed(path.isAbsolute(pattern) ? file : path.relative(folder, file)))) yield file;
    }
  }
}
