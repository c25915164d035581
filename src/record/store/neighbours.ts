import { appendFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { keyOf } from "./claims";

/** Lets the chats that work in one workspace at the same time notice each other. */
export interface Neighbours {
  /** Says that this chat is writing now. Returns the test of whether another chat has said so since. */
  sign(): () => boolean;
}

const MOST_BYTES = 64 * 1024;

/** Each chat adds its key to one file. It is only a hint, so a store that cannot be written just gives none. */
export function neighboursOf(store: string, roots: string[], transcript: string): Neighbours {
  const folder = join(store, "writing");
  const [file, own] = [join(folder, keyOf(...roots)), keyOf(transcript)];

  function hasOthersAfter(start: number): boolean {
    try {
      const keys = readFileSync(file, "latin1");
      return keys.slice(start > keys.length ? 0 : start).replaceAll(`${own}\n`, "") !== "";
    } catch {
      return false;
    }
  }

  return {
    sign() {
      try {
        const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
        if (size === 0) mkdirSync(folder, { recursive: true, mode: 0o700 });
        (size < MOST_BYTES ? appendFileSync : writeFileSync)(file, `${own}\n`, { mode: 0o600 });
        return () => hasOthersAfter(size < MOST_BYTES ? size : 0);
      } catch {
        return () => false;
      }
    },
  };
}
