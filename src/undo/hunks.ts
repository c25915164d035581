import type { Chat } from "../agent/chat";
import { historyOf, unreviewed } from "../agent/writes/history";
import { tellModel } from "../agent/writes/notice";
import { hashOf, recordWrite } from "../agent/writes/snapshots";
import { isSame } from "../workspace/content";
import { type Change, changeOf, logKeep } from "./changes";
import { type Hunk, hunksBetween } from "./merge";
import { restoreFile } from "./restore";

/** One hunk of a file's unreviewed edits, as the user was shown it. */
export interface HunkChoice {
  file: string;
  index: number;
  /** Stands for both sides of the whole diff. */
  basis: string;
}

export interface ChangeHunks {
  hunks: Hunk[];
  basis: string;
}

/** There are none where only the whole file can be reviewed: it is new, gone or binary, or reverting it must ask. */
export async function hunksOf({ revert }: Change): Promise<ChangeHunks> {
  const { target, current, concerns = [] } = "blocked" in revert ? {} : revert;
  const hunks = target && current && concerns.length === 0 ? await hunksBetween(target, current) : [];
  return { hunks, basis: `${hashOf(target)} ${hashOf(current)}` };
}

/** Resolves to false, with nothing done, if the diff is no longer the one that was shown. */
export function reviewHunk(chat: Chat, action: "keep" | "revert", choice: HunkChoice): Promise<boolean> {
  return chat.amend(async (session) => {
    const { log } = session;
    const { file } = choice;
    const history = historyOf(log.events);
    const change = await changeOf(chat, history, file);
    if (!change || "blocked" in change.revert || !chat.workspace.trusted) return false;
    const { hunks, basis } = await hunksOf(change);
    const hunk = hunks[choice.index];
    if (!hunk || basis !== choice.basis) return false;

    const { revert: plan, path } = change;
    const edits = unreviewed(history, file);
    const hunkOf = edits[0]?.hunkOf ?? edits[0]?.seq;
    if (action === "keep") {
      const before = await hunk.applied();
      if (isSame(before, plan.current) && plan.mode === undefined) logKeep(chat, log, [file]);
      else {
        const keeps = edits.map(({ seq }) => seq);
        await recordWrite(log, before, plan.current, { file, path, hunkOf, keeps });
      }
      return true;
    }
    const target = await hunk.undone();
    const standing = history.standing.get(file) ?? [];
    const seq = await restoreFile(session, { ...plan, target, edits: standing, mode: undefined }, hunkOf);
    tellModel(session, log.append({ type: "review", action, paths: [path], writes: [seq], hunk: true }));
    return true;
  });
}
