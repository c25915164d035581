import type { Cost, MeterReading } from "../../context/meter";
import type { FileRef } from "../../text/file-refs";
import type { Approval, Proposal } from "../../transcript/access";
import type { FromComposer, ToComposer } from "./composer/protocol";
import type { Row, RowDetails } from "./rows";

export interface ChatFrame {
  title?: string;
  /** What must be done before a task can start. */
  blocker?: { kind: "no_folder" } | { kind: "no_model" } | { kind: "broken"; message: string };
  restricted: boolean;
  busy: boolean;
  /** The title and the rows are those of the scripted recording. All else is still of the user's chat. */
  isRecording: boolean;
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

export interface RunningJob {
  id: number;
  command: string;
  isStopping: boolean;
}

export interface ToModelBar {
  type: "modelBar";
  /** Missing until a model is set up. */
  choice?: { model: string; server: string; effort?: string };
  /** The mode's name. Missing while the settings cannot be read. */
  approval?: string;
}

export interface ToMeter extends MeterReading {
  type: "meter";
  limit?: {
    dollars: number;
    /** Of the current allowance. */
    used: Cost;
    /** The model in use, if its price is unknown. */
    unpriced?: string;
  };
}

export type ToChat =
  | { type: "frame"; frame: ChatFrame }
  | { type: "reset"; rows: Row[]; draft: Draft }
  | { type: "rows"; rows: [index: number, row: Row][] }
  | { type: "delta"; kind: keyof Draft; text: string }
  | { type: "rowDetails"; index: number; details: RowDetails }
  | { type: "checkedFiles"; files: [path: string, exists: boolean][] }
  /** `recent` is the end of the output. A job has no time limit. */
  | { type: "liveCommand"; callId: string; recent: string; leftMs?: number }
  | { type: "jobs"; jobs: RunningJob[] }
  | ToModelBar
  | ToMeter
  | ToComposer;

/** What `extendCommand` adds. */
export const EXTENSION_MINUTES = 5;

export type ChatAction =
  | "connectServer"
  | "pickModel"
  | "pickApprovalMode"
  | "setApiKey"
  | "setPrice"
  | "setSpendLimit"
  | "openRecording"
  | "closeRecording"
  | "openSettings"
  | "openFolder"
  | "trust"
  | "newChat"
  | "showTerminal";

export type FromChat =
  /** Sent each time that the page loads. */
  | { type: "ready" }
  | { type: "action"; action: ChatAction }
  | { type: "stop" }
  | { type: "resume" }
  | { type: "skipProof" }
  /** The user has seen these commands on the receipt. */
  | { type: "prove"; commands: string[] }
  | { type: "openChange"; path: string }
  | ({ type: "answer"; askSeq: number; usesAuto?: true } & Approval)
  /** `edited` is set if the user changed the plan that they send back. */
  | { type: "keepPlanning"; askSeq: number; note: string; edited?: Proposal }
  /** What the user typed on a question, other than a reason for rejecting. */
  | { type: "note"; text: string; due: "turn" | "held" }
  | { type: "pin"; target: number; pinned: boolean }
  | { type: "inspect"; turn: number }
  | { type: "audit"; turn: number }
  /** `start` is the `seq` of its `subagent_start`. */
  | { type: "openSubagent"; start: number; page: "inspector" | "audit" }
  | { type: "dismiss" }
  | { type: "openRow"; index: number }
  | { type: "checkFiles"; paths: string[] }
  | ({ type: "openFile" } & FileRef)
  | { type: "copyText"; text: string }
  | { type: "insertCode"; text: string }
  /** `to` is a user's message, or a rewind to undo. */
  | { type: "rewind"; to: number }
  | { type: "undoRevert"; review: number }
  | { type: "watchCommand" }
  | { type: "stopJob"; id: number }
  | { type: "extendCommand"; callId: string }
  | { type: "watchModel" }
  | FromComposer;
