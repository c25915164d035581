import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../text/hash";
import { throughLinks } from "../../workspace/workspace";
import { chatsIn } from "./store";

// A chat says which contents it needs in two files of the store's `chats` folder. `CHAT.claims` has the versions that
// its transcript names, and `WORKSPACE-CHAT.record` those of the workspace as it last saw it.

export const CLAIMS_ENDING = ".claims";
export const RECORD_ENDING = ".record";

/** Short enough not to be taken for the hash of a content. */
export function keyOf(...paths: string[]): string {
  return sha256(paths.map(throughLinks).join("\0")).slice(0, 24);
}

/** Each line is a time and the hashes that were needed then, so that a sweep can let the oldest go. */
export function claim(store: string, transcript: string, hashes: (string | undefined)[]): void {
  const file = join(chatsIn(store), keyOf(transcript) + CLAIMS_ENDING);
  // The line end comes first, to end a line that a crash cut short.
  appendFileSync(file, `\n${Date.now()} ${hashes.filter(Boolean).join(" ")}`, { mode: 0o600 });
}

export function hashesIn(text: string): string[] {
  return text.match(/\b[0-9a-f]{64}\b/g) ?? [];
}
