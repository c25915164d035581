import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type DamagedTranscriptError, parseTranscript, TranscriptError } from "./read";

export const COMPANIONS = ["snapshots", "outputs", "subagents"] as const;

const OF_SUBAGENT = /\.subagents[\\/][^\\/]+\.jsonl$/;

/** Where the files that belong to a chat are kept. Its subagents share them, as does a copy that goes on from a damaged chat. */
export function folderBeside(transcript: string, kind: (typeof COMPANIONS)[number]): string {
  return `${transcript.replace(OF_SUBAGENT, "").replace(/(\.continued-\d+)*\.jsonl$/, "")}.${kind}`;
}

/** By the time of its `subagent_start` in the chat's transcript, and the id of the call. */
export function subagentTranscript(
  transcript: string,
  { at, subagent }: { at: number; subagent: string },
): string {
  return join(folderBeside(transcript, "subagents"), `${at}-${subagent.replace(/[^\w-]/g, "_")}.jsonl`);
}

export function isOfSubagent(transcript: string): boolean {
  return OF_SUBAGENT.test(transcript);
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
