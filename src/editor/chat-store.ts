import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { newTranscriptName } from "../transcript/log";
import { foldersIn, takeSeat } from "./window-seat";

/** The chats, which all windows on a workspace share, and what is this window's own. */
export interface ChatStore {
  /** Every folder that may hold chats. New ones go into the first. */
  folders(): string[];
  newFile(): string;
  /** The chat that this window had open, or else a new one. */
  lastFile(): string;
  remember(file: string): void;
  draftFolder: string;
  dispose(): void;
}

/** `storage` is the extension's folder for this workspace, as the editor gave it to this window. */
export function openChatStore(storage: string): ChatStore {
  // While one window has `ID/EXTENSION`, the editor gives the next ones `ID-1/EXTENSION` to `ID-9/EXTENSION`.
  const withoutNumber = (slot: string): string => slot.replace(/(?<=[^/\\])-[1-9]$/, "");
  const first = withoutNumber(path.dirname(storage));
  const shared = path.join(first, path.basename(storage));
  const storages = (): string[] => [
    shared,
    ...foldersIn(path.dirname(first))
      .filter((slot) => slot !== first && withoutNumber(slot) === first)
      .map((slot) => path.join(slot, path.basename(storage)))
      .filter((folder) => existsSync(folder)),
  ];
  // Chats stay where they were first put, as a transcript may name its saved outputs by their paths.
  const folders = (): string[] => storages().map((folder) => path.join(folder, "chats"));
  const newFile = (): string => path.join(shared, "chats", newTranscriptName());

  const seat = takeSeat([...new Set([storage, ...storages()])], path.join(shared, "windows"));
  const pointer = path.join(seat.folder, "chats", "current");

  return {
    folders,
    newFile,
    draftFolder: seat.draftFolder,
    dispose: () => seat.leave(),

    lastFile() {
      try {
        const file = path.join(path.dirname(pointer), readFileSync(pointer, "utf8").trim());
        const isChat = file.endsWith(".jsonl") && folders().includes(path.dirname(file));
        return isChat && existsSync(file) ? file : newFile();
      } catch {
        return newFile();
      }
    },

    remember(file) {
      mkdirSync(path.dirname(pointer), { recursive: true });
      writeFileSync(pointer, path.relative(path.dirname(pointer), file));
    },
  };
}
