export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

/** Prints a figure. One that misses its target fails the run. */
export function report(name: string, value: number, target?: number, unit = "ms"): void {
  const isMet = value <= (target ?? Infinity);
  if (!isMet) process.exitCode = 1;
  const figure = `${value.toFixed(value < 10 ? 3 : 0)} ${unit}`.padStart(10);
  const verdict = target === undefined ? "" : `   target ${target} ${unit}${isMet ? "" : "   MISSED"}`;
  console.log(`${name.padEnd(48)}${figure}${verdict}`);
}
