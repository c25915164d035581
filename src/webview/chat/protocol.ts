import type { FileRef } from "../../text/file-refs";
import type { Approval } from "../../transcript/access";
import type { Row, RowDetails } from "./rows";

export interface ChatFrame {
  /** What must be done before a task can start. */
  blocker?: { kind: "no_folder" } | { kind: "no_model" } | { kind: "broken"; message: string };
  restricted: boolean;
  busy: boolean;
  /** What is taking time between two turns. */
  activity?: string;
  /** Problems that are not part of the transcript, such as a failure to write it. */
  warnings: string[];
}

/** The part of a reply that has streamed in so far. */
export interface Draft {
  text: string;
  thinking: string;
}

export type ToChat =
  | { type: "reset"; rows: Row[]; draft: Draft }
  | { type: "rows"; rows: [index: number, row: Row][] }
  | { type: "delta"; kind: keyof Draft; text: string }
  | { type: "rowDetails"; index: number; details: RowDetails }
  | { type: "checkedFiles"; files: [path: string, exists: boolean][] }
  | { type: "frame"; frame: ChatFrame };

export type ChatAction =
  "connectServer" | "openRecording" | "openSettings" | "openFolder" | "trust" | "newChat";

export type FromLog =
  | { type: "openRow"; index: number }
  | { type: "checkFiles"; paths: string[] }
  | ({ type: "openFile" } & FileRef)
  | { type: "copyText"; text: string }
  | { type: "insertCode"; text: string };

export type FromChat =
  | { type: "ready" }
  | { type: "stop" }
  | { type: "resume" }
  | ({ type: "answer"; askSeq: number } & Approval)
  | { type: "pin"; target: number; pinned: boolean }
  | { type: "inspect"; turn: number }
  | { type: "audit"; turn: number }
  | { type: "dismiss" }
  | { type: "action"; action: ChatAction };
