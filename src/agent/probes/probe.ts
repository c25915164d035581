import type { ProbeName, Reading } from "../../transcript/readings";

/** One way of looking outside the conversation. It may be slow, and it may fail. */
export interface Probe {
  name: ProbeName;
  /** Whether a reading from `ageMs` ago will do, when the agent has had no effect since. */
  staysTrue(ageMs: number): boolean;
  /** Nothing means that there is nothing to log. */
  read(signal: AbortSignal): Promise<Reading | undefined>;
}
