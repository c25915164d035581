import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { claim, hashesIn, keyOf } from "../record/store/claims";
import { sharedStore } from "../record/store/shared";
import { chatsIn } from "../record/store/store";
import { sweep } from "../record/store/sweep";
import { deleteTranscript } from "../transcript/delete";

/** Removes a chat, and for good the copies of files that only it needed. Rejects while anyone works in it. */
export function deleteChatFiles(transcript: string): Promise<void> {
  const store = sharedStore();
  const [folder, key] = [chatsIn(store), keyOf(transcript)];
  return deleteTranscript(transcript, async (sharers) => {
    if (!existsSync(folder)) return;
    // A copy that went on from a damaged chat names versions that only the damaged one has claimed.
    for (const sharer of sharers) claim(store, sharer, hashesIn(readFileSync(sharer, "latin1")));
    for (const name of readdirSync(folder))
      if (name.includes(key)) rmSync(join(folder, name), { force: true });
    await sweep(store);
  });
}
