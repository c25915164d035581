import { isDeepStrictEqual } from "node:util";
import type { Chat } from "../agent/chat";
import type { Session } from "../agent/session";
import { tellModel } from "../agent/writes/notice";
import { recordWrite, storeVersions } from "../agent/writes/snapshots";
import { linkTarget } from "../record/entries";
import { inEnglish } from "../text/l10n";
import type { EventOf } from "../transcript/events";
import { TranscriptError } from "../transcript/read";
import { ancestorsOf, isWithin } from "../workspace/workspace";
import { type FilePlan, needsWrite } from "./file-plan";
import { putBack, removeEmptyFolders } from "./place";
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
    const leave = new Set(allowed);
    const isOurs = madeFolders(chat);
    // One pack for all is far quicker than one for each. A failure is reported with each file.
    await storeVersions(
      chat.file,
      plan.files.map(({ current }) => current),
    ).catch(() => undefined);
    for (const file of inWritingOrder(plan.files)) {
      try {
        if (file.concerns.length > 0 && !leave.has(file.file))
          throw new Error(inEnglish(() => describeConcerns(file)));
        outcome.writes.push(await restoreFile(session, file));
        if (needsWrite(file)) outcome.paths.push(file.path);
        if (file.current && !file.target) await removeEmptyFolders(file.file, isOurs);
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

/** A file that stands where a folder is to be, or the reverse, goes first. */
function inWritingOrder(files: FilePlan[]): FilePlan[] {
  const places = new Set(files.flatMap(({ file, target }) => (target ? file : [])));
  const folders = new Set([...places].flatMap(ancestorsOf));
  const isInTheWay = ({ file, target }: FilePlan): boolean =>
    !target && (folders.has(file) || ancestorsOf(file).some((folder) => places.has(folder)));
  return [...files.filter(isInTheWay), ...files.filter((file) => !isInTheWay(file))];
}

/** Returns the `seq` of the write's snapshot. */
export async function restoreFile({ log, host }: Session, plan: FilePlan, hunkOf?: number): Promise<number> {
  const { file, path, current, target, edits, concerns, regains, mode } = plan;
  const seq = await recordWrite(log, current, target, {
    ...{ file, path, edits, hunkOf, modeAfter: mode },
    link: !!(linkTarget(current) ?? linkTarget(target)) || undefined,
    loses: concerns.includes("changed") || undefined,
    regains: regains || undefined,
  });
  if (needsWrite(plan)) await putBack(host.workspace, plan);
  return seq;
}

/** Returns the test of whether a write created a folder, inside the workspace. */
function madeFolders({ events, workspace: { roots } }: Chat): (folder: string) => boolean {
  const made = new Set<string>();
  for (const event of events) {
    const { folder: outermost, file = "" } = event.type === "snapshot" ? event : {};
    if (outermost) for (const folder of ancestorsOf(file)) if (isWithin(outermost, folder)) made.add(folder);
  }
  return (folder) =>
    made.has(folder) && roots.some((root) => isWithin(root, folder)) && !roots.includes(folder);
}
