import { chmodSync, mkdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export function tallyHome(): string {
  return join(homedir(), ".tally");
}

/** Makes `~/.tally`, for its owner alone: it holds chats, approvals and copies of the user's files. */
export function makeTallyHome(): string {
  const folder = tallyHome();
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { mode, uid } = statSync(folder);
  if (mode & 0o077 && uid === process.getuid?.()) chmodSync(folder, mode & 0o700);
  return folder;
}
