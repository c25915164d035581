import type { ChatEvent, EventOf, ToolCall } from "../transcript/events";
import { traitsOf } from "../transcript/tool-traits";
import { endsRound, type TaskState } from "./task";

const SLOW_FACTOR = 4;
const SLOW_MARGIN_MS = 1000;
const INSTANT_MS = 250;
const HISTORY = 5;

/** What was unusual about the last reply's calls. Only the last of each kind is kept, so that many cannot flood the block. */
export interface Pace {
  fold(event: ChatEvent): void;
  failures: Map<"permanent" | "passing", { call: ToolCall; signature: string }>;
  slow?: { call: ToolCall; tookMs: number; usualMs: number; earlierRuns: number };
  /** It succeeded at once with no output, where it had output before. */
  silent?: ToolCall;
  /** In a row, across turns. */
  emptySearches: number;
  justSearched: boolean;
}

export function foldPace(task: TaskState): Pace {
  const history = new Map<string, { durations: number[]; hadOutput: boolean }>();

  function compareWithPast(
    call: ToolCall,
    { facts, failure, durationMs: tookMs }: EventOf<"tool_result">,
  ): void {
    const past = history.get(facts.signature);
    const durations = [...(past?.durations ?? []), tookMs].slice(-HISTORY);
    history.set(facts.signature, { durations, hadOutput: !facts.empty });
    if (!past) return;
    const earlierRuns = past.durations.length;
    const usualMs = past.durations.toSorted((a, b) => a - b)[Math.floor(earlierRuns / 2)] ?? 0;
    if (tookMs > usualMs * SLOW_FACTOR && tookMs > usualMs + SLOW_MARGIN_MS)
      pace.slow = { call, tookMs, usualMs, earlierRuns };
    const isInstant = tookMs < Math.max(INSTANT_MS, usualMs / SLOW_FACTOR);
    if (!failure && facts.exit === 0 && facts.empty && past.hadOutput && isInstant) pace.silent = call;
  }

  const pace: Pace = {
    ...{ failures: new Map(), emptySearches: 0, justSearched: false },
    fold(event) {
      if (event.type === "user") pace.emptySearches = 0;
      if (endsRound(event))
        Object.assign(pace, { failures: new Map(), slow: undefined, silent: undefined, justSearched: false });
      const call = event.type === "tool_result" && task.round.get(event.callId)?.call;
      if (!call) return;
      const { facts, failure } = event;
      const { searches, waits } = traitsOf(call.name);
      if (facts.lasting) pace.failures.set(facts.lasting, { call, signature: facts.signature });
      for (const [kind, { signature }] of pace.failures)
        if (!failure && signature === facts.signature) pace.failures.delete(kind);
      if (!failure && searches) {
        pace.emptySearches = facts.empty ? pace.emptySearches + 1 : 0;
        pace.justSearched = true;
      }
      const ranToItsEnd = !failure || facts.exit !== undefined || failure === "timeout";
      if (ranToItsEnd && !waits && !facts.jobs) compareWithPast(call, event);
    },
  };
  return pace;
}
