export const EXTENSION_MINUTES = 5;

export interface ToLive {
  type: "liveCommand";
  callId: string;
  /** The end of the output. */
  recent: string;
  /** Missing for a job, which has no time limit. */
  leftMs?: number;
}

export type FromLive =
  { type: "watchCommand" } | { type: "extendCommand"; callId: string } | { type: "showTerminal" };
