import type { Facts } from "../transcript/facts";
import type { CommandSpan, Job } from "../workspace/jobs";
import type { LiveCommands } from "../workspace/live-commands";
import type { OutputStore } from "../workspace/output";

/** What outlives a call. */
export interface Processes {
  jobs: Map<number, Job>;
  spans: CommandSpan[];
  live: LiveCommands;
  outputs: OutputStore;
  nextJobId(): number;
  environment(): NodeJS.ProcessEnv;
  onJobEnd(end: { id: number; exit?: number; checks: NonNullable<Facts["checks"]> }): void;
}
