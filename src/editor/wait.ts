import { setTimeout as sleep } from "node:timers/promises";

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
