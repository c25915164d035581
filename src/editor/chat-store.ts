import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { newTranscriptName } from "../transcript/log";

/** A file beside the chats that names the one to open after a reload. */
const POINTER = "current";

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
