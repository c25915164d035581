/** One row of the timeline. */
export interface TurnBrief {
  turn: number;
  label: string;
  /** The task begins here. */
  isFirst: boolean;
  tokens?: { fresh: number; cached: number; output: number };
}

export interface Overview {
  /** Changes when another transcript, or another version of it, is shown. */
  id: number;
  title: string;
  origin: "chat" | "subagent" | "file" | "recording" | "drill";
  /** It is the recording, or a drill's copy of it. */
  isScripted: boolean;
  problem?: string;
  /** `partial`: it has ended, short of the end of the file. */
  recount: "running" | "partial" | "whole";
  drifted: number[];
}

/** An event behind a value. */
export interface Source {
  seq: number;
  line: number;
  turn: number;
  title: string;
  detail: string;
}

export interface Sources {
  turn: number;
  value: number;
  group?: string;
  groups: [name: string, count: number][];
  total: number;
  /** The newest of them. */
  items: Source[];
}

export type ToPanel<Detail> =
  /** `briefs` replace the timeline from index `from` on. */
  | { type: "overview"; overview: Overview; from: number; briefs: TurnBrief[] }
  /** With no turn, follow the newest. */
  | { type: "select"; turn?: number }
  | { type: "detail"; detail: Detail }
  | { type: "sources"; sources: Sources };

export type FromPanel =
  | { type: "ready" }
  | { type: "show"; turn: number }
  | { type: "sources"; turn: number; value: number; group?: string }
  | { type: "openEvent"; seq: number }
  | { type: "openOther"; turn?: number }
  | { type: "openTranscript" }
  | { type: "openRecording" };
