import type { StillHolds } from "../agent/session";

/** A cause may lie in a file anywhere, a setting or a server, so it is asked about rather than watched. */
const RECHECK_MS = 1000;

/** The problems that the chat shows under its rows. */
export interface Warnings {
  all(): string[];
  /** With `stillHolds`, it stays until that says no. Without, it tells of something that happened once. */
  add(message: string, stillHolds?: StillHolds): void;
  /** Removes those that tell of something that happened once. */
  dropPast(): void;
  clear(): void;
}

export function createWarnings(onChange: () => void, recheckMs = RECHECK_MS): Warnings {
  const shown = new Map<string, StillHolds | undefined>();

  function recheckLater(message: string, stillHolds: StillHolds): void {
    async function recheck(): Promise<void> {
      if (shown.get(message) !== stillHolds) return;
      // A check that fails does not show that the problem is over.
      const holds = await (async () => stillHolds())().catch(() => true);
      if (holds || shown.get(message) !== stillHolds) return recheckLater(message, stillHolds);
      shown.delete(message);
      onChange();
    }
    setTimeout(() => void recheck(), recheckMs).unref();
  }

  return {
    all: () => [...shown.keys()],
    add(message, stillHolds) {
      shown.set(message, stillHolds);
      if (stillHolds) recheckLater(message, stillHolds);
      onChange();
    },
    dropPast: () => shown.forEach((stillHolds, message) => stillHolds ?? shown.delete(message)),
    clear: () => shown.clear(),
  };
}
