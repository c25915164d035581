import { setTimeout as sleep } from "node:timers/promises";

/** Runs `action` once, `ms` after the first of any number of calls. */
export function soon(action: () => void, ms: number): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      action();
    }, ms);
  };
}

const POLL_MS = 20;

/** Whether the condition came true before time ran out or the signal aborted. */
export async function waitUntil(
  condition: () => boolean,
  ms: number,
  signal?: AbortSignal,
): Promise<boolean> {
  const deadline = performance.now() + ms;
  while (!condition()) {
    if (signal?.aborted || performance.now() >= deadline) return false;
    await sleep(POLL_MS);
  }
  return true;
}
