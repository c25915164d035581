import { setTimeout as sleep } from "node:timers/promises";

/** Resolves to nothing when time runs out or the signal aborts. */
export async function within<Value>(
  work: Promise<Value>,
  ms: number,
  signal: AbortSignal,
): Promise<Value | undefined> {
  const settled = new AbortController();
  const giveUp = (): void => settled.abort();
  if (signal.aborted) giveUp();
  signal.addEventListener("abort", giveUp);
  try {
    return await Promise.race([
      work,
      sleep(ms, undefined, { signal: settled.signal }).catch(() => undefined),
    ]);
  } finally {
    signal.removeEventListener("abort", giveUp);
    giveUp();
  }
}
