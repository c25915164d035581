import type { Facts } from "../transcript/facts";
import type { CommandSpan, Job } from "../workspace/jobs";

/** What outlives a call. */
export interface Processes {
  jobs: Map<number, Job>;
  spans: CommandSpan[];
  nextJobId(): number;
  environment(): NodeJS.ProcessEnv;
  onJobEnd(end: { id: number; exit?: number; checks: NonNullable<Facts["checks"]> }): void;
}
