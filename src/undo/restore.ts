import { chmod, rmdir, unlink } from "node:fs/promises";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Chat } from "../agent/chat";
import type { Session } from "../agent/session";
import { tellModel } from "../agent/writes/notice";
import { recordWrite } from "../agent/writes/snapshots";
import { inEnglish } from "../text/l10n";
import type { EventOf } from "../transcript/events";
import { TranscriptError } from "../transcript/read";
import { isSame, replaceContent } from "../workspace/content";
import { isWithin, type Workspace } from "../workspace/workspace";
import { type FilePlan, inspect, needsWrite } from "./file-plan";
import { planRestore, type RestorePlan } from "./plan";
import { describeConcerns } from "./preview";

/**
 * Carries out the plan that the user was shown. A file with a concern is restored only if it is among `allowed`.
 * Resolves to "outdated", with nothing done, if the files or the chat are no longer as they were then.
 */
export function restore(
  chat: Chat,
  shown: RestorePlan,
  allowed: readonly string[] = [],
): Promise<EventOf<"review" | "rewind"> | "outdated"> {
  return chat.amend(async (session) => {
    const { request, kind } = shown;
    const plan = await planRestore(chat, request);
    if (!isDeepStrictEqual(plan, shown)) return "outdated";

    const outcome = { paths: [] as string[], writes: [] as number[], left: [...plan.blocked] };
    for (const file of plan.files) {
      try {
        if (file.concerns.length > 0 && !allowed.includes(file.file))
          throw new Error(inEnglish(() => describeConcerns(file)));
        outcome.writes.push(await restoreFile(session, file));
        if (needsWrite(file)) outcome.paths.push(file.path);
        if (file.current && !file.target) await removeEmptyFolders(chat, file.file);
      } catch (error) {
        if (error instanceof TranscriptError) throw error;
        outcome.left.push({ path: file.path, why: (error as Error).message });
      }
    }
    const event =
      request.kind === "rewind"
        ? session.log.append({ type: "rewind", to: request.to, kind, ...outcome })
        : session.log.append({
            type: "review",
            action: "revert",
            undoes: request.kind === "undo_revert" ? request.review : undefined,
            kind,
            ...outcome,
          });
    tellModel(session, event);
    return event;
  });
}

/** Returns the `seq` of the write's snapshot. */
async function restoreFile({ log, host }: Session, plan: FilePlan): Promise<number> {
  const { file, path, current, target, edits, concerns, regains } = plan;
  const seq = await recordWrite(log, current, target, {
    file,
    path,
    edits,
    loses: concerns.includes("changed") || undefined,
    regains: regains || undefined,
  });
  if (needsWrite(plan)) await write(host.workspace, plan);
  return seq;
}

async function write(
  workspace: Workspace,
  { file, current, target, unsaved, mode }: FilePlan,
): Promise<void> {
  // The files before this one took time to write.
  if (!isSame((await inspect(workspace, file)).loaded?.bytes, current))
    throw new Error("it changed while files were being restored");
  if (target) {
    await replaceContent(workspace, file, target, current);
    if (mode !== undefined) await chmod(file, mode).catch(() => undefined);
  } else if (current) {
    // An unsaved document would outlive its file, and bring it back with the next save.
    if (unsaved) await replaceContent(workspace, file, current, current);
    await unlink(file);
  }
}

/** Only those inside the workspace that a write created. */
async function removeEmptyFolders({ events, workspace }: Chat, file: string): Promise<void> {
  const created = events.flatMap((event) =>
    event.type === "snapshot" && event.folder ? [{ outermost: event.folder, inside: event.file }] : [],
  );
  const isOurs = (folder: string): boolean =>
    created.some(({ outermost, inside }) => isWithin(outermost, folder) && isWithin(folder, inside)) &&
    workspace.roots.some((root) => isWithin(root, folder)) &&
    !workspace.roots.includes(folder);
  try {
    for (let folder = dirname(file); isOurs(folder); folder = dirname(folder)) await rmdir(folder);
  } catch {
    // Something else is in there.
  }
}
