import { lstatSync } from "node:fs";
import { contentOf } from "../../record/entries";
import type { ChatEvent, EventOf } from "../../transcript/events";
import { isMissing, MAX_FILE_BYTES } from "../../workspace/files";
import type { Session } from "../session";
import { isRestoreWrite } from "./history";
import { tellModel } from "./notice";
import { hashOf } from "./snapshots";

/** What a restore logged last, if that was not its notice: the writes that it began, or its outcome. */
export function unfinishedRestore(events: readonly ChatEvent[]): ChatEvent[] {
  const start = events.findLastIndex(
    (event) =>
      event.type === "task_end" ||
      event.type === "tool_start" ||
      (event.type === "notice" && (event.kind === "revert" || event.kind === "rewind")),
  );
  return events.slice(start + 1).filter((event) => isRestoreWrite(event) || isOutcome(event));
}

/**
 * Records how far an interrupted restore came, so that the model is told and the user can undo it.
 * No file is written. The caller holds the transcript.
 */
export function recoverRestore(session: Session): void {
  const unfinished = unfinishedRestore(session.log.events);
  if (unfinished.length === 0) return;
  const outcome = unfinished.find(isOutcome);
  if (outcome) return tellModel(session, outcome);
  const made = unfinished.filter(isRestoreWrite).filter(wasMade);
  const done = { paths: made.map(({ path }) => path), writes: made.map(({ seq }) => seq) };
  tellModel(session, session.log.append({ type: "review", action: "revert", interrupted: true, ...done }));
}

function isOutcome(event: ChatEvent): event is EventOf<"review" | "rewind"> {
  return (event.type === "review" || event.type === "rewind") && event.writes !== undefined;
}

/** In doubt, a write that overwrote something counts, as only what is on record can be undone. */
function wasMade({ file, before, after, modeAfter, loses = false }: EventOf<"snapshot">): boolean {
  try {
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (stats?.isDirectory()) return after === undefined;
    if (stats && ((!stats.isFile() && !stats.isSymbolicLink()) || stats.size > MAX_FILE_BYTES)) return loses;
    const hash = hashOf(stats && contentOf(file, stats));
    if (stats && before === after && modeAfter !== undefined) return (stats.mode & 0o777) === modeAfter;
    return hash === after || (hash !== before && loses);
  } catch (error) {
    return isMissing(error) ? after === undefined : loses;
  }
}
