import type { OutputBuffer } from "../output/output";
import type { LiveCommand } from "./live-commands";
import type { ShellProcess } from "./shell-process";

export interface StartedCommand {
  process: ShellProcess;
  output: OutputBuffer;
  live: LiveCommand;
}

export interface Job extends StartedCommand {
  /** Settles once the end is on record. */
  ended: Promise<void>;
  /** Set once it has ended. A job that was stopped, or that only a shell left behind, has no exit code. */
  end?: { exit?: number };
  /** Settles when a wait for it is over: at its end, or when its shell exits and leaves something running. */
  awaited: Promise<void>;
  /** Such a shell's exit code, until the model has been told. */
  shellExit?: number;
  stopped: boolean;
}

export function isLive({ end, stopped }: Job): boolean {
  return !end && !stopped;
}

/** Returns whether all of its processes did end. */
export async function stopJob(job: Job): Promise<boolean> {
  job.stopped ||= !job.end;
  const hasEnded = await job.process.kill();
  await job.ended;
  return hasEnded;
}
