import { hash } from "node:crypto";

export function shortHash(content: string | Uint8Array): string {
  return hash("sha256", content, "base64url").slice(0, 16);
}

/** The `shortHash` of the content that has this `sha256`. */
export function shortened(hex: string): string {
  return Buffer.from(hex, "hex").toString("base64url").slice(0, 16);
}

/** In hex. */
export function sha256(content: string | Uint8Array): string {
  return hash("sha256", content);
}

const VOLATILE = [
  /\d{4}-\d\d-\d\d[T _]\d\d[:_]\d\d([:_]\d\d([.,_]\d+)?)?(Z| ?[+-]\d\d:?\d\d)?/g,
  /\b\d?\d:\d\d:\d\d([.,]\d+)?\b/g,
  /\b\d?\d:\d\d\.\d+\b/g,
  /\b(\d{1,4}[hm] ?){0,2}\d{1,15}([.,]\d{1,15})? ?(ns|[µμu]s|ms|s|secs?|(milli)?seconds?|mins?|minutes?)\b/g,
  // The digit comes first, or the look behind would be tried at every character.
  /\d(?<=\b(duration|elapsed|took|time)\w{0,4}["' :=]{1,4}\d)\d*(\.\d+)?/gi,
  // Unix time, in seconds down to nanoseconds.
  /\b(1[6-9]|2\d)\d{8}(\d{3}){0,3}(\.\d+)?\b/g,
  // How much of a long output was cut follows from the width of its timings, and each run has its own file.
  /^(.*\n)?\[(\d+|#) characters left out, from line .*\]$(\n.*)?/gm,
  // The same note in transcripts of version 1.
  /^.*\n\[\d+ characters left out\]\n.*/gm,
];

/** The output less its durations and timestamps, for telling whether two runs said the same. */
export function steady(output: string): string {
  return VOLATILE.reduce((text, pattern) => text.replace(pattern, "#"), output);
}
