import { MALFORMED_CALL, ModelError } from "../models/model";
import { unreconciled } from "../status/loose-ends";
import { describeCall } from "../status/task";
import { plural } from "../text/plural";
import { quote } from "../text/quote";
import { ToolError } from "../tools/tool";
import { within } from "../tools/within";
import type { EventOf, StopReason } from "../transcript/events";
import { callsOf } from "../transcript/replies";
import { dropRejectedThinking } from "./epoch";
import { labelResults } from "./labels";
import { appendHits, CONTEXT_FULL, makeRoom, type Overflow } from "./make-room";
import { offerMcpTools } from "./mcp-tools";
import { observe, TURN_WAIT_MS } from "./observe";
import { obtainReply } from "./reply";
import { logRequest } from "./request";
import { logResult } from "./result";
import { runRound } from "./round";
import { currentSettings, notify, type Session } from "./session";
import type { AgentSettings } from "./settings";
import { announceSkills } from "./skills";
import { guardSpending } from "./spend-limit";
import { type Steer, takeSteers } from "./user-message";

export interface Ending {
  reason: StopReason;
  message?: string;
}

/** How many replies in a row may be empty, or cut off, before the task ends. */
const MAX_SETBACKS = 3;
/** The task is about to end, so a slow scan delays no turn. */
const FINAL_WAIT_MS = 3000;

const STILL_FULL = `${CONTEXT_FULL} Compacting it did not help. Start a new chat, or give Tally the window's real size (contextWindow in tally.modelProfile, or --context-window).`;

/** Takes turns until the task ends. Stop, and failures of the model or the transcript, are thrown. */
export async function takeTurns(session: Session, steers: Set<Steer>, signal: AbortSignal): Promise<Ending> {
  const { task, repeats } = session.state.status;
  const waitMs = session.host.probeWaitMs ?? TURN_WAIT_MS;
  const checkSpending = guardSpending(session);
  let labelling: Promise<void> | undefined;
  let thinkingRejected = false;
  /** The server found the last request too large. */
  let turnedAway: Overflow | undefined;
  /** The window ended in the middle of the last reply. */
  let ranOut = false;
  let setbacks = 0;
  /** The model has finished, and only a waiting steer keeps the task going. */
  let owesAnswer = false;

  const firstTurn = task.turn;
  // A request that was turned away as too large gets its retry even at the turn cap.
  while (task.turn < task.lastAllowedTurn || turnedAway) {
    const settings = await currentSettings(session, signal);
    if (task.turn === firstTurn) await offerMcpTools(session, settings, signal);
    const overspent = checkSpending(settings);
    if (overspent) return overspent;
    const isSteered = await takeSteers(session, settings, steers, signal);
    if (owesAnswer && !isSteered) return { reason: "done" };
    owesAnswer = false;
    await announceSkills(session, settings, task.turn === firstTurn);
    const deadline = Date.now() + waitMs;
    await observe(session, settings, waitMs, signal);
    if (!labelling && !settings.gaugesOff.includes("counters")) {
      // A result that could not be labelled is shown as such, and tried again at the next turn.
      labelling = labelResults(session, settings, signal)
        .catch(() => undefined)
        .finally(() => (labelling = undefined));
      await within(labelling, deadline - Date.now(), signal);
    }
    if (repeats.stuckOn()) await observePatiently(session, settings, signal);
    signal.throwIfAborted();
    const stuck = repeats.stuckOn();
    if (stuck) {
      return {
        reason: "loop",
        message: `${describeCall(stuck.call, quote)} gave the same result ${stuck.count} times with nothing changed.`,
      };
    }

    const overflow: Overflow | undefined = turnedAway ?? (ranOut ? {} : undefined);
    const room = await makeRoom(session, settings, overflow, signal);
    if (room === "compacted") {
      await announceSkills(session, settings, true);
      // A summary takes time, and the readings must be of now.
      await observe(session, settings, waitMs, signal);
    } else if (room) return room;
    if (task.turn === firstTurn) appendHits(session, settings);

    const { turn, body } = logRequest(session, settings);
    let reply: EventOf<"reply">;
    try {
      reply = await obtainReply(session, settings, turn, body, signal);
    } catch (error) {
      if (error instanceof ModelError && error.kind === "overflow") {
        if (overflow) return { reason: "context_full", message: `${STILL_FULL} (${error.message})` };
        turnedAway = error;
        continue;
      }
      if (thinkingRejected || !(error instanceof ModelError) || error.kind !== "thinking_unbound")
        throw error;
      dropRejectedThinking(session, settings);
      thinkingRejected = true;
      continue;
    }
    thinkingRejected = false;
    setbacks =
      reply.discarded || ["max_tokens", MALFORMED_CALL].includes(reply.stopReason) ? setbacks + 1 : 0;
    const ending = await actOn(session, reply, setbacks >= MAX_SETBACKS, settings, signal);
    owesAnswer = ending?.reason === "done" && steers.size > 0 && task.turn < task.lastAllowedTurn;
    if (ending && !owesAnswer) return ending;
    ranOut = reply.stopReason === "model_context_window_exceeded";
    if (ranOut && overflow) return { reason: "context_full", message: STILL_FULL };
    turnedAway = undefined;
  }
  return { reason: "max_turns", message: `Stopped at the limit of ${plural(task.maxTurns, "turn")}.` };
}

