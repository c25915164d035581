import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { type DamagedTranscriptError, parseTranscript, TranscriptError } from "./read";

export const COMPANIONS = ["snapshots", "outputs"] as const;

/** Where the files that belong to a chat are kept. A copy that goes on from a damaged chat shares them. */
export function folderBeside(transcript: string, kind: (typeof COMPANIONS)[number]): string {
  return `${transcript.replace(/(\.continued-\d+)*\.jsonl$/, "")}.${kind}`;
}

/** Copies the valid start of a damaged transcript to a new file beside it. The damaged one is never written. */
export function copyValidPart(file: string, { validEvents, message }: DamagedTranscriptError): string {
  const name = (number: number): string => `${file.replace(/\.jsonl$/, "")}.continued-${number}.jsonl`;
  let number = 1;
  while (existsSync(name(number))) number++;
  try {
    const bytes = readFileSync(file);
    const { validBytes } = parseTranscript(bytes, 0, validEvents);
    writeFileSync(name(number), bytes.subarray(0, validBytes), { flag: "wx", mode: 0o600 });
  } catch (error) {
    throw new TranscriptError(`${message} No copy could be made to go on in (${(error as Error).message}).`);
  }
  return name(number);
}
