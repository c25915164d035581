import { accessSync, constants, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folderBeside } from "../../transcript/companions";
import { makeTallyHome, tallyHome } from "../../workspace/home";
import { openStore, type Store } from "./store";

let last: Store | undefined;

export function sharedStore(): string {
  return join(tallyHome(), "store");
}

/**
 * The store that all of the user's chats share. A chat that began with no home folder to write in, as in some
 * containers, has one of its own beside its transcript.
 */
export function storeFor(transcript: string): Store {
  const own = join(folderBeside(transcript, "snapshots"), "store");
  const folder = !existsSync(own) && canWriteHome() ? sharedStore() : own;
  if (folder === own && mkdirSync(own, { recursive: true, mode: 0o700 }))
    // A transcript may be kept inside a repository, and copies of secrets must not be committed with it.
    writeFileSync(join(own, ".gitignore"), "*\n", { mode: 0o600 });
  if (last?.folder !== folder) last = openStore(folder);
  return last;
}

function canWriteHome(): boolean {
  try {
    accessSync(makeTallyHome(), constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
