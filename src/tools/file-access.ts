import { type Stats, statSync } from "node:fs";
import * as path from "node:path";
import { bestOf, similarity } from "../text/closest";
import { shortHash } from "../text/hash";
import { quote } from "../text/quote";
import { type Content, loadContent } from "../workspace/content";
import { type DecodedText, decodeText } from "../workspace/encoding";
import { MAX_FILE_BYTES, unlessMissing } from "../workspace/files";
import { spelledAsOnDisk } from "../workspace/look-alike";
import { walkFiles } from "../workspace/walk";
import { displayPath, resolvePath, throughLinks, type Workspace } from "../workspace/workspace";
import { ToolError } from "./tool";

export interface Target {
  /** Absolute, through links. */
  file: string;
  /** As the model and the transcript name it. */
  path: string;
}

export interface TextFile extends DecodedText {
  content: Content;
  hash: string;
}

const MAX_CANDIDATES = 5000;

export function targetOf(workspace: Workspace, given: string): Target {
  if (given.includes("\0")) throw new ToolError("invalid_input", "A path cannot hold a NUL character.");
  const named = resolvePath(workspace, given);
  const spelled = spelledAsOnDisk(named);
  // The other spelling may be a link, and permission is for where that leads.
  const file = spelled === named ? named : throughLinks(spelled);
  return { file, path: displayPath(workspace, file) };
}

/** Returns nothing if there is no such file. */
export function statFile({ file, path }: Target): Stats | undefined {
  let stats: Stats;
  try {
    stats = statSync(file);
  } catch (error) {
    return unlessMissing(error);
  }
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

/** The file as the user sees it, unsaved typing included. Returns nothing if there is no such file. */
export async function loadText(workspace: Workspace, target: Target): Promise<TextFile | undefined> {
  const size = statFile(target)?.size ?? 0;
  if (size > MAX_FILE_BYTES) {
    const message = `${quote(target.path)} has ${size} bytes, past the limit of ${MAX_FILE_BYTES}.`;
    throw new ToolError("unsupported", message, "Work on it with a command.");
  }
  const content = await loadContent(workspace, target.file);
  return content && textOf(target, content);
}

export async function textOf(target: Target, content: Content): Promise<TextFile> {
  const decoded = await decodeText(content.bytes, content.document?.format.encoding);
  if (!decoded) throw binaryFile(target, content.bytes.length);
  return { ...decoded, content, hash: shortHash(content.bytes) };
}

export function binaryFile({ path }: Target, size: number): ToolError {
  return new ToolError("unsupported", `${quote(path)} is a binary file of ${size} bytes.`);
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
