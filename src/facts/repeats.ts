import { isFarApart, totalDuration } from "../text/time";
import type { ChatEvent, EventOf, ToolCall } from "../transcript/events";
import { isFromUser } from "../transcript/messages";
import { endsRound, type TaskState } from "./task";

const ALERT_AT = 3;
const PAUSE_AT = 6;
/** An alert stays up through a cycle of this many calls. */
const CYCLE = 4;

interface Streak {
  call: ToolCall;
  fingerprint: string;
  failed: boolean;
  times: number;
  lastCall: number;
  /** The least and the most time that its output has named. */
  timings: [number, number];
}

export interface Repeats {
  fold(event: ChatEvent): void;
  /** The streaks that are long enough for an alert, by the call's signature. */
  looping: ReadonlyMap<string, Streak>;
  /** A call that has repeated so often that the user must decide. */
  stuckOn(): { call: ToolCall; count: number } | undefined;
}

function changesFiles(event: ChatEvent): boolean {
  if (event.type === "tool_result") return !!event.facts.wrote;
  const reading = event.type === "observation" ? event.reading : undefined;
  return reading?.kind === "files" && reading.changes.some(({ assumed }) => !assumed);
}

/** What a benchmark prints is its result. Elsewhere a duration is noise. */
function timingOf({ failure, facts, text }: EventOf<"tool_result">): number {
  return facts.exit === 0 && !failure && !facts.checks?.length
    ? totalDuration(text.slice(text.indexOf("\n")))
    : 0;
}

/**
 * Counts the results of each call that are the same with nothing changed in between. Other calls do
 * not end a streak, so a cycle shows as several streaks that grow together.
 */
export function foldRepeats(task: TaskState): Repeats {
  const streaks = new Map<string, Streak>();
  const alerting = new Map<string, Streak>();
  const allowed = new Set<string>();
  const workDone = new Set<string>();
  let calls = 0;
  let pausedForLoop = false;

  function forgetAll(): void {
    streaks.clear();
    alerting.clear();
  }

  return {
    looping: alerting,

    stuckOn() {
      const stuck = [...alerting.values()].find(({ times }) => times >= PAUSE_AT);
      return stuck && { call: stuck.call, count: stuck.times };
    },

    fold(event) {
      if (event.type === "user") allowed.clear();
      if (isFromUser(event) || changesFiles(event)) {
        forgetAll();
        workDone.clear();
      }
      if (event.type === "task_end") pausedForLoop = event.reason === "loop";
      if (event.type === "resume" && pausedForLoop) {
        for (const signature of alerting.keys()) allowed.add(signature);
        alerting.clear();
      }
      if (endsRound(event)) {
        for (const [signature, { lastCall }] of alerting)
          if (calls - lastCall >= CYCLE - 1) alerting.delete(signature);
      }
      if (event.type !== "tool_result") return;

      calls++;
      const { signature, fingerprint, expectedRepeat } = event.facts;
      const call = task.round.get(event.callId)?.call;
      const cutShort = event.failure === "not_run" || event.failure === "interrupted";
      if (!call || cutShort || expectedRepeat || allowed.has(signature)) return;
      // A commit, a build or an install changes what other calls see; the same one again does not.
      if (event.facts.didWork && !event.failure && !workDone.has(signature + fingerprint)) {
        workDone.add(signature + fingerprint);
        forgetAll();
      }
      const [old, timing] = [streaks.get(signature), timingOf(event)];
      const streak: Streak =
        old?.fingerprint === fingerprint
          ? old
          : { call, fingerprint, failed: !!event.failure, times: 0, lastCall: 0, timings: [timing, timing] };
      const [least, most] = streak.timings;
      if (isFarApart(timing, least) || isFarApart(most, timing)) streak.times = 0;
      streak.timings = [Math.min(least, timing), Math.max(most, timing)];
      streak.times++;
      streak.lastCall = calls;
      streaks.set(signature, streak);
      if (streak.times >= ALERT_AT) alerting.set(signature, streak);
      else alerting.delete(signature);
    },
  };
}
