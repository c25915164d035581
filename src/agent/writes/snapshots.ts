import { existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import { dirname, join } from "node:path";
import { claim } from "../../record/store/claims";
import { storeFor } from "../../record/store/shared";
import { BUDGET_BYTES } from "../../record/store/sweep";
import { sha256 } from "../../text/hash";
import { quote } from "../../text/quote";
import { ToolError } from "../../tools/tool";
import { folderBeside } from "../../transcript/companions";
import type { EventOf } from "../../transcript/events";
import type { TranscriptLog } from "../../transcript/log";
import { TranscriptError } from "../../transcript/read";
import { unlessMissing } from "../../workspace/files";
import { outputOf } from "../../workspace/processes/launch";
import { resolvePath } from "../../workspace/workspace";
import { mainOf, type Session } from "../session";

/** A file's bytes, or nothing where there is no file. */
export type Content = Buffer | undefined;

export function hashOf(content: Content): string | undefined {
  return content && sha256(content);
}

/** Puts an edit on record before it is made. If this throws, the edit must not be made. */
export async function keepSnapshot(
  session: Session,
  callId: string,
  path: string,
  before: Content,
  after: Buffer,
): Promise<void> {
  const { log, host } = mainOf(session);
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
  write: Omit<EventOf<"snapshot">, "type" | "seq" | "at">,
): Promise<number> {
  await storeVersions(log.file, [before, after]);
  const mode = await modeOf(write.file);
  const folder = after && outermostMissing(dirname(write.file));
  const hashes = { before: hashOf(before), after: hashOf(after) };
  return log.append({ type: "snapshot", ...write, ...hashes, folder, mode }).seq;
}

/** The mode to restore the file with if it is deleted, which takes its ACL with it. */
async function modeOf(file: string): Promise<number | undefined> {
  const stats = await fs.lstat(file).catch(() => undefined);
  if (!stats?.isFile()) return undefined;
  const mode = stats.mode & 0o777;
  const groupOnly = mode & 0o070 & ~(mode << 3);
  if (!groupOnly || process.platform !== "linux") return mode;
  // Under an ACL, which ls marks with "+", the group's bits are the most that any named user has.
  const listed = await outputOf("/bin/ls", ["-ld", file], { env: {} }).catch(() => undefined);
  return listed?.[10] === "+" ? mode & ~groupOnly : mode;
}

/** Puts them in the store for this chat, and flushes them. */
export async function storeVersions(transcript: string, contents: Content[]): Promise<void> {
  try {
    const store = storeFor(transcript);
    const versions = contents.filter((content) => content !== undefined);
    let stamp: string;
    do {
      stamp = await store.sync();
      // Reading a copy finds out if it is damaged, and then it is added again.
      for (const bytes of versions) if (!(await store.read(sha256(bytes)))) store.add(bytes);
      claim(store.folder, transcript, versions.map(hashOf));
      await store.flush();
    } while (stamp !== (await store.sync()));
  } catch (error) {
    throw new Error(`no snapshot could be kept (${(error as Error).message})`, { cause: error });
  }
}

export async function loadVersion(transcript: string, hash: string | undefined): Promise<Content> {
  if (hash === undefined) return undefined;
  // Chats of formats 2 and 3 keep each version whole, beside the transcript.
  const beside = await fs.readFile(join(folderBeside(transcript, "snapshots"), hash)).catch(unlessMissing);
  const bytes = hashOf(beside) === hash ? beside : await storeFor(transcript).read(hash);
  if (bytes) return bytes;
  if (beside) throw new Error("its snapshot is damaged");
  throw new Error(`its copy is gone from Tally's store, which keeps the newest ${BUDGET_BYTES / 2 ** 30} GB`);
}

function outermostMissing(folder: string): string | undefined {
  if (existsSync(folder) || dirname(folder) === folder) return undefined;
  return outermostMissing(dirname(folder)) ?? folder;
}
