import { plural } from "../../text/counts";
import { callsOf } from "../../transcript/messages";
import { TranscriptError } from "../../transcript/read";
import { runRound } from "../calls/round";
import { appendHits, makeRoom } from "../compact/make-room";
import { currentSettings } from "../current-settings";
import type { Ending, Hooks, Turn } from "../hooks";
import { TURN_WAIT_MS } from "../observe/observe";
import type { Session } from "../session";
import { obtainReply } from "./reply";
import { logRequest } from "./request";
import { afterFailedRequest, afterReply, isUsable, type Setbacks } from "./setbacks";

/** Takes turns until the task ends. Only a failure of the transcript is thrown. */
export function takeTurns(session: Session, hooks: Hooks[], signal: AbortSignal): Promise<Ending> {
  return loop(session, hooks, signal).catch((error: unknown): Ending => {
    if (error instanceof TranscriptError) throw error;
    return signal.aborted ? { reason: "stopped" } : { reason: "error", message: (error as Error).message };
  });
}

async function loop(session: Session, hooks: Hooks[], signal: AbortSignal): Promise<Ending> {
  const { task } = session.state.facts;
  const firstTurn = task.turn;
  const setbacks: Setbacks = { badReplies: 0 };
  // A request that was turned away for its size or its form gets its retry even at the turn cap.
  while (task.turn < task.lastAllowedTurn || setbacks.overflow?.wasTurnedAway || setbacks.hasAdapted) {
    const settings = await currentSettings(session, signal);
    const waitLeftMs = session.host.probeWaitMs ?? TURN_WAIT_MS;
    const turn = { session, settings, hooks, signal, waitLeftMs, isFirst: task.turn === firstTurn };
    const ending = (await prepare(turn, setbacks)) ?? (await askAndAct(turn, setbacks));
    if (ending) return ending;
  }
  return { reason: "max_turns", message: `Stopped at the limit of ${plural(task.maxTurns, "turn")}.` };
}

async function prepare(turn: Turn, { overflow }: Setbacks): Promise<Ending | undefined> {
  const { session, settings, hooks, signal } = turn;
  for (const each of hooks) {
    const ending = await each.beforeTurn?.(turn);
    signal.throwIfAborted();
    if (ending) return ending;
  }
  const room = await makeRoom(session, settings, overflow, signal);
  if (room === "compacted") for (const each of hooks) await each.afterCompaction?.(turn);
  else if (room) return room;
  if (turn.isFirst) appendHits(session, settings);
  return undefined;
}

/** Returns nothing if the task goes on. */
async function askAndAct(turn: Turn, setbacks: Setbacks): Promise<Ending | undefined> {
  const { session, settings, hooks, signal } = turn;
  const request = logRequest(session, settings);
  const reply = await obtainReply(session, settings, request.turn, request.body, signal).catch(
    (error: Error) => error,
  );
  if (reply instanceof Error) return afterFailedRequest(turn, setbacks, reply);
  const ending = afterReply(turn, setbacks, reply);
  if (!isUsable(reply)) return ending;

  // Some servers say end_turn though the reply holds calls.
  const calls = callsOf(reply);
  await runRound(turn, calls);
  signal.throwIfAborted();
  if (calls.length > 0 || reply.stopReason === "pause_turn") return undefined;
  for (const each of hooks) if (await each.beforeEnd?.(turn)) return undefined;
  return { reason: "done" };
}
