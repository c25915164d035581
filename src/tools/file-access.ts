import type { Stats } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import * as path from "node:path";
import { bestOf, similarity } from "../text/closest";
import { shortHash } from "../text/hash";
import { quote } from "../text/quote";
import { type DecodedText, decodeText } from "../workspace/encoding";
import { isMissing, MAX_FILE_BYTES } from "../workspace/files";
import { walkFiles } from "../workspace/walk";
import { displayPath, resolvePath, type Workspace } from "../workspace/workspace";
import { ToolError } from "./tool";

export interface Target {
  /** Absolute, through links. */
  file: string;
  /** As the model and the transcript name it. */
  path: string;
}

export interface TextFile extends DecodedText {
  hash: string;
}

const MAX_CANDIDATES = 5000;

export function targetOf(workspace: Workspace, given: string): Target {
  if (given.includes("\0")) throw new ToolError("invalid_input", "A path cannot hold a NUL character.");
  const file = resolvePath(workspace, given);
  return { file, path: displayPath(workspace, file) };
}

/** Returns nothing if there is no such file. */
export async function statFile({ file, path }: Target): Promise<Stats | undefined> {
  const stats = await stat(file).catch((error: unknown) => {
    if (!isMissing(error)) throw error;
  });
  if (!stats) return undefined;
  if (stats.isDirectory()) {
    const pattern = path === "." ? "*" : `${path}/*`;
    throw new ToolError(
      "invalid_input",
      `${quote(path)} is a folder.`,
      `List it with find_files ${quote(pattern)}.`,
    );
  }
  if (!stats.isFile()) throw new ToolError("unsupported", `${quote(path)} is a device, a pipe or a socket.`);
  return stats;
}

/** Returns nothing if there is no such file. */
export async function loadText(target: Target): Promise<TextFile | undefined> {
  const stats = await statFile(target);
  if (!stats) return undefined;
  if (stats.size > MAX_FILE_BYTES) {
    const message = `${quote(target.path)} has ${stats.size} bytes, past the limit of ${MAX_FILE_BYTES}.`;
    throw new ToolError("unsupported", message, "Read it with byte_offset, or work on it with a command.");
  }
  const bytes = await readFile(target.file);
  const decoded = await decodeText(bytes);
  if (!decoded)
    throw new ToolError("unsupported", `${quote(target.path)} is a binary file of ${bytes.length} bytes.`);
  return { ...decoded, hash: shortHash(bytes) };
}

export async function notFound(workspace: Workspace, target: Target): Promise<ToolError> {
  const candidates: string[] = [];
  for (const root of workspace.roots) {
    for await (const file of walkFiles(root))
      if (candidates.push(displayPath(workspace, file)) >= MAX_CANDIDATES) break;
  }
  const name = path.basename(target.path);
  const nearest = bestOf(
    candidates,
    (candidate) =>
      0.7 * similarity(name, path.basename(candidate)) + 0.3 * similarity(target.path, candidate),
  );
  const fix = nearest ? `The nearest path is ${quote(nearest, 300)}.` : "Look for it with find_files.";
  return new ToolError("not_found", `${quote(target.path, 300)} does not exist.`, fix);
}
