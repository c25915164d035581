import type { ChatEvent, ToolCall } from "../transcript/events";
import { isFromUser } from "../transcript/messages";
import { changesIn } from "./files";
import { endsRound, type TaskState } from "./task";

const ALERT_AT = 3;
const PAUSE_AT = 6;
/** An alert stays up through a cycle of this many calls. */
const CYCLE = 4;

interface Streak {
  call: ToolCall;
  fingerprint: string;
  failed: boolean;
  /** When each result of the streak was logged. */
  times: number[];
  lastCall: number;
}

export interface Repeats {
  fold(event: ChatEvent): void;
  /** The streaks that are long enough for an alert, by the call's signature. */
  looping: ReadonlyMap<string, Streak>;
  /** A call that has repeated so often that the user must decide. */
  stuckOn(): { call: ToolCall; count: number } | undefined;
}

/**
 * Counts the results of each call that are the same with nothing changed in between. Other calls do
 * not end a streak, so a cycle shows as several streaks that grow together.
 */
export function foldRepeats(task: TaskState): Repeats {
  const streaks = new Map<string, Streak>();
  const alerting = new Map<string, Streak>();
  const allowed = new Set<string>();
  let calls = 0;
  let pausedForLoop = false;

  function forgetBefore(time: number): void {
    for (const [signature, streak] of streaks) {
      streak.times = streak.times.filter((at) => at > time);
      if (streak.times.length === 0) streaks.delete(signature);
      if (streak.times.length < ALERT_AT) alerting.delete(signature);
    }
  }

  return {
    looping: alerting,

    stuckOn() {
      const stuck = [...alerting.values()].find(({ times }) => times.length >= PAUSE_AT);
      return stuck && { call: stuck.call, count: stuck.times.length };
    },

    fold(event) {
      if (event.type === "user") allowed.clear();
      if (isFromUser(event) || (event.type === "tool_result" && event.facts.wrote)) forgetBefore(Infinity);
      if (event.type === "task_end") pausedForLoop = event.reason === "loop";
      if (event.type === "resume" && pausedForLoop) {
        for (const signature of alerting.keys()) allowed.add(signature);
        alerting.clear();
      }
      const times = changesIn(event).flatMap(({ at, outputOf }) => (outputOf ? [] : [at]));
      if (times.length > 0) forgetBefore(Math.max(...times));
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
      const old = streaks.get(signature);
      // The first install changes what other calls see; the same one again does not.
      if (event.facts.installed && !old) forgetBefore(Infinity);
      const streak =
        old?.fingerprint === fingerprint
          ? old
          : { call, fingerprint, failed: !!event.failure, times: [], lastCall: 0 };
      streak.times.push(event.at);
      streak.lastCall = calls;
      streaks.set(signature, streak);
      if (streak.times.length >= ALERT_AT) alerting.set(signature, streak);
      else alerting.delete(signature);
    },
  };
}
