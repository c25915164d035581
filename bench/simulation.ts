import { logResult } from "../src/agent/calls/result";
import { stampFor } from "../src/agent/input/user-message";
import { MAIN_AGENT } from "../src/agent/profile";
import type { Session } from "../src/agent/session";
import { type AgentSettings, DEFAULT_SETTINGS } from "../src/agent/settings";
import { type ChatState, foldState, initialState } from "../src/agent/state";
import { logRequest } from "../src/agent/turn/request";
import { contentAfter, filesEvent } from "../src/agent/writes/change-events";
import { stillOpen } from "../src/status/loose-ends";
import type { Report, ToolError } from "../src/tools/tool";
import {
  type ChatEvent,
  FORMAT_VERSION,
  type NewEvent,
  type StopReason,
  type ToolCall,
} from "../src/transcript/events";
import type { Reading, ReadingOf } from "../src/transcript/readings";

/** What a simulated tool has to work with. */
export interface Stage {
  state: ChatState;
  report: Report;
  /** Logs a start, lets `ms` pass, and returns when that began and ended. */
  spend(effect: "count" | "read" | "write" | "run", ms: number, verify?: string): Span;
  /** Logs that the file has a content that it never had before. */
  change(path: string): void;
}

export interface Span {
  startedAt: number;
  endedAt: number;
}

export interface SimulatedCall extends Pick<ToolCall, "name" | "input"> {
  run(stage: Stage): string | ToolError;
}

/** A chat with a clock of its own and no model, files or processes. Blocks, results and requests are the real ones. */
export interface Simulation {
  events: ChatEvent[];
  state: ChatState;
  settings: AgentSettings;
  now(): number;
  wait(ms: number): void;
  append(event: NewEvent): void;
  observe(reading: Reading): void;
  ask(text: string, timeBudgetMs?: number): void;
  /** Logs the clock and a request, and returns its block. */
  request(late?: ReadingOf<"clock">["late"]): string;
  /** Answers the last request. */
  reply(calls: SimulatedCall[], text?: string): void;
  end(reason: StopReason): void;
}

const START = Date.UTC(2026, 2, 2, 2, 30);
const OFFSET_MINUTES = 480;
const CHARACTERS_PER_TOKEN = 4;

export function simulate(overrides: Partial<AgentSettings> = {}, latencyMs = (): number => 0): Simulation {
  const settings = { ...DEFAULT_SETTINGS, endpoint: { url: "http://127.0.0.1:9" }, ...overrides };
  const events: ChatEvent[] = [];
  const state = initialState();
  let now = START;
  let block = "";
  const tokens = { cached: 0, fresh: 2400 };

  function append(fields: NewEvent): ChatEvent {
    const { type, ...rest } = fields;
    const event = JSON.parse(JSON.stringify({ type, seq: events.length, at: now, ...rest })) as ChatEvent;
    events.push(event);
    foldState(state, event);
    if (event.type === "status") block = event.text;
    if ("text" in event) tokens.fresh += Math.ceil(event.text.length / CHARACTERS_PER_TOKEN);
    return event;
  }
  const log = { events, append, redact: (text: string) => text, secrets: () => [] };
  const session = { agent: MAIN_AGENT, log, state } as unknown as Session;
  const observe = (reading: Reading): void => void append({ type: "observation", reading });

  const versions = new Map<string, string>();
  function change(path: string): void {
    const changes = [{ path, before: versions.get(path) ?? "first", after: String(events.length) }];
    versions.set(path, String(events.length));
    append(filesEvent(contentAfter(state.facts.readings.files?.content ?? "0", changes), changes));
  }

  function runCall(call: ToolCall, simulated: SimulatedCall): void {
    const report: Report = { facts: {}, notes: [] };
    const before = now;
    const result = simulated.run({
      state,
      report,
      change,
      spend(effect, ms, verify) {
        const startedAt = append({ type: "tool_start", callId: call.id, effect, verify }).at;
        return { startedAt, endedAt: (now += ms) };
      },
    });
    logResult(session, call, { result, report, durationMs: now - before });
  }

  append({ type: "chat", version: FORMAT_VERSION });
  observe({ kind: "workspace", roots: ["~/code/shop"], os: "linux", shell: "bash", trusted: true });
  observe({ kind: "git", repository: { branch: "fix/cart", changed: 0 } });
  append(filesEvent("0", []));

  return {
    events,
    state,
    settings,
    append,
    observe,
    now: () => now,
    wait: (ms) => void (now += ms),
    end: (reason) => void append({ type: "task_end", reason, open: stillOpen(state.facts) }),

    ask(text, timeBudgetMs) {
      const stamp = stampFor(state.facts.task, now, OFFSET_MINUTES);
      append({ type: "user", text, stamp, maxTurns: settings.maxTurns, timeBudgetMs });
    },

    request(late = []) {
      observe({ kind: "clock", now, offsetMinutes: OFFSET_MINUTES, late });
      logRequest(session, settings);
      return block;
    },

    reply(calls, text) {
      const { turn } = state.facts.task;
      const made = calls.map((simulated, index) => {
        const { name, input } = simulated;
        return { simulated, call: { type: "tool_use" as const, id: `toolu_${turn}_${index}`, name, input } };
      });
      const content = [...(text ? [{ type: "text" as const, text }] : []), ...made.map(({ call }) => call)];
      const output = Math.ceil(JSON.stringify(content).length / CHARACTERS_PER_TOKEN);
      const usage = { input: 4, output, cacheRead: tokens.cached, cacheWrite: tokens.fresh };
      Object.assign(tokens, { cached: tokens.cached + tokens.fresh, fresh: output });
      const latency = latencyMs();
      now += latency;
      const stopReason = calls.length > 0 ? "tool_use" : "end_turn";
      append({ type: "reply", turn, content, stopReason, discarded: false, usage, latencyMs: latency });
      for (const { call, simulated } of made) runCall(call, simulated);
    },
  };
}
