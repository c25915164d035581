import type { Facts } from "../transcript/facts";
import type { Keys } from "../transcript/secrets";
import type { CommandSpan, Job } from "../workspace/jobs";
import type { LiveCommands } from "../workspace/live-commands";
import type { OutputFile } from "../workspace/output-files";

/** What outlives a call. */
export interface Processes {
  jobs: Map<number, Job>;
  spans: CommandSpan[];
  live: LiveCommands;
  keys: Keys;
  newOutputFile: () => OutputFile;
  nextJobId(): number;
  environment(): NodeJS.ProcessEnv;
  onJobEnd(end: { id: number; exit?: number; checks: NonNullable<Facts["checks"]> }): void;
}
