export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

/** Prints a figure. One that misses its target fails the run. */
export function report(name: string, ms: number, targetMs?: number): void {
  const isMet = ms <= (targetMs ?? Infinity);
  if (!isMet) process.exitCode = 1;
  const figure = `${ms.toFixed(ms < 10 ? 3 : 0)} ms`.padStart(10);
  const target = targetMs === undefined ? "" : `   target ${targetMs} ms${isMet ? "" : "   MISSED"}`;
  console.log(`${name.padEnd(48)}${figure}${target}`);
}