/** Returns nothing if the task goes on. */
async function actOn(
  session: Session,
  reply: EventOf<"reply">,
  giveUp: boolean,
  settings: AgentSettings,
  signal: AbortSignal,
): Promise<Ending | undefined> {
  const calls = callsOf(reply);
  const skipCalls = (why: string, fix?: string): void =>
    calls.forEach((call) => logResult(session, call, { result: new ToolError("not_run", why, fix) }));

  switch (reply.stopReason) {
    case "refusal":
      return {
        reason: "refusal",
        message: "The model declined to go on. Reword the request, or start a new chat.",
      };
    case "model_context_window_exceeded":
      skipCalls("The reply was cut off by the context window, so none of its calls ran.");
      if (calls.length === 0)
        notify(
          session,
          "cut_off",
          "Your last reply was cut off by the context window. Go on from there, briefly.",
        );
      return undefined;
    case MALFORMED_CALL:
      skipCalls(
        "The arguments of a call were cut off or not a valid JSON object, so none of the reply's calls ran.",
        "Send them again.",
      );
      return giveUp
        ? {
            reason: "empty_reply",
            message: "The model keeps sending malformed tool calls. Try another model.",
          }
        : undefined;
    case "max_tokens":
      // A call that was cut off still parses, with part of its input missing.
      skipCalls(
        "The reply was cut off at the output limit, so none of its calls ran.",
        "Send them again in smaller pieces.",
      );
      if (calls.length === 0)
        notify(
          session,
          "cut_off",
          "Your last reply was cut off at the output limit. Go on from there, briefly.",
        );
      return giveUp
        ? {
            reason: "max_tokens",
            message:
              "The replies keep reaching the output limit. Ask for less at once, or raise it in tally.modelProfile.",
          }
        : undefined;
    default:
  }
  if (reply.discarded) {
    // The same request would get the same empty reply.
    notify(
      session,
      "empty_reply",
      "No usable reply arrived. Go on with the task, or give the user your answer.",
    );
    return giveUp
      ? {
          reason: "empty_reply",
          message:
            "The model keeps sending empty or unusable replies. Reword the request, or try another model.",
        }
      : undefined;
  }
  // Some servers say end_turn though the reply holds calls.
  await runRound(session, calls, settings, signal);
  signal.throwIfAborted();
  return calls.length > 0 || reply.stopReason === "pause_turn"
    ? undefined
    : finishOrReconcile(session, settings, signal);
}

async function finishOrReconcile(
  session: Session,
  settings: AgentSettings,
  signal: AbortSignal,
): Promise<Ending | undefined> {
  const { status, askedToReconcile } = session.state;
  if (status.checks.records.size > 0) await observePatiently(session, settings, signal);
  const open = unreconciled(status);
  if (open.length === 0 || askedToReconcile || status.task.turn >= status.task.lastAllowedTurn)
    return { reason: "done" };
  const ask =
    "Finish these, or bring the list up to date, or tell the user plainly what is left and why. You are asked only once.";
  notify(
    session,
    "reconcile",
    ["You are ending the task, but:", ...open.map((item) => `- ${item}`), ask].join("\n"),
  );
  return undefined;
}

/** In a large workspace the scan lags behind the turns, and a task must not end on what it has yet to find. */
async function observePatiently(
  session: Session,
  settings: AgentSettings,
  signal: AbortSignal,
): Promise<void> {
  await session.observer.settle("files", FINAL_WAIT_MS, signal);
  await observe(session, settings, FINAL_WAIT_MS, signal);
}
