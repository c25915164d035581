import { readFileSync } from "node:fs";
import { parseTranscript } from "../transcript/read";
import { type Analysis, createAnalysis } from "./analysis";

export interface FollowedFile {
  analysis: Analysis;
  /** Why the file cannot be read at all. */
  failure?: string;
  /** Reads what was added. If anything earlier has changed, `analysis` is a new one, from the first line. */
  refresh(): void;
}

/** Reads a transcript from disk at each `refresh`, and never writes to it. */
export function followFile(file: string, onChange: () => void): FollowedFile {
  let valid = Buffer.alloc(0);
  const followed: FollowedFile = {
    analysis: createAnalysis(onChange),
    refresh() {
      let bytes = Buffer.alloc(0);
      try {
        bytes = readFileSync(file);
        followed.failure = undefined;
      } catch (error) {
        // A new chat has no file until its first message.
        followed.failure =
          (error as NodeJS.ErrnoException).code === "ENOENT" ? undefined : (error as Error).message;
      }
      if (!bytes.subarray(0, valid.length).equals(valid)) {
        followed.analysis.abandon();
        followed.analysis = createAnalysis(onChange);
        valid = Buffer.alloc(0);
      }
      const { events, validBytes, damage } = parseTranscript(
        bytes.subarray(valid.length),
        followed.analysis.events.length,
      );
      valid = bytes.subarray(0, valid.length + validBytes);
      followed.analysis.damage = damage;
      followed.analysis.add(events);
      onChange();
    },
  };
  return followed;
}
