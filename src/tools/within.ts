/** Resolves to nothing when time runs out or the signal aborts. */
export function within<Value>(
  work: Promise<Value>,
  ms: number,
  signal?: AbortSignal,
): Promise<Value | undefined> {
  let giveUp = (): void => undefined;
  const givenUp = new Promise<undefined>((resolve) => (giveUp = () => resolve(undefined)));
  const timer = signal?.aborted || ms < Infinity ? setTimeout(giveUp, signal?.aborted ? 0 : ms) : undefined;
  signal?.addEventListener("abort", giveUp);
  return Promise.race([work, givenUp]).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  });
}
