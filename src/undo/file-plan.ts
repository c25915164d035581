import type { Stats } from "node:fs";
import { access, constants, lstat } from "node:fs/promises";
import type { Chat } from "../agent/chat";
import { type History, standingWithout, type Write } from "../agent/writes/history";
import { type Content, hashOf, loadVersion } from "../agent/writes/snapshots";
import { type Content as Loaded, isSame, loadContent, requireWritable } from "../workspace/content";
import { MAX_FILE_BYTES, unlessMissing } from "../workspace/files";
import { displayPath, rootOf, throughLinks, type Workspace } from "../workspace/workspace";
import { countLines, type LineCounts, merge } from "./merge";

/** Why a file is restored only with the user's leave. */
export type Concern = "changed" | "outside" | "git" | "hard_link";

export interface FilePlan {
  file: string;
  path: string;
  current: Content;
  target: Content;
  /** The edits that `target` holds. */
  edits: number[];
  /** From `current` to `target`. */
  counts: LineCounts;
  /** Someone else has changed the file too, and `target` keeps that. */
  merged: boolean;
  /** It brings back changes that an earlier restore overwrote. */
  regains: boolean;
  /** `current` is only in the editor. */
  unsaved: boolean;
  concerns: Concern[];
  /** The last known permissions of a file that is gone. */
  mode?: number;
}

type Span = Pick<Write, "before" | "after">;

/** Works out how to take back `writes`, all to one file and the oldest first. Throws if that cannot be done. */
export async function planFile(chat: Chat, history: History, writes: [Write, ...Write[]]): Promise<FilePlan> {
  const { workspace } = chat;
  const [oldest] = writes;
  const { file } = oldest;
  const { loaded, stats } = await inspect(workspace, file);
  const current = loaded?.bytes;
  const original = await loadVersion(chat.file, oldest.before);
  const clean = isSame(current, original)
    ? { content: current }
    : await takeBack(chat.file, await asIfFinished(chat, current, writes), writes);
  const target = clean ? clean.content : original;
  const unsaved = workspace.editor?.unsaved().includes(file) ?? false;
  const concerns: Record<Concern, boolean> = {
    changed: !clean || writes.some(({ regains }) => regains),
    outside: !rootOf(workspace, file),
    git: /[\\/]\.git([\\/]|$)/i.test(file),
    hard_link: (stats?.nlink ?? 1) > 1,
  };
  const plan: FilePlan = {
    file,
    path: displayPath(workspace, file),
    current,
    target,
    edits: clean ? standingWithout(history, file, writes) : oldest.editsBefore(),
    counts: await countLines(current, target),
    merged: !concerns.changed && !isSame(target, original),
    regains: writes.some(({ loses }) => loses),
    unsaved,
    concerns: (Object.keys(concerns) as Concern[]).filter((concern) => concerns[concern]),
    mode: stats ? undefined : writes.findLast(({ mode }) => mode !== undefined)?.mode,
  };
  if (!needsWrite(plan)) return { ...plan, concerns: [] };
  // The preview must not promise a write that is sure to be refused.
  if (target && stats) await access(file, constants.W_OK).catch(refuse("it is read-only"));
  if (target)
    await requireWritable(loaded, target).catch(
      refuse("it has unsaved changes, and the editor cannot hold the old bytes as they were"),
    );
  return plan;
}

function refuse(why: string): () => never {
  return () => {
    throw new Error(why);
  };
}

/** An edit that the user undid in the editor is still on the disk until the file is saved. */
export function needsWrite({ current, target, unsaved }: FilePlan): boolean {
  return unsaved || !isSame(current, target);
}

/** Throws unless the path still names the same place, with nothing there or a file that can be replaced. */
export async function inspect(
  workspace: Workspace,
  file: string,
): Promise<{ loaded?: Loaded; stats?: Stats }> {
  const stats = await lstat(file).catch(unlessMissing);
  if (stats?.isSymbolicLink() || throughLinks(file) !== file)
    throw new Error("its path leads somewhere else");
  if (stats && !stats.isFile()) throw new Error("it is no longer a regular file");
  if (stats && stats.size > MAX_FILE_BYTES) throw new Error(`it is over ${MAX_FILE_BYTES / 2 ** 20} MB`);
  const loaded = await loadContent(workspace, file);
  if (loaded?.obstacle) throw new Error(`it has unsaved changes, and ${loaded.obstacle}`);
  return { loaded, stats };
}

/** A crash during a write in place leaves a mix of the two versions, which is nobody else's change. */
async function asIfFinished({ events, file }: Chat, content: Content, writes: Write[]): Promise<Content> {
  const last = writes.at(-1);
  const result =
    last &&
    events.find(
      (event) => event.seq > last.seq && event.type === "tool_result" && event.callId === last.callId,
    );
  if (!last || result?.type !== "tool_result" || result.failure !== "interrupted") return content;
  const [before, after] = [await loadVersion(file, last.before), await loadVersion(file, last.after)];
  const isMix =
    before &&
    after &&
    content &&
    content.length >= before.length &&
    content.every((byte, at) => byte === before[at] || byte === after[at]);
  return isMix ? after : content;
}

/** Returns nothing if that would lose a change that someone else made after any of the writes. */
async function takeBack(
  transcript: string,
  content: Content,
  writes: Write[],
): Promise<{ content: Content } | undefined> {
  for (const span of spansOf(writes).reverse()) {
    const hash = hashOf(content);
    if (hash === span.before || span.before === span.after) continue;
    const before = await loadVersion(transcript, span.before);
    if (hash === span.after) {
      content = before;
      continue;
    }
    const after = await loadVersion(transcript, span.after);
    content = content && before && after && (await merge(after, content, before));
    if (!content) return undefined;
  }
  return { content };
}

/** Joins the writes that have nobody else's change between them. */
function spansOf(writes: Write[]): Span[] {
  const spans: Span[] = [];
  for (const { before, after } of writes) {
    const last = spans.at(-1);
    if (last && last.after === before) last.after = after;
    else spans.push({ before, after });
  }
  return spans;
}
