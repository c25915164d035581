import { access, constants } from "node:fs/promises";
import type { Chat } from "../agent/chat";
import { callsBehind, type History, standingWithout, type Write } from "../agent/writes/history";
import { type Content, hashOf, loadVersion } from "../agent/writes/snapshots";
import { linkTarget } from "../record/entries";
import { unwrapped } from "../transcript/messages";
import type { CallName } from "../transcript/tool-traits";
import type { Doubt } from "../transcript/undo";
import { isSame, requireWritable } from "../workspace/content";
import { repositoryOf } from "../workspace/walk";
import { displayPath, isWithin, type Workspace } from "../workspace/workspace";
import { countLines, type LineCounts, merge } from "./merge";
import { inspect, type Restoring } from "./place";

/** Why a file is restored only with the user's leave. */
export type Concern = "changed" | "outside" | "git" | "hard_link" | "source" | Doubt;

export interface FilePlan extends Restoring {
  path: string;
  /** The edits that `target` holds. */
  edits: number[];
  /** From `current` to `target`. */
  counts: LineCounts;
  /** Someone else has changed the file too, and `target` keeps that. */
  merged: boolean;
  /** It brings back changes that an earlier restore overwrote. */
  regains: boolean;
  concerns: Concern[];
  /** The calls whose changes it takes back. */
  calls: CallName[];
}

type Span = Pick<Write, "before" | "after">;

type Writes = [Write, ...Write[]];

/** A change with one of these doubts may well be the user's own, and is then no part of the agent's. */
const MAY_BE_THEIRS: (Doubt | undefined)[] = ["job", "check", "chat", "saved"];

/**
 * Works out how to take back `writes`, all to one file and the oldest first. Throws if that cannot be done. `going` is
 * as in `Expected`.
 */
export async function planFile(
  chat: Chat,
  history: History,
  writes: Writes,
  going?: ReadonlySet<string>,
): Promise<FilePlan> {
  const [first, ...later] = writes.filter(({ doubt }) => !MAY_BE_THEIRS.includes(doubt));
  const hasBoth = first && later.length + 1 < writes.length;
  const certain = hasBoth ? await planWrites(chat, history, [first, ...later], going) : undefined;
  return certain && needsWrite(certain) ? certain : planWrites(chat, history, writes, going);
}

async function planWrites(
  chat: Chat,
  history: History,
  all: Writes,
  going?: ReadonlySet<string>,
): Promise<FilePlan> {
  const { workspace } = chat;
  const [oldest] = all;
  const { file } = oldest;
  // What is left of some edits after a hunk was kept adds nothing to those edits themselves.
  const writes = all.filter(({ keeps, hunkOf }) => !keeps || !all.some(({ seq }) => seq === hunkOf));
  const { loaded, stats } = await inspect(workspace, file, {
    mayBeLink: all.some(({ link }) => link),
    mayBeFolder: all.some(({ after }) => after === undefined),
    going,
  });
  const current = loaded?.bytes;
  const load = (hash: string | undefined): Promise<Content> =>
    loadVersion(chat.file, hash).catch(all.some(({ uncopied }) => uncopied) ? refuse(NO_COPY) : undefined);
  const original = await load(oldest.before);
  const clean = isSame(current, original)
    ? { content: current }
    : await takeBack(load, await asIfFinished(chat, current, writes), writes);
  const target = clean ? clean.content : original;
  const unsaved = workspace.editor?.unsaved().includes(file) ?? false;
  const concerns = {
    changed: !clean || writes.some(({ regains }) => regains),
    outside: !isInside(workspace, file),
    git: /[\\/]\.git([\\/]|$)/i.test(file),
    hard_link: (stats?.nlink ?? 1) > 1,
  };
  const doubts = new Set(writes.flatMap(({ doubt }) => doubt ?? []));
  // A look at another commit, and then back.
  const moves = writes.filter(({ doubt }) => doubt === "commit");
  if (moves[0]?.before === moves.at(-1)?.after) doubts.delete("commit");
  const plan: FilePlan = {
    file,
    path: displayPath(workspace, file),
    current,
    target,
    calls: callsBehind(history, writes),
    edits: clean ? standingWithout(history, file, all) : oldest.editsBefore(),
    counts: await countLines(current, target),
    merged: !concerns.changed && !isSame(target, original),
    regains: writes.some(({ loses }) => loses),
    unsaved,
    concerns: [
      ...(Object.keys(concerns) as (keyof typeof concerns)[]).filter((each) => concerns[each]),
      ...doubts,
    ],
    mode:
      target && !linkTarget(target)
        ? modeBefore(writes, stats?.isFile() ? stats.mode & 0o777 : undefined)
        : undefined,
    folders: writes.find(({ lostFolders }) => lostFolders)?.lostFolders ?? [],
  };
  if (!needsWrite(plan)) return { ...plan, concerns: [] };
  // The preview must not promise a write that is sure to be refused.
  if (target && stats?.isFile() && plan.mode === undefined)
    await access(file, constants.W_OK).catch(refuse("it is read-only"));
  if (target)
    await requireWritable(loaded, target).catch(
      refuse("it has unsaved changes, and the editor cannot hold the old bytes as they were"),
    );
  return plan;
}

const NO_COPY = "no copy of it was kept, as it is too large or could not be read";

/** A command such as `git reset --hard` reaches the whole repository that holds the workspace. */
function isInside(workspace: Workspace, file: string): boolean {
  return workspace.roots.some((root) => isWithin(repositoryOf(root) ?? root, file));
}

/** The mode to give the file, unless it has that already. One that somebody else has set since then stays. */
function modeBefore(writes: Write[], present: number | undefined): number | undefined {
  let mode = present;
  for (const write of writes.toReversed()) {
    const wasGone = write.after === undefined && write.observed;
    if (mode === undefined || mode === write.modeAfter || wasGone) mode = write.mode ?? mode;
  }
  return mode === present ? undefined : mode;
}

function refuse(why: string): () => never {
  return () => {
    throw new Error(why);
  };
}

/** An edit that the user undid in the editor is still on the disk until the file is saved. */
export function needsWrite({ current, target, unsaved, mode }: FilePlan): boolean {
  return unsaved || mode !== undefined || !isSame(current, target);
}

/** A crash during a write in place leaves a mix of the two versions, which is nobody else's change. */
async function asIfFinished({ events, file }: Chat, content: Content, writes: Write[]): Promise<Content> {
  const last = writes.at(-1);
  if (!last?.callId || last.observed) return content;
  const result = events
    .slice(last.seq)
    .map(unwrapped)
    .find((event) => event.type === "tool_result" && event.callId === last.callId);
  // After a crash, a subagent's call has no result at all.
  if (result?.type === "tool_result" && result.failure !== "interrupted") return content;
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
  load: (hash: string | undefined) => Promise<Content>,
  content: Content,
  writes: Write[],
): Promise<{ content: Content } | undefined> {
  for (const span of spansOf(writes).reverse()) {
    const hash = hashOf(content);
    if (hash === span.before || span.before === span.after) continue;
    const before = await load(span.before);
    if (hash === span.after) {
      content = before;
      continue;
    }
    const after = await load(span.after);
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
