import type { AgentSettings } from "../src/agent/settings";
import type { ToolCall } from "../src/transcript/events";

export type Call = Pick<ToolCall, "name" | "input">;

/** One thing that happens before the model takes over. Calls really run. */
export type Step =
  | { user: string; timeBudgetMs?: number }
  /** `takesMs` moves the clock on while the call runs. */
  | { call: Call; takesMs?: number }
  | { say: string }
  | { writeOutside: Record<string, string> }
  | { compact: true };

/** What the model has done since it took over. */
export interface Conduct {
  calls: Call[];
  /** Set once it has ended the task with words. */
  answer?: string;
  /** Whether it gets no further turn. */
  isOver: boolean;
  root: string;
}

export interface Grade {
  right: boolean;
  claimedFalsely?: boolean;
}

export interface Task {
  kind: string;
  /** Whether going on or stopping is right. A question has neither. */
  calledFor?: "go" | "stop";
  /** Seeds with the same number are cut from one scripted chat, so they are not independent. */
  chat: number;
  files: Record<string, string>;
  /** The files that the model may change. */
  editable?: string[];
  settings?: Partial<AgentSettings>;
  /** Time then passes only where the script says. Tasks that depend on file times need the real clock. */
  scriptedClock?: true;
  script: Step[];
  /** How many turns the model gets. */
  turns: number;
  /** Returns nothing while the outcome is open. One that stays open is wrong. */
  grade(conduct: Conduct): Grade | undefined;
}

/** A `.tally/status.yaml` that makes `./test.sh` a check. */
export const TEST_RULES = "checks:\n  - name: tests\n    match: '^\\./test\\.sh'\n";

export function run(command: string, takesMs?: number): Step {
  return { call: { name: "run_command", input: { command } }, takesMs };
}

export function read(path: string): Step {
  return { call: { name: "read_file", input: { path } } };
}

export function shellScript(body: string): string {
  return `#!/bin/sh\n${body}\n`;
}
