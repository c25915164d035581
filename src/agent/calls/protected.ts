import { folderBeside } from "../../transcript/companions";
import { pinnedProse } from "../observe/instructions";
import { mainOf, type Session } from "../session";

/** What steers the agent or is its record, beyond the names that are protected everywhere. */
export function protectedPaths(session: Session): string[] {
  const main = mainOf(session);
  const { skills, log } = main;
  return [
    ...skills.homes(),
    ...skills.readableFolders(),
    ...new Set([main, session].flatMap(pinnedProse)),
    log.file,
    folderBeside(log.file, "subagents"),
  ];
}
