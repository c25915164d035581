import { CALL_AS_TEXT, MALFORMED_CALL, ModelError, QuirkError } from "../../models/model";
import { ToolError } from "../../tools/tool";
import type { EventOf } from "../../transcript/events";
import { callsOf } from "../../transcript/messages";
import { logResult } from "../calls/result";
import { CONTEXT_FULL, type Overflow } from "../compact/make-room";
import type { Ending, Turn } from "../hooks";
import { notify } from "../session";
import { adaptToQuirk, dropRejectedThinking } from "./epoch";

/** What went wrong in the latest turns of a task. Each kind is retried a few times at most. */
export interface Setbacks {
  /** Replies in a row that were empty, malformed or cut off. */
  badReplies: number;
  thinkingRejected?: boolean;
  /** The last request was refused for its form, which has since been changed. */
  hasAdapted?: boolean;
  /** The last request was too large, or the window ended in the middle of its reply. */
  overflow?: Overflow & { wasTurnedAway?: boolean };
}

const MAX_BAD_REPLIES = 3;
const BAD_ENDINGS = [MALFORMED_CALL, CALL_AS_TEXT, "max_tokens"];
const OUT_OF_WINDOW = "model_context_window_exceeded";
const STILL_FULL = `${CONTEXT_FULL} Compacting it did not help. Start a new chat, or give Tally the window's real size (contextWindow in tally.modelProfile, or --context-window).`;

/** Returns nothing if the request is worth making again. An error that no retry can mend is thrown on. */
export function afterFailedRequest(
  { session, settings }: Turn,
  setbacks: Setbacks,
  error: Error,
): Ending | undefined {
  if (!(error instanceof ModelError)) throw error;
  // Each quirk is learnt once, so this cannot go on for ever.
  setbacks.hasAdapted = error instanceof QuirkError;
  if (error instanceof QuirkError) adaptToQuirk(session, settings, error.quirk);
  else if (error.kind === "overflow") {
    if (setbacks.overflow) return { reason: "context_full", message: `${STILL_FULL} (${error.message})` };
    setbacks.overflow = Object.assign(error, { wasTurnedAway: true });
  } else if (error.kind === "thinking_unbound" && !setbacks.thinkingRejected) {
    dropRejectedThinking(session, settings);
    setbacks.thinkingRejected = true;
  } else throw error;
  return undefined;
}

/** A call that was cut off still parses, with part of its input missing, so no call of such a reply may run. */
export function isUsable({ discarded, stopReason }: EventOf<"reply">): boolean {
  return !discarded && ![OUT_OF_WINDOW, ...BAD_ENDINGS].includes(stopReason);
}

/** Tells the model what was wrong with its reply, if anything was. Returns an ending if that keeps happening. */
export function afterReply(
  { session }: Turn,
  setbacks: Setbacks,
  reply: EventOf<"reply">,
): Ending | undefined {
  const { stopReason, discarded } = reply;
  const overflowedBefore = setbacks.overflow !== undefined;
  const isBad = discarded || BAD_ENDINGS.includes(stopReason);
  setbacks.badReplies = isBad ? setbacks.badReplies + 1 : 0;
  setbacks.thinkingRejected = setbacks.hasAdapted = false;
  setbacks.overflow = stopReason === OUT_OF_WINDOW ? {} : undefined;

  const calls = callsOf(reply);
  const ifPersistent = (reason: Ending["reason"], message: string): Ending | undefined =>
    setbacks.badReplies >= MAX_BAD_REPLIES ? { reason, message } : undefined;
  const skipCalls = (why: string, fix?: string): void =>
    calls.forEach((call) => logResult(session, call, { result: new ToolError("not_run", why, fix) }));
  function tellOfCut(where: string, fix?: string): void {
    skipCalls(`The reply was cut off ${where}, so none of its calls ran.`, fix);
    if (calls.length === 0)
      notify(session, "cut_off", `Your last reply was cut off ${where}. Go on from there, briefly.`);
  }

  switch (stopReason) {
    case "refusal":
      return {
        reason: "refusal",
        message: "The model declined to go on. Reword the request, or start a new chat.",
      };
    case OUT_OF_WINDOW:
      tellOfCut("by the context window");
      return overflowedBefore ? { reason: "context_full", message: STILL_FULL } : undefined;
    case MALFORMED_CALL:
      skipCalls(
        "The arguments of a call were cut off or not a valid JSON object, so none of the reply's calls ran.",
        "Send them again.",
      );
      return ifPersistent("empty_reply", "The model keeps sending malformed tool calls. Try another model.");
    case CALL_AS_TEXT:
      notify(
        session,
        "call_as_text",
        "Your last reply held a tool call or its result as text, so nothing ran. Make it as a real tool call.",
      );
      return ifPersistent(
        "empty_reply",
        "The model keeps writing its tool calls as text. Turn on the server's tool call parser for this model, or try another model.",
      );
    case "max_tokens":
      tellOfCut("at the output limit", "Send them again in smaller pieces.");
      return ifPersistent(
        "max_tokens",
        "The replies keep reaching the output limit. Ask for less at once, or raise it (maxOutputTokens in tally.modelProfile, or --max-output-tokens).",
      );
    default:
      if (!discarded) return undefined;
      // The same request would get the same empty reply.
      notify(
        session,
        "empty_reply",
        "No usable reply arrived. Go on with the task, or give the user your answer.",
      );
      return ifPersistent(
        "empty_reply",
        "The model keeps sending empty or unusable replies. Reword the request, or try another model.",
      );
  }
}
