import { existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import { dirname, join } from "node:path";
import { sha256 } from "../../text/hash";
import { quote } from "../../text/quote";
import { ToolError } from "../../tools/tool";
import { folderBeside } from "../../transcript/companions";
import type { EventOf } from "../../transcript/events";
import type { TranscriptLog } from "../../transcript/log";
import { TranscriptError } from "../../transcript/read";
import { isMissing } from "../../workspace/files";
import { outputOf } from "../../workspace/processes/launch";
import { resolvePath } from "../../workspace/workspace";
import type { Session } from "../session";

/** A file's bytes, or nothing where there is no file. */
export type Content = Buffer | undefined;

export function hashOf(content: Content): string | undefined {
  return content && sha256(content);
}

/** Puts an edit on record before it is made. If this throws, the edit must not be made. */
export async function keepSnapshot(
  { log, host }: Session,
  callId: string,
  path: string,
  before: Content,
  after: Buffer,
): Promise<void> {
  const file = resolvePath(host.workspace, path);
  await recordWrite(log, before, after, { file, path, callId }).catch((error: Error) => {
    if (error instanceof TranscriptError) throw error;
    const message = `${quote(path, 300)} was not written: ${error.message}.`;
    throw new ToolError("io", message, "Tell the user. Do not write it in another way.");
  });
}

/** Flushes both versions and then the event, whose `seq` it returns. */
export async function recordWrite(
  log: TranscriptLog,
  before: Content,
  after: Content,
  write: Pick<EventOf<"snapshot">, "file" | "path" | "callId" | "edits" | "loses" | "regains">,
): Promise<number> {
  const hashes = await storeVersions(log.file, before, after);
  const mode = await modeOf(write.file);
  const folder = after && outermostMissing(dirname(write.file));
  return log.append({ type: "snapshot", ...write, ...hashes, folder, mode }).seq;
}

/** The mode to restore the file with if it is deleted, which takes its ACL with it. */
async function modeOf(file: string): Promise<number | undefined> {
  const stats = await fs.stat(file).catch(() => undefined);
  if (!stats) return undefined;
  const mode = stats.mode & 0o777;
  const groupOnly = mode & 0o070 & ~(mode << 3);
  if (!groupOnly || process.platform !== "linux") return mode;
  // Under an ACL, which ls marks with "+", the group's bits are the most that any named user has.
  const listed = await outputOf("/bin/ls", ["-ld", file], { env: {} }).catch(() => undefined);
  return listed?.[10] === "+" ? mode & ~groupOnly : mode;
}

async function storeVersions(
  transcript: string,
  before: Content,
  after: Content,
): Promise<{ before?: string; after?: string }> {
  const folder = folderBeside(transcript, "snapshots");
  try {
    if (await fs.mkdir(folder, { recursive: true, mode: 0o700 })) {
      // A transcript may be kept inside a repository, and copies of secrets must not be committed with it.
      await fs.writeFile(join(folder, ".gitignore"), "*\n", { mode: 0o600 });
      await flushFolder(dirname(folder));
    }
    const hashes = { before: await store(folder, before), after: await store(folder, after) };
    await flushFolder(folder);
    return hashes;
  } catch (error) {
    throw new Error(`no snapshot could be kept (${(error as Error).message})`, { cause: error });
  }
}

export async function loadVersion(transcript: string, hash: string | undefined): Promise<Content> {
  if (hash === undefined) return undefined;
  const bytes = await fs
    .readFile(join(folderBeside(transcript, "snapshots"), hash))
    .catch((error: unknown) => {
      throw isMissing(error) ? new Error("its snapshot is missing") : error;
    });
  if (hashOf(bytes) !== hash) throw new Error("its snapshot is damaged");
  return bytes;
}

async function store(folder: string, content: Content): Promise<string | undefined> {
  const hash = hashOf(content);
  if (!content || !hash) return undefined;
  const file = join(folder, hash);
  const stored = await fs.readFile(file).catch(() => undefined);
  if (stored?.equals(content)) return hash;
  await fs.rm(file, { force: true });
  await fs.writeFile(file, content, { flag: "wx", mode: 0o600, flush: true });
  return hash;
}

/** A new file's name survives a power cut only once its folder is flushed. Not every system can do that. */
async function flushFolder(folder: string): Promise<void> {
  const handle = await fs.open(folder).catch(() => undefined);
  await handle?.sync().catch(() => undefined);
  await handle?.close();
}

function outermostMissing(folder: string): string | undefined {
  if (existsSync(folder) || dirname(folder) === folder) return undefined;
  return outermostMissing(dirname(folder)) ?? folder;
}
