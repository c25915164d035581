import { formatDuration } from "../text/time";
import { TRY_LATER, WebError } from "./errors";

/** Runs one step of a fetch, and ends it on Stop or when the time is used up. */
export type Timed = <Value>(step: (signal: AbortSignal) => Promise<Value>) => Promise<Value>;

/** Only the steps count, so the user may take any time over a question between them. */
export function createTimeLimit(limitMs: number, stop: AbortSignal): Timed {
  let leftMs = limitMs;
  return async (step) => {
    stop.throwIfAborted();
    const ending = new AbortController();
    const onStop = (): void => ending.abort(stop.reason);
    const startedAt = performance.now();
    const timer = setTimeout(() => ending.abort(tooSlow(limitMs)), Math.max(leftMs, 0));
    stop.addEventListener("abort", onStop);
    // A lookup cannot be called off, so the step is not waited for.
    const ended = new Promise<never>((_, reject) => {
      ending.signal.addEventListener("abort", () => reject(ending.signal.reason as Error));
    });
    try {
      return await Promise.race([ended, step(ending.signal)]);
    } finally {
      clearTimeout(timer);
      stop.removeEventListener("abort", onStop);
      leftMs -= performance.now() - startedAt;
    }
  };
}

function tooSlow(limitMs: number): WebError {
  return new WebError("timeout", `The page was not read within ${formatDuration(limitMs)}.`, TRY_LATER);
}
