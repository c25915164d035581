import { profileOf } from "../models/profile";
import { estimateTokens } from "../text/tokens";
import { TOOLS } from "../tools/registry";
import type { ToolCall } from "../transcript/events";
import { runCall, type Turnstile } from "./call";
import { logResult } from "./result";
import type { Session } from "./session";
import type { AgentSettings } from "./settings";

const MOST_AT_ONCE = 8;

/** Runs the calls of one reply, and logs their results in the order of the calls. */
export async function runRound(
  session: Session,
  calls: ToolCall[],
  settings: AgentSettings,
  signal: AbortSignal,
): Promise<void> {
  let room = profileOf(settings.model, settings.profile).contextWindow / 4;
  let left = calls.length;
  for (const batch of batchesOf(calls, session)) {
    signal.throwIfAborted();
    const maxTokens = Math.floor(room / left);
    const turnstiles = turnstilesFor(batch.length);
    const running = batch.map((call, index) => ({
      call,
      outcome: runCall(session, call, settings, { maxTokens, turnstile: turnstiles[index], signal }),
    }));
    // No call may outlive a failure to log another.
    const settled = Promise.allSettled(running.map(({ outcome }) => outcome));
    try {
      for (const { call, outcome } of running)
        room -= estimateTokens(logResult(session, call, await outcome).text);
    } finally {
      await settled;
    }
    left -= batch.length;
  }
}

/** Neighbouring calls that only read run together. A limit is checked against what has been counted, so it needs order. */
function batchesOf(calls: ToolCall[], { state }: Session): ToolCall[][] {
  const { counters } = state.status.counters.rules();
  const onlyReads = ({ name }: ToolCall): boolean =>
    TOOLS.some((tool) => tool.name === name && tool.effect === "read") &&
    !counters.some(({ tool }) => tool === name);
  // What a second page of a file adds to the model's knowledge of it depends on the first.
  const isSameFile = (a: ToolCall, b: ToolCall): boolean =>
    a.name === "read_file" && b.name === "read_file" && a.input.path === b.input.path;
  const batches: ToolCall[][] = [];
  for (const call of calls) {
    const batch = batches.at(-1) ?? [];
    const joins =
      batch.length > 0 &&
      batch.length < MOST_AT_ONCE &&
      onlyReads(call) &&
      batch.every((other) => onlyReads(other) && !isSameFile(call, other));
    if (joins) batch.push(call);
    else batches.push([call]);
  }
  return batches;
}

function turnstilesFor(count: number): Turnstile[] {
  const passed: Promise<void>[] = [];
  return Array.from({ length: count }, () => {
    const entry = Promise.all(passed);
    let pass = (): void => undefined;
    passed.push(new Promise((resolve) => (pass = resolve)));
    return { entry, pass };
  });
}
