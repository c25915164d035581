import type { StopReason, ToolCall } from "../transcript/events";
import type { Session } from "./session";
import type { AgentSettings } from "./settings";

export interface Ending {
  reason: StopReason;
  message?: string;
}

/** The turn that is being prepared or taken. */
export interface Turn {
  session: Session;
  settings: AgentSettings;
  hooks: Hooks[];
  /** The first of its task, or the first after a pause. */
  isFirst: boolean;
  /** How much longer the request may be held up for readings. */
  waitLeftMs: number;
  signal: AbortSignal;
}

type Eventually<Result> = Result | void | Promise<Result | void>;

/** The points at which a feature attaches to the loop. A set of hooks lasts for one task, so it may keep state. */
export interface Hooks {
  /** An ending stops the task, and the later hooks are not called. */
  beforeTurn?(turn: Turn): Eventually<Ending>;
  /** The chat was compacted after `beforeTurn`, which takes time and drops messages. */
  afterCompaction?(turn: Turn): Eventually<void>;
  beforeCall?(turn: Turn, call: ToolCall): void;
  /** The model has given its answer. "go on" takes another turn, and the later hooks are not called. */
  beforeEnd?(turn: Turn): Eventually<"go on">;
}
