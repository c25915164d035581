/** `0.4s`, `12s`, `4m12s`, `10m`, `2h5m`, `3d4h`. */
export function formatDuration(ms: number): string {
  if (ms < 9950) return `${(Math.max(ms, 0) / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const pair = (large: number, unit: string, small: number, smallUnit: string): string =>
    `${Math.floor(large)}${unit}${small >= 1 ? `${Math.floor(small)}${smallUnit}` : ""}`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return pair(seconds / 60, "m", seconds % 60, "s");
  if (seconds < 86400) return pair(seconds / 3600, "h", (seconds % 3600) / 60, "m");
  return pair(seconds / 86400, "d", (seconds % 86400) / 3600, "h");
}

const NUMBER = "(\\d+(?:\\.\\d+)?)\\s*";
const DURATION = new RegExp(
  `^(?:${NUMBER}h(?:ours?|rs?)?\\s*)?(?:${NUMBER}m(?:in(?:ute)?s?)?\\s*)?(?:${NUMBER}s(?:ec(?:ond)?s?)?)?$`,
  "i",
);

/** Reads `90s`, `10m`, `1h30m` or `10 minutes`. A bare number has no unit and is not a duration. */
export function parseDuration(text: string): number | undefined {
  const [, hours = 0, minutes = 0, seconds = 0] = DURATION.exec(text.trim()) ?? [];
  const ms = Math.round(((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000);
  return ms > 0 && Number.isSafeInteger(ms) ? ms : undefined;
}

/** `2026-03-02 10:31 +08:00`. */
export function formatClock(now: number, offsetMinutes: number): string {
  const local = new Date(now + offsetMinutes * 60_000).toISOString().slice(0, 16).replace("T", " ");
  const offset = new Date(Math.abs(offsetMinutes) * 60_000).toISOString().slice(11, 16);
  return `${local} ${offsetMinutes < 0 ? "-" : "+"}${offset}`;
}

const PRINTED_DURATION = /\b(\d{1,15}(?:\.\d{1,15})?) ?(ms|millisecond|s|sec|second)s?\b/g;

/** The sum, in milliseconds, of the durations that a text names. */
export function totalDuration(text: string): number {
  let total = 0;
  for (const [, number, unit] of text.matchAll(PRINTED_DURATION))
    total += Number(number) * (unit?.startsWith("m") ? 1 : 1000);
  return total;
}

/** Whether the second duration is longer than the first by more than a machine's noise. */
export function isFarApart(shorterMs: number, longerMs: number): boolean {
  return longerMs > shorterMs * 1.2 + 20;
}
