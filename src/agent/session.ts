import type { McpServers } from "../mcp/servers";
import type { Delta } from "../models/model";
import type { Rule } from "../permissions/remembered";
import type { BrokenRules } from "../rules/parse";
import type { SkillShelf } from "../skills/shelf";
import { asNotice } from "../text/tags";
import type { Processes, Tool, ToolContext } from "../tools/tool";
import type { Approval } from "../transcript/access";
import type { EventOf, ToolSpec } from "../transcript/events";
import type { TranscriptLog } from "../transcript/log";
import type { Reading } from "../transcript/readings";
import type { Workspace } from "../workspace/workspace";
import type { Place } from "./calls/queue";
import type { Observer } from "./observe/observer";
import type { AgentProfile } from "./profile";
import type { AgentSettings } from "./settings";
import type { ChatState } from "./state";
import type { SubagentKind } from "./subagents/kinds";
import type { Recorder } from "./writes/recorder";

export type Activity = "starting_mcp" | "summarising" | "recording";
export type StillHolds = () => boolean | Promise<boolean>;

/** What the editor or the command line provides. */
export interface Host {
  /** Its fields are read afresh each time, so they may be getters. */
  workspace: Workspace;
  /** Asked for at each turn and each approval, so that a change applies at once. */
  settings(): Promise<AgentSettings>;
  /** Where Tally is installed. Its own skills are in there. */
  installFolder?: string;
  /** Missing when there is nobody to ask. */
  approve?(ask: EventOf<"ask">, signal: AbortSignal): Promise<Approval>;
  /** Its questions can offer another approval mode. */
  canSwitchMode?: boolean;
  /** The user has asked for the project's checks to be run at the end of each task, whatever else holds. */
  insistsOnChecks?: boolean;
  /** They outlive a chat, so it is the host that closes them. */
  mcp?: McpServers;
  onDelta?(delta: Delta): void;
  /** Says what is taking time between two turns, or with nothing that it is over. */
  onActivity?(activity?: Activity): void;
  /** Give `stillHolds` for a problem that lasts, so that the warning can go when it is fixed. */
  onWarning?(message: string, stillHolds?: StillHolds): void;
  /** The first wait before a retry, which then doubles. */
  retryWaitMs?: number;
  /** How long a turn waits for its readings before it shows the last ones with their age. */
  probeWaitMs?: number;
}

/** One open chat, as the parts of the loop share it. */
export interface Session {
  agent: AgentProfile;
  host: Host;
  log: TranscriptLog;
  state: ChatState;
  observer: Observer;
  recorder: Recorder;
  processes: Processes;
  skills: SkillShelf;
  /** Set for a subagent, with the id of the call that it answers. */
  parent?: { session: Session; callId: string };
  /** Those that are running. */
  subagents: Set<Session>;
  /** The users' own kinds of subagent, as the latest task found them, with the `delegate` that lists them, and the way to run one. */
  subagentKinds?: { all: SubagentKind[]; tool: Tool };
  delegate?: ToolContext["delegate"];
  /** Takes a place among the subagents' calls that must run one at a time. */
  queueToWrite: () => Place;
  /** The hosts that the user has let this chat fetch from. A transcript grants nothing, so they last while it is open. */
  chatRules: Rule[];
  /** What was observed in the background and has yet to be logged. */
  pending: Reading[];
  /** Set while Tally makes its own runs. Aborting it skips them. */
  proving?: AbortController;
  /** An earlier process was killed while it had jobs. */
  lostJobs?: boolean;
  /** Set while `.tally/status.yaml`, as last read, has an error. */
  brokenRules?: BrokenRules;
  /** The MCP tools of the latest task, and what the user has been told about their servers. */
  mcpOffer?: { specs: ToolSpec[]; warnings: string[] };
}

/** The session whose transcript is the chat's. */
export function mainOf(session: Session): Session {
  return session.parent?.session ?? session;
}

export function notify(
  { log }: Session,
  kind: EventOf<"notice">["kind"],
  text: string,
  about: Pick<EventOf<"notice">, "skills" | "skill" | "records"> = {},
): void {
  log.append({
    type: "notice",
    kind,
    text: asNotice(text),
    ...about,
  });
}
