import {
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  statSync,
  writeFileSync,
} from "node:fs";
import * as path from "node:path";
import { restoreTags } from "../text/tags";
import { newTranscriptName } from "../transcript/log";
import { parseTranscript } from "../transcript/read";

// A workspace's chats are the transcripts in one folder. There is no list of them that could be damaged.
const POINTER = "current";
const TITLE_BYTES = 64 * 1024;

export function newChatFile(folder: string): string {
  return path.join(folder, newTranscriptName());
}

export function lastChatFile(folder: string): string {
  try {
    const name = path.basename(readFileSync(path.join(folder, POINTER), "utf8").trim());
    return name.endsWith(".jsonl") ? path.join(folder, name) : newChatFile(folder);
  } catch {
    return newChatFile(folder);
  }
}

export function rememberChatFile(file: string): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(path.join(path.dirname(file), POINTER), path.basename(file));
}

/** The newest first. */
export function listChats(folder: string): { file: string; title: string; changed: Date }[] {
  const names = statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder) : [];
  return names
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => path.join(folder, name))
    .map((file) => ({ file, title: titleOf(file), changed: statSync(file).mtime }))
    .sort((a, b) => b.changed.getTime() - a.changed.getTime());
}

function titleOf(file: string): string {
  const fd = openSync(file, "r");
  try {
    const start = Buffer.alloc(TITLE_BYTES);
    const { events } = parseTranscript(start.subarray(0, readSync(fd, start)));
    const first = events.find((event) => event.type === "user");
    return first ? restoreTags(first.text).replace(/\s+/g, " ").slice(0, 120) : path.basename(file);
  } finally {
    closeSync(fd);
  }
}
