import {
  closeSync,
  constants,
  mkdirSync,
  openSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { sum } from "../../text/counts";
import { errorCode, isMissing } from "../files";

export interface OutputFile {
  path: string;
  bytes: number;
  /** Why it lacks the rest of the output. Nothing more is written once this is set. */
  shortBecause?: string;
  append(text: string): void;
}

const OUTPUT_LIMITS = { fileBytes: 64_000_000, chatBytes: 256_000_000 };

/** Returns the function that begins the chat's next file. The oldest ones make room for it as it grows. */
export function outputFilesIn(folder: string, { fileBytes, chatBytes } = OUTPUT_LIMITS): () => OutputFile {
  /** Oldest first. */
  let kept: Omit<OutputFile, "append">[] = [];
  let last = 0;

  function create(file: OutputFile): void {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // Listed each time, as another window may have worked in this chat since.
    const numbers = readdirSync(folder).flatMap((name) => (/^\d+\.txt$/.test(name) ? [parseInt(name)] : []));
    const known = new Map(kept.map((each) => [each.path, each]));
    kept = numbers
      .sort((a, b) => a - b)
      .map((number) => join(folder, `${number}.txt`))
      .map((path) => known.get(path) ?? { path, bytes: statSync(path).size });
    last = Math.max(last, numbers.at(-1) ?? 0) + 1;
    file.path = join(folder, `${last}.txt`);
    writeFileSync(file.path, "", { flag: "wx", mode: 0o600 });
    kept.push(file);
  }

  function makeRoom(file: OutputFile, needed: number): void {
    let excess = sum(kept, ({ bytes }) => bytes) + needed - chatBytes;
    for (const other of kept) {
      if (excess <= 0) return;
      if (other === file) continue;
      rmSync(other.path, { force: true });
      excess -= other.bytes;
      Object.assign(other, { bytes: 0, shortBecause: "newer output took its room" });
    }
  }

  function write(file: OutputFile, text: string): void {
    if (!file.path) create(file);
    let bytes = Buffer.from(text);
    if (file.bytes + bytes.length > fileBytes) {
      let end = fileBytes - file.bytes;
      while (((bytes[end] ?? 0) & 0xc0) === 0x80) end--;
      bytes = bytes.subarray(0, end);
      file.shortBecause = "the limit for one file";
    }
    makeRoom(file, bytes.length);
    // Not made again if it was deleted: it would pass for the whole.
    const fd = openSync(file.path, constants.O_WRONLY | constants.O_APPEND);
    try {
      writeFileSync(fd, bytes);
    } finally {
      closeSync(fd);
    }
    file.bytes += bytes.length;
  }

  return () => {
    const file: OutputFile = {
      path: "",
      bytes: 0,
      append(text) {
        try {
          if (!file.shortBecause) write(file, text);
        } catch (error) {
          // A full disk costs the file, not the command.
          if (isMissing(error)) file.bytes = 0;
          file.shortBecause = errorCode(error) ?? "it could not be written";
        }
      },
    };
    return file;
  };
}
